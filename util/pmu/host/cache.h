/* The CPU's caches, as sysfs describes them. It owns no memory. One thread. */
#pragma once

#include "pmu/host/host.h"

#define CACHES_MAX 8

enum cache_type { CACHE_DATA, CACHE_INSTRUCTION, CACHE_UNIFIED };

struct cache {
	unsigned level;
	enum cache_type type;
	uint64_t size_bytes;
	unsigned ways; /* 0 if it is not stated, or fully associative */
	unsigned line_bytes; /* 64 if it is not stated */
};

struct caches {
	struct cache at[CACHES_MAX];
	size_t len;
	/* sysfs gave no sizes, so these are typical ones. The caller should tell the user. */
	bool assumed;
};

/* The caches of the first online CPU. There is always one for data and one for instructions. */
struct caches caches_read(struct host *host);
/* The innermost cache that holds `type`, which is CACHE_DATA or CACHE_INSTRUCTION. */
const struct cache *caches_first(const struct caches *caches, enum cache_type type);
/* The last-level cache. */
const struct cache *caches_last(const struct caches *caches);
