/*
 * Which DSO is at each address of one process or kernel. It starts as { 0 }. A copy shares its
 * maps with the original until either changes, so a fork costs nothing. One thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct map {
	uint64_t start, size;
	uint64_t file_offset; /* of `start` */
	uint32_t dso;
	bool is_data; /* perf records such mappings too, when it copies stacks */
	bool is_jit;
};

struct maps {
	struct map_list *list;
	struct map last_found;
	struct map program; /* the first code that was mapped from a file */
};

/* Replaces whatever the map overlaps, and keeps the parts on either side. */
void maps_insert(struct maps *maps, struct map map);
/* Replaces all of `maps`. */
void maps_copy(struct maps *maps, const struct maps *original);
/* Leaves it empty, and usable. */
void maps_release(struct maps *maps);
/* As maps_find(), without trying the last result first. */
const struct map *maps_search(struct maps *maps, uint64_t ip);

static inline bool map_contains(const struct map *map, uint64_t ip)
{
	return ip - map->start < map->size;
}

/* The map that holds `ip`, valid until the next call, or NULL. */
static inline const struct map *maps_find(struct maps *maps, uint64_t ip)
{
	if (map_contains(&maps->last_found, ip))
		return &maps->last_found;
	return maps_search(maps, ip);
}
