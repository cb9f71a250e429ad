/*
 * A filter for single samples, which keeps those that filter_apply() would. Set the first two
 * members, which it borrows, and zero the rest. One thread.
 */
#pragma once

#include "profile/callchain_reader.h"
#include "profile/filter.h"

struct sample_filter {
	const struct filter *filter;
	const struct callchain_reader *chains;
	/* For each dso, by offset: whether the filter names it. */
	VECTOR(struct hashmap) matches;
};

bool sample_filter_matches_task(const struct sample_filter *samples, const struct thread *thread,
				const struct record *record);
bool sample_filter_matches_code(struct sample_filter *samples, struct location place);
/* Whether the code of any frame matches. */
bool sample_filter_matches_chain(struct sample_filter *samples, const struct thread *thread,
				 const struct callchain_cursor *chain);
void sample_filter_release(struct sample_filter *samples);
