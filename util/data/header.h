/*
 * Reads all of a recording that lies outside its records. It borrows the input, and the recording
 * owns what is read. One thread.
 */
#pragma once

#include "data/input.h"
#include "data/recording.h"

/* What the header promises of the records, and what was found of the feature sections. */
struct outline {
	bool is_pipe;
	bool unfinished; /* the recorder never came back to complete the header */
	bool truncated; /* the file ends before its header says */
	uint64_t records_end; /* an offset, or 0 if the records go on to the end of the input */
	uint64_t unknown_features, damaged_features;
	bool holds_counts, is_part_of_folder;
};

/* Leaves the input at the first record, and keeps it to the records. */
bool header_read(struct input *input, struct recording *recording, struct outline *outline,
		 struct notes *notes, struct error *err);
/* Takes one feature section, from the table or from a pipe. */
void header_add_feature(struct recording *recording, struct outline *outline, uint64_t number,
			struct cursor body);
