/*
 * Adds profiles to a sum, one after another. Set `interning.profile` to the sum, and zero
 * the rest. One thread.
 */
#pragma once

#include "profile/interning.h"

struct adder {
	struct interning interning;
	struct interner contexts, texts;
	/* The sum's id for each context, location and stack of the profile at hand. */
	struct ids context_ids, location_ids, stack_ids;
};

/* Each takes the next of its kind, in the sum's terms: its event, or its module. */
void adder_add_context(struct adder *adder, struct context context);
/* Returns whether the location is new to the sum. */
bool adder_add_location(struct adder *adder, struct location location);
/*
 * Once those are in: adds the weights, and stores each in the sum's terms in `added`, if
 * not NULL.
 */
void adder_add_weights(struct adder *adder, const struct profile *one, struct weight *added);
void adder_release(struct adder *adder);
