/*
 * Leader sampling. A sample that carries counters stands for one sample of each of them, whose
 * period is that counter's growth since it was last seen. It starts as { 0 }. One thread.
 */
#pragma once

#include "data/evlist.h"

struct leader_samples {
	struct cursor counters; /* those of `leader` that have not been given out */
	struct record leader;
	struct hashmap counter_by_id, value_by_counter_and_thread;
	VECTOR(uint64_t) values;
};

/*
 * Borrows the bytes of a sample that has counters, until leader_samples_next() returns false.
 * Returns false if the counters have no ids, and the sample must therefore stand for itself.
 */
bool leader_samples_begin(struct leader_samples *samples, const struct evlist *evlist,
			  const struct record *leader);
/* Gives the sample of the next counter that grew. */
bool leader_samples_next(struct leader_samples *samples, const struct evlist *evlist,
			 struct record *record);
/* Call when a new thread takes `tid`: its inherited counters start from zero. */
void leader_samples_forget(struct leader_samples *samples, uint32_t tid);
void leader_samples_release(struct leader_samples *samples);
