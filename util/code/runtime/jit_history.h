/*
 * The lines of one JIT map, found by address and time. Lines may overlap in any way, and may be
 * added between look-ups. It starts as { 0 }, borrows the names, and is for one thread.
 */
#pragma once

#include "base/hashmap.h"
#include "data/embedded_jit.h"

#define JIT_MOST_NAMES 3

struct jit_history {
	struct jit_lines lines;
	struct hashmap bucket_ids;
	VECTOR(struct ids) buckets; /* indexes of lines, by ascending number */
	uint32_t size_classes; /* a bit for each that some line has */
};

/* The lines that may have named an address. Only lines with different names are kept. */
struct jit_match {
	struct jit_candidate {
		struct jit_history *history;
		uint32_t index;
	} at[JIT_MOST_NAMES + 1]; /* the extra one shows that there are more */
	size_t len;
	uint64_t until_ns; /* it holds at least until then, unless lines are added */
};

static inline struct jit_line *jit_candidate_line(struct jit_candidate candidate)
{
	return &candidate.history->lines.at[candidate.index];
}

/* Times must not fall as numbers rise. A line that is already there is ignored. */
void jit_history_add(struct jit_history *history, struct jit_line line);
/*
 * Adds to `match` the last line that was in place at `address` by `time_ns`, and any later ones
 * that may have been. Returns whether there is such a last line, which rules out earlier code.
 */
bool jit_history_match(struct jit_history *history, uint64_t address, uint64_t time_ns,
		       struct jit_match *match);
/* For code that ran before any line named it: adds the first line, and those that may be as old. */
void jit_history_match_first(struct jit_history *history, uint64_t address,
			     struct jit_match *match);
void jit_history_release(struct jit_history *history);
