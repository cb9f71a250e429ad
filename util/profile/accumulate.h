/*
 * Adds profiles to a sum, one after another. Set `index.profile` to the sum, and zero the rest. One
 * thread.
 */
#pragma once

#include "profile/index.h"

struct accumulator {
	struct profile_index index;
	struct interner keys, texts;
	/* The sum's id for each key, location and stack of the profile at hand. */
	struct ids key_ids, location_ids, stack_ids;
};

/* Call these for each key and location of a profile, in order, with the sum's event or dso id. */
void accumulator_add_key(struct accumulator *accumulator, struct sample_key key);
/* Returns whether the location is new to the sum. */
bool accumulator_add_location(struct accumulator *accumulator, struct location location);
/* Then call this. If `added` is not NULL, it receives the profile's entries with the sum's ids. */
void accumulator_add_entries(struct accumulator *accumulator, const struct profile *one,
			     struct hist_entry *added);
void accumulator_release(struct accumulator *accumulator);
