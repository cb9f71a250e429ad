#include "task/address_space.h"

#include "base/vector.h"

/* Sorted, and without overlaps. */
struct region_list {
	struct region *at;
	size_t len, cap;
	size_t users;
};

static uint64_t region_end(const struct region *region)
{
	return region->start + region->size;
}

static size_t first_ending_after(const struct region_list *list, uint64_t address)
{
	size_t low = 0, high = list->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (region_end(&list->at[middle]) > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static void replace_range(struct region_list *list, size_t from, size_t to,
			  const struct region *regions, size_t count)
{
	vector_reserve(list, count);
	memmove(&list->at[from + count], &list->at[to], (list->len - to) * sizeof(*regions));
	memcpy(&list->at[from], regions, count * sizeof(*regions));
	list->len = list->len - (to - from) + count;
}

static struct region_list *unshare_regions(struct address_space *space)
{
	struct region_list *shared = space->regions;

	if (shared && shared->users == 1)
		return shared;
	space->regions = xcalloc(1, sizeof(*space->regions));
	space->regions->users = 1;
	if (shared) {
		replace_range(space->regions, 0, 0, shared->at, shared->len);
		shared->users--;
	}
	return space->regions;
}

void address_space_map(struct address_space *space, struct region region)
{
	region.size = MIN(region.size, UINT64_MAX - region.start);
	if (!region.size)
		return;

	struct region_list *list = unshare_regions(space);
	uint64_t end = region_end(&region);
	size_t from = first_ending_after(list, region.start), to = first_ending_after(list, end);
	struct region pieces[3];
	size_t count = 0;

	if (from < list->len && list->at[from].start < region.start) {
		struct region before = list->at[from];

		before.size = region.start - before.start;
		pieces[count++] = before;
	}
	pieces[count++] = region;
	if (to < list->len && list->at[to].start < end) {
		struct region after = list->at[to++];

		after.file_offset += end - after.start;
		after.size -= end - after.start;
		after.start = end;
		pieces[count++] = after;
	}
	replace_range(list, from, to, pieces, count);
	space->last_found.size = 0;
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
		vector_release(space->regions);
		free(space->regions);
	}
	*space = (struct address_space){ 0 };
}

const struct region *address_space_search(struct address_space *space, uint64_t ip)
{
	const struct region_list *list = space->regions;

	if (!list)
		return NULL;

	size_t i = first_ending_after(list, ip);

	if (i == list->len || !region_holds(&list->at[i], ip))
		return NULL;
	space->last_found = list->at[i];
	return &space->last_found;
}
