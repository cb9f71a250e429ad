/*
 * Hash tables that give dense ids, for use as indexes into a vector. Both start as { 0 }.
 * Any number of threads may look up while none writes.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

#define HASHMAP_ABSENT UINT32_MAX

/* From any 64-bit key to a value other than HASHMAP_ABSENT. */
struct hashmap {
	struct hashmap_slot {
		uint64_t key;
		uint32_t value; /* HASHMAP_ABSENT in a free slot */
	} * slots;
	size_t len, cap;
};

static inline uint64_t hashmap_key(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline uint64_t hash_u64(uint64_t key)
{
	key = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
	return key ^ key >> 32;
}

uint64_t hash_bytes(const void *bytes, size_t size);

/* The slot that holds `key`, or the free one where it belongs. The map must have slots. */
static inline struct hashmap_slot *hashmap_slot(const struct hashmap *map, uint64_t key)
{
	size_t i = hash_u64(key) & (map->cap - 1);

	while (map->slots[i].value != HASHMAP_ABSENT && map->slots[i].key != key)
		i = (i + 1) & (map->cap - 1);
	return &map->slots[i];
}

static inline uint32_t hashmap_get(const struct hashmap *map, uint64_t key)
{
	return map->cap ? hashmap_slot(map, key)->value : HASHMAP_ABSENT;
}

void hashmap_put(struct hashmap *map, uint64_t key, uint32_t value);

/* Returns the value of `key`, which becomes `next` if the key is new. */
static inline uint32_t hashmap_intern(struct hashmap *map, uint64_t key, uint32_t next)
{
	uint32_t value = hashmap_get(map, key);

	if (value != HASHMAP_ABSENT)
		return value;
	hashmap_put(map, key, next);
	return next;
}

void hashmap_remove(struct hashmap *map, uint64_t key);
void hashmap_clear(struct hashmap *map);
void hashmap_release(struct hashmap *map);

/* Numbers byte strings from 0 in order of first sight. Its copies end in NUL and never move. */
struct interner {
	VECTOR(struct interned {
		const char *bytes;
		size_t size;
	}) items;
	struct hashmap by_hash;
	struct arena arena;
};

uint32_t intern_bytes(struct interner *interner, const void *bytes, size_t size);
uint32_t intern_string(struct interner *interner, const char *text);
/* Returns HASHMAP_ABSENT for bytes that were never interned. */
uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size);
void interner_release(struct interner *interner);

static inline const char *interner_get(const struct interner *interner, uint32_t id)
{
	return interner->items.at[id].bytes;
}
