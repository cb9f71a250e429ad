#include "code/task/maps.h"

#include "base/vector.h"

/* A mapping rewrites a chunk or two, so its cost does not grow with the number of others. */
#define CHUNK_REGIONS 128

/* Never empty, and never changed: the lists of a parent and its children share it. */
struct chunk {
	uint32_t users, len;
	struct region at[];
};

/* The regions are sorted, and without overlaps. */
struct region_list {
	struct chunk **at;
	size_t len, cap;
	size_t users;
};

static uint64_t region_end(const struct region *region)
{
	return region->start + region->size;
}

/* The first with a region that ends after `address`, or else the last. There must be one. */
static size_t find_chunk(const struct region_list *list, uint64_t address)
{
	size_t low = 0, high = list->len - 1;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct chunk *chunk = list->at[middle];

		if (region_end(&chunk->at[chunk->len - 1]) > address)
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

		if (region_end(&chunk->at[middle]) > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static void drop_chunks(struct region_list *list, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		if (--list->at[i]->users == 0)
			free(list->at[i]);
	}
}

/* Spreads the regions evenly over as few chunks as hold them. */
static void replace_chunks(struct region_list *list, size_t from, size_t to,
			   const struct region *regions, size_t count)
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
		struct chunk *chunk = xmalloc(sizeof(*chunk) + len * sizeof(*regions));

		*chunk = (struct chunk){ 1, len };
		memcpy(chunk->at, &regions[first], len * sizeof(*regions));
		list->at[from + i] = chunk;
	}
}

static struct region_list *unshare_regions(struct address_space *space)
{
	struct region_list *shared = space->regions;

	if (shared && shared->users == 1)
		return shared;
	space->regions = xcalloc(1, sizeof(*space->regions));
	space->regions->users = 1;
	if (!shared)
		return space->regions;
	vector_for_each(struct chunk *, chunk, shared) {
		(*chunk)->users++;
		vector_push(space->regions, *chunk);
	}
	shared->users--;
	return space->regions;
}

/* Each copies what the chunk has on one side of `address`, and returns how many regions. */
static size_t copy_below(const struct chunk *chunk, uint64_t address, struct region *to)
{
	size_t count = 0;

	for (; count < chunk->len && chunk->at[count].start < address; count++) {
		to[count] = chunk->at[count];
		to[count].size = MIN(to[count].size, address - to[count].start);
	}
	return count;
}

static size_t copy_above(const struct chunk *chunk, uint64_t address, struct region *to)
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

void address_space_map(struct address_space *space, struct region region)
{
	region.size = MIN(region.size, UINT64_MAX - region.start);
	if (!region.size)
		return;

	struct region_list *list = unshare_regions(space);

	space->last_found.size = 0;
	if (!list->len) {
		replace_chunks(list, 0, 0, &region, 1);
		return;
	}

	size_t first = find_chunk(list, region.start), last = find_chunk(list, region_end(&region));
	struct region kept[2 * CHUNK_REGIONS + 1];
	size_t count = copy_below(list->at[first], region.start, kept);

	kept[count++] = region;
	count += copy_above(list->at[last], region_end(&region), &kept[count]);
	replace_chunks(list, first, last + 1, kept, count);
}

void address_space_copy(struct address_space *space, const struct address_space *original)
{
	struct address_space copy = *original;

	if (copy.regions)
		copy.regions->users++;
	address_space_release(space);
	*space = copy;
}

void address_space_release(struct address_space *space)
{
	if (space->regions && --space->regions->users == 0) {
		drop_chunks(space->regions, 0, space->regions->len);
		vector_release(space->regions);
		free(space->regions);
	}
	*space = (struct address_space){ 0 };
}

const struct region *address_space_search(struct address_space *space, uint64_t ip)
{
	if (!space->regions)
		return NULL;

	const struct chunk *chunk = space->regions->at[find_chunk(space->regions, ip)];
	size_t i = first_ending_after(chunk, ip);

	if (i == chunk->len || !region_holds(&chunk->at[i], ip))
		return NULL;
	space->last_found = chunk->at[i];
	return &space->last_found;
}
