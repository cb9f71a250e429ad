/*
 * Leader sampling. A sample that carries counters stands for one sample of each of them, whose
 * period is that counter's growth since it was last seen. It starts as { 0 }. One thread.
 */
#pragma once

#include "data/evlist.h"

struct members {
	struct cursor counters; /* those of `leader` that have not been given out */
	struct record leader;
	struct map counter_by_id, value_by_counter_and_thread;
	VECTOR(uint64_t) values;
};

/*
 * Borrows the bytes of a sample that has counters, until members_next() returns false. Returns
 * false if the counters have no ids, and the sample must therefore stand for itself.
 */
bool members_begin(struct members *members, const struct codec *codec, const struct record *leader);
/* Gives the sample of the next counter that grew. */
bool members_next(struct members *members, const struct codec *codec, struct record *record);
void members_release(struct members *members);
