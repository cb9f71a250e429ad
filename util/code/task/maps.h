/*
 * Which module is at each address of one process or kernel. It starts as { 0 }. A copy shares its
 * regions with the original until either changes, so a fork costs nothing. One thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct region {
	uint64_t start, size;
	uint64_t file_offset; /* of `start` */
	uint32_t module;
	bool is_data; /* perf records such mappings too, when it copies stacks */
	bool is_jit;
};

struct address_space {
	struct region_list *regions;
	struct region last_found;
	struct region program; /* the first code that was mapped from a file */
};

/* Replaces whatever the region overlaps, and keeps the parts on either side. */
void address_space_map(struct address_space *space, struct region region);
/* Replaces all of `space`. */
void address_space_copy(struct address_space *space, const struct address_space *original);
/* Leaves it empty, and usable. */
void address_space_release(struct address_space *space);
/* As address_space_find(), without trying the last result first. */
const struct region *address_space_search(struct address_space *space, uint64_t ip);

static inline bool region_holds(const struct region *region, uint64_t ip)
{
	return ip - region->start < region->size;
}

/* The region that holds `ip`, valid until the next call, or NULL. */
static inline const struct region *address_space_find(struct address_space *space, uint64_t ip)
{
	if (region_holds(&space->last_found, ip))
		return &space->last_found;
	return address_space_search(space, ip);
}
