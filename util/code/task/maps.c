/* The maps of an address space, in sorted chunks that forked processes share. */
#include "code/task/maps.h"

#include "base/vector.h"

/* A mapping rewrites a chunk or two, so its cost does not grow with the number of others. */
#define CHUNK_REGIONS 128

/* A chunk is never empty and never changes, so a parent and its children can share it. */
struct chunk {
	uint32_t users, len;
	struct map at[];
};

/* The maps are sorted, and without overlaps. */
struct map_list {
	struct chunk **at;
	size_t len, cap;
	size_t users;
};

static uint64_t map_end(const struct map *map)
{
	return map->start + map->size;
}

/* The first chunk with a map that ends after `address`, or else the last. The list is not empty. */
static size_t find_chunk(const struct map_list *list, uint64_t address)
{
	size_t low = 0, high = list->len - 1;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct chunk *chunk = list->at[middle];

		if (map_end(&chunk->at[chunk->len - 1]) > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static size_t first_ending_after(const struct chunk *chunk, uint64_t address)
{
	size_t low = 0, high = chunk->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (map_end(&chunk->at[middle]) > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static void drop_chunks(struct map_list *list, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		if (--list->at[i]->users == 0)
			free(list->at[i]);
	}
}

/* Spreads the maps evenly over as few chunks as hold them. */
static void replace_chunks(struct map_list *list, size_t from, size_t to, const struct map *maps,
			   size_t count)
{
	size_t pieces = (count + CHUNK_REGIONS - 1) / CHUNK_REGIONS;

	drop_chunks(list, from, to);
	vector_reserve(list, pieces);
	if (from + pieces != to)
		memmove(&list->at[from + pieces], &list->at[to],
			(list->len - to) * sizeof(struct chunk *));
	list->len = list->len - (to - from) + pieces;
	for (size_t i = 0; i < pieces; i++) {
		size_t first = count * i / pieces, len = count * (i + 1) / pieces - first;
		struct chunk *chunk = xmalloc(sizeof(*chunk) + len * sizeof(*maps));

		*chunk = (struct chunk){ 1, len };
		memcpy(chunk->at, &maps[first], len * sizeof(*maps));
		list->at[from + i] = chunk;
	}
}

static struct map_list *unshare_list(struct maps *maps)
{
	struct map_list *shared = maps->list;

	if (shared && shared->users == 1)
		return shared;
	maps->list = xcalloc(1, sizeof(*maps->list));
	maps->list->users = 1;
	if (!shared)
		return maps->list;
	vector_for_each(struct chunk *, chunk, shared) {
		(*chunk)->users++;
		vector_push(maps->list, *chunk);
	}
	shared->users--;
	return maps->list;
}

/* Each copies what the chunk has on one side of `address`, and returns how many maps. */
static size_t copy_below(const struct chunk *chunk, uint64_t address, struct map *to)
{
	size_t count = 0;

	for (; count < chunk->len && chunk->at[count].start < address; count++) {
		to[count] = chunk->at[count];
		to[count].size = MIN(to[count].size, address - to[count].start);
	}
	return count;
}

static size_t copy_above(const struct chunk *chunk, uint64_t address, struct map *to)
{
	size_t first = first_ending_after(chunk, address), count = chunk->len - first;

	memcpy(to, &chunk->at[first], count * sizeof(*to));
	if (count && to->start < address) {
		to->file_offset += address - to->start;
		to->size -= address - to->start;
		to->start = address;
	}
	return count;
}

void maps_insert(struct maps *maps, struct map map)
{
	map.size = MIN(map.size, UINT64_MAX - map.start);
	if (!map.size)
		return;

	struct map_list *list = unshare_list(maps);

	maps->last_found.size = 0;
	if (!list->len) {
		replace_chunks(list, 0, 0, &map, 1);
		return;
	}

	size_t first = find_chunk(list, map.start), last = find_chunk(list, map_end(&map));
	struct map kept[2 * CHUNK_REGIONS + 1];
	size_t count = copy_below(list->at[first], map.start, kept);

	kept[count++] = map;
	count += copy_above(list->at[last], map_end(&map), &kept[count]);
	replace_chunks(list, first, last + 1, kept, count);
}

void maps_copy(struct maps *maps, const struct maps *original)
{
	struct maps copy = *original;

	if (copy.list)
		copy.list->users++;
	maps_release(maps);
	*maps = copy;
}

void maps_release(struct maps *maps)
{
	if (maps->list && --maps->list->users == 0) {
		drop_chunks(maps->list, 0, maps->list->len);
		vector_release(maps->list);
		free(maps->list);
	}
	*maps = (struct maps){ 0 };
}

const struct map *maps_search(struct maps *maps, uint64_t ip)
{
	if (!maps->list)
		return NULL;

	const struct chunk *chunk = maps->list->at[find_chunk(maps->list, ip)];
	size_t i = first_ending_after(chunk, ip);

	if (i == chunk->len || !map_contains(&chunk->at[i], ip))
		return NULL;
	maps->last_found = chunk->at[i];
	return &maps->last_found;
}
