/* Hash tables with open addressing and linear probing, and interned strings. */
#include "base/hashmap.h"

#include "base/hugealloc.h"

uint64_t hash_bytes(const void *bytes, size_t size)
{
	const uint8_t *at = bytes;
	uint64_t hash = hash_u64(size), word;

	for (; size >= sizeof(word); at += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = hash_u64(hash ^ word);
	}
	for (word = 0; size > 0; size--)
		word = word << 8 | *at++;
	return hash_u64(hash ^ word);
}

static void map_grow(struct hashmap *map)
{
	struct hashmap old = *map;

	map->cap = old.cap ? 2 * old.cap : 16;
	map->slots = xhuge_alloc(map->cap * sizeof(*map->slots));
	memset(map->slots, 0xff, map->cap * sizeof(*map->slots));
	for (size_t i = 0; i < old.cap; i++)
		if (old.slots[i].value != HASHMAP_ABSENT)
			*hashmap_slot(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void hashmap_put(struct hashmap *map, uint64_t key, uint32_t value)
{
	if (3 * map->len >= 2 * map->cap)
		map_grow(map);

	struct hashmap_slot *slot = hashmap_slot(map, key);

	map->len += slot->value == HASHMAP_ABSENT;
	*slot = (struct hashmap_slot){ key, value };
}

void hashmap_remove(struct hashmap *map, uint64_t key)
{
	if (hashmap_get(map, key) == HASHMAP_ABSENT)
		return;

	size_t mask = map->cap - 1, hole = (size_t)(hashmap_slot(map, key) - map->slots);

	/* A look-up stops at a free slot, so pull back each later key that the hole would hide. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value != HASHMAP_ABSENT;
	     i = (i + 1) & mask) {
		size_t from_home = (i - hash_u64(map->slots[i].key)) & mask;

		if (from_home >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = HASHMAP_ABSENT;
	map->len--;
}

void hashmap_clear(struct hashmap *map)
{
	if (map->len)
		memset(map->slots, 0xff, map->cap * sizeof(*map->slots));
	map->len = 0;
}

void hashmap_release(struct hashmap *map)
{
	free(map->slots);
	*map = (struct hashmap){ 0 };
}

/* Colliding strings use hash + 1, hash + 2... Leaves `key` at the match or the first free key. */
static uint32_t interner_probe(const struct interner *interner, const void *bytes, size_t size,
			       uint64_t *key)
{
	for (*key = hash_bytes(bytes, size);; ++*key) {
		uint32_t id = hashmap_get(&interner->by_hash, *key);

		if (id == HASHMAP_ABSENT)
			return id;

		const struct interned *item = &interner->items.at[id];

		if (item->size == size && (!size || memcmp(item->bytes, bytes, size) == 0))
			return id;
	}
}

uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size)
{
	uint64_t key;

	return interner_probe(interner, bytes, size, &key);
}

uint32_t intern_bytes(struct interner *interner, const void *bytes, size_t size)
{
	uint64_t key;
	uint32_t id = interner_probe(interner, bytes, size, &key);

	if (id != HASHMAP_ABSENT)
		return id;

	char *copy = arena_alloc(&interner->arena, size + 1);

	if (size)
		memcpy(copy, bytes, size);
	id = (uint32_t)interner->items.len;
	vector_push(&interner->items, (struct interned){ copy, size });
	hashmap_put(&interner->by_hash, key, id);
	return id;
}

uint32_t intern_string(struct interner *interner, const char *text)
{
	return intern_bytes(interner, text, strlen(text));
}

void interner_release(struct interner *interner)
{
	vector_release(&interner->items);
	hashmap_release(&interner->by_hash);
	arena_release(&interner->arena);
}
