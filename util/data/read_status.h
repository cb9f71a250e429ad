/*
 * What a reader has found out about a recording's layout and health: its form, where it is cut or
 * damaged, and which limit it exceeds. reader_notes.c turns it into notes. It starts as { 0 }.
 */
#pragma once

#include "data/limit.h"

struct read_status {
	bool is_pipe;
	bool unfinished; /* the recorder did not complete the header */
	bool truncated; /* the file ends before its header says */
	uint64_t records_end; /* an offset, or 0 if the records go on to the end of the input */
	uint64_t unknown_features, damaged_features;
	bool holds_counts, is_part_of_folder;
	bool awaits_trailer; /* the preamble says that a finished recording has one */
	bool has_damaged_block, has_newer_block;
	uint64_t id_count;
	enum limit exceeded;
};
