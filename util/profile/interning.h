/* The indexes that keep a profile's locations, stacks and weights distinct. One thread. */
#pragma once

#include "profile/profile.h"

/* Set `profile`, which must be empty, and zero the rest. */
struct interning {
	struct profile *profile;
	VECTOR(struct map) locations; /* for each module, by file offset */
	struct map stacks, weights;
};

static inline struct map *interning_locations(struct interning *interning, uint32_t module)
{
	while (interning->locations.len <= module)
		vector_push(&interning->locations, (struct map){ 0 });
	return &interning->locations.at[module];
}

static inline uint32_t intern_location(struct interning *interning, struct location location)
{
	struct profile *profile = interning->profile;
	uint32_t id = map_intern(interning_locations(interning, location.module),
				 location.file_offset, profile->locations.len);

	if (id == profile->locations.len)
		vector_push(&profile->locations, location);
	return id;
}

static inline uint32_t intern_stack(struct interning *interning, uint32_t parent, uint32_t location)
{
	struct profile *profile = interning->profile;
	uint32_t id = map_intern(&interning->stacks, map_key(parent, location),
				 profile->stacks.len);

	if (id == profile->stacks.len)
		vector_push(&profile->stacks, (struct stack){ parent, location });
	return id;
}

static inline uint32_t intern_weight(struct interning *interning, uint32_t context, uint32_t stack)
{
	struct profile *profile = interning->profile;
	uint32_t id = map_intern(&interning->weights, map_key(context, stack),
				 profile->weights.len);

	if (id == profile->weights.len)
		vector_push(&profile->weights, (struct weight){ context, stack });
	return id;
}

static inline void interning_release(struct interning *interning)
{
	vector_for_each(struct map, by_offset, &interning->locations)
		map_release(by_offset);
	vector_release(&interning->locations);
	map_release(&interning->stacks);
	map_release(&interning->weights);
}
