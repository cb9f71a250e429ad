/*
 * Adds profiles to a sum, one after another. Set `index.profile` to the sum, and zero
 * the rest. One thread.
 */
#pragma once

#include "profile/index.h"

struct accumulator {
	struct profile_index index;
	struct interner keys, texts;
	/* The sum's id for each context, location and stack of the profile at hand. */
	struct ids key_ids, location_ids, stack_ids;
};

/* Each takes the next of its kind, in the sum's terms: its event, or its module. */
void accumulator_add_key(struct accumulator *accumulator, struct sample_key key);
/* Returns whether the location is new to the sum. */
bool accumulator_add_location(struct accumulator *accumulator, struct location location);
/*
 * Once those are in: adds the weights, and stores each in the sum's terms in `added`, if
 * not NULL.
 */
void accumulator_add_entries(struct accumulator *accumulator, const struct profile *one,
			     struct hist_entry *added);
void accumulator_release(struct accumulator *accumulator);
