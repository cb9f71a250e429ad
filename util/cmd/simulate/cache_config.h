/* The sizes, ways and line sizes of the three caches that callgrind models. */
#pragma once

#include "base/notes.h"
#include "pmu/host/host.h"

struct simulated_cache {
	uint32_t size_bytes, ways, line_bytes;
};

struct cache_config {
	struct simulated_cache instructions, data, last_level;
	bool is_assumed; /* sysfs describes no caches */
	bool is_adjusted; /* a cache of this host has a shape that callgrind refuses */
};

/* This host's caches, or the nearest that callgrind takes. */
struct cache_config cache_config_of_host(struct host *host);
/*
 * Reads "l1i=32K:8:64,l1d=48K:12,ll=8M", each CACHE=SIZE[:WAYS[:LINE]]. What is left out has a
 * fixed default, so that nothing depends on the machine.
 */
bool cache_config_parse(struct cache_config *config, const char *text, struct error *err);
/* Appends "L1i 32 KiB 8-way, L1d 32 KiB 8-way, LL 8 MiB 16-way, 64-byte lines". */
void cache_config_describe(const struct cache_config *config, struct strbuf *out);
/* Adds a note if the caches were assumed or adjusted. */
void cache_config_add_notes(const struct cache_config *config, struct notes *notes);

/* The nearest cache whose line size and number of sets are powers of two. 0 ways is unknown. */
struct simulated_cache simulated_cache_near(uint64_t size_bytes, uint32_t ways,
					    uint32_t line_bytes);
