/*
 * Reads all of a recording that lies outside its records. It borrows the input, and the recording
 * owns what is read. One thread.
 */
#pragma once

#include "data/input.h"
#include "data/limit.h"
#include "data/recording.h"

/* What the header promises of the records, and what was found of the feature sections. */
struct outline {
	bool is_pipe;
	bool unfinished; /* the recorder never came back to complete the header */
	bool truncated; /* the file ends before its header says */
	uint64_t records_end; /* an offset, or 0 if the records go on to the end of the input */
	uint64_t unknown_features, damaged_features;
	bool holds_counts, is_part_of_folder;
	bool awaits_trailer; /* the preamble says that a finished recording has one */
	bool has_damaged_block, has_newer_block;
	uint64_t id_count;
	enum limit exceeded;
};

/* Leaves the input at the first record, and keeps it to the records. */
bool header_read(struct input *input, struct recording *recording, struct outline *outline,
		 struct error *err);
/* Takes one event and its ids, from the table or from a pipe, unless they are past a limit. */
void header_add_event(struct evlist *evlist, struct outline *outline, struct cursor attr,
		      struct cursor ids);
/* Takes one feature section, from the table or from a pipe. */
void header_add_feature(struct recording *recording, struct outline *outline, uint64_t number,
			struct cursor body);
