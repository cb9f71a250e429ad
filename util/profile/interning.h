/* The indexes that keep a profile's locations, stacks and weights distinct. One thread. */
#pragma once

#include "profile/profile.h"

/* Set `profile`, which must be empty, and zero the rest. */
struct interning {
	struct profile *profile;
	VECTOR(struct hashmap) locations; /* for each module, by file offset */
	struct hashmap stacks, weights;
};

static inline struct hashmap *interning_locations(struct interning *interning, uint32_t dso)
{
	while (interning->locations.len <= dso)
		vector_push(&interning->locations, (struct hashmap){ 0 });
	return &interning->locations.at[dso];
}

static inline uint32_t intern_location(struct interning *interning, struct location location)
{
	struct profile *profile = interning->profile;
	uint32_t id = hashmap_intern(interning_locations(interning, location.dso),
				     location.file_offset, profile->locations.len);

	if (id == profile->locations.len)
		vector_push(&profile->locations, location);
	return id;
}

static inline uint32_t intern_stack(struct interning *interning, uint32_t parent, uint32_t location)
{
	struct profile *profile = interning->profile;
	uint32_t id = hashmap_intern(&interning->stacks, hashmap_key(parent, location),
				     profile->stacks.len);

	if (id == profile->stacks.len)
		vector_push(&profile->stacks, (struct stack){ parent, location });
	return id;
}

static inline uint32_t intern_hist_entry(struct interning *interning, uint32_t context,
					 uint32_t stack)
{
	struct profile *profile = interning->profile;
	uint32_t id = hashmap_intern(&interning->weights, hashmap_key(context, stack),
				     profile->weights.len);

	if (id == profile->weights.len)
		vector_push(&profile->weights, (struct hist_entry){ context, stack });
	return id;
}

static inline void interning_release(struct interning *interning)
{
	vector_for_each(struct hashmap, by_offset, &interning->locations)
		hashmap_release(by_offset);
	vector_release(&interning->locations);
	hashmap_release(&interning->stacks);
	hashmap_release(&interning->weights);
}
