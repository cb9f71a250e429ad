/* Hash tables that find a profile's locations, stacks and entries, or add them. One thread. */
#pragma once

#include "profile/profile.h"

/* Set `profile`, which must be empty, and zero the rest. */
struct profile_index {
	struct profile *profile;
	VECTOR(struct hashmap) locations; /* for each dso, by file offset */
	struct hashmap stacks, entries;
};

static inline struct hashmap *profile_index_locations(struct profile_index *index, uint32_t dso)
{
	while (index->locations.len <= dso)
		vector_push(&index->locations, (struct hashmap){ 0 });
	return &index->locations.at[dso];
}

static inline uint32_t intern_location(struct profile_index *index, struct location location)
{
	struct profile *profile = index->profile;
	uint32_t id = hashmap_intern(profile_index_locations(index, location.dso),
				     location.file_offset, profile->locations.len);

	if (id == profile->locations.len)
		vector_push(&profile->locations, location);
	return id;
}

static inline uint32_t intern_stack(struct profile_index *index, uint32_t parent, uint32_t location)
{
	struct profile *profile = index->profile;
	uint32_t id = hashmap_intern(&index->stacks, hashmap_key(parent, location),
				     profile->stacks.len);

	if (id == profile->stacks.len)
		vector_push(&profile->stacks, (struct stack){ parent, location });
	return id;
}

static inline uint32_t intern_hist_entry(struct profile_index *index, uint32_t key, uint32_t stack)
{
	struct profile *profile = index->profile;
	uint32_t id = hashmap_intern(&index->entries, hashmap_key(key, stack),
				     profile->entries.len);

	if (id == profile->entries.len)
		vector_push(&profile->entries, (struct hist_entry){ key, stack });
	return id;
}

static inline void profile_index_release(struct profile_index *index)
{
	vector_for_each(struct hashmap, by_offset, &index->locations)
		hashmap_release(by_offset);
	vector_release(&index->locations);
	hashmap_release(&index->stacks);
	hashmap_release(&index->entries);
}
