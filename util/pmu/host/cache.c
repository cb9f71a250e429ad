/* Reads the sizes of the CPU's caches from sysfs. */
#include "pmu/host/cache.h"

#include <limits.h>

#include "base/file.h"
#include "base/str.h"

#define TYPICAL_LINE_BYTES 64
#define LINE_BYTES_MAX 4096

static const struct caches typical = {
	.at = { { 1, CACHE_DATA, 32 << 10, 8, TYPICAL_LINE_BYTES },
		{ 1, CACHE_INSTRUCTION, 32 << 10, 8, TYPICAL_LINE_BYTES },
		{ 2, CACHE_UNIFIED, 1 << 20, 16, TYPICAL_LINE_BYTES },
		{ 3, CACHE_UNIFIED, 8 << 20, 16, TYPICAL_LINE_BYTES } },
	.len = 4,
	.assumed = true,
};

static bool read_value(const char *folder, const char *name, struct strbuf *value)
{
	OWNED_MEMORY char *path = xasprintf("%s/%s", folder, name);

	return file_read_value(path, value);
}

/* Reads "8" or "32K". What is missing or absurd gives 0. */
static uint64_t read_amount(const char *folder, const char *name)
{
	SCOPED(strbuf) value = { 0 };
	char *suffix;

	if (!read_value(folder, name, &value))
		return 0;

	uint64_t amount = strtoull(strbuf_text(&value), &suffix, 10);

	if (amount > UINT_MAX)
		return 0;
	return amount << (*suffix == 'K' ? 10 : *suffix == 'M' ? 20 : 0);
}

static bool cache_read(struct cache *cache, const char *folder)
{
	SCOPED(strbuf) type = { 0 };

	if (!read_value(folder, "type", &type))
		return false;

	uint64_t line_bytes = read_amount(folder, "coherency_line_size");
	bool plausible = line_bytes >= sizeof(void *) && line_bytes <= LINE_BYTES_MAX;

	*cache = (struct cache){
		.level = (unsigned)read_amount(folder, "level"),
		.type = CACHE_UNIFIED,
		.size_bytes = read_amount(folder, "size"),
		.ways = (unsigned)read_amount(folder, "ways_of_associativity"),
		.line_bytes = plausible ? (unsigned)line_bytes : TYPICAL_LINE_BYTES,
	};
	if (str_equal(strbuf_text(&type), "Data"))
		cache->type = CACHE_DATA;
	else if (str_equal(strbuf_text(&type), "Instruction"))
		cache->type = CACHE_INSTRUCTION;
	return cache->level && cache->size_bytes;
}

struct caches caches_read(struct host *host)
{
	struct caches caches = { 0 };
	int cpu = host_online_cpus(host)->at[0];

	for (int index = 0; index < CACHES_MAX; index++) {
		OWNED_MEMORY char *folder = xasprintf("%s/devices/system/cpu/cpu%d/cache/index%d",
						      host_sysfs_path(host), cpu, index);

		caches.len += cache_read(&caches.at[caches.len], folder);
	}
	if (caches_first(&caches, CACHE_DATA) && caches_first(&caches, CACHE_INSTRUCTION))
		return caches;
	return typical;
}

const struct cache *caches_first(const struct caches *caches, enum cache_type type)
{
	const struct cache *first = NULL;

	for (const struct cache *cache = caches->at; cache < caches->at + caches->len; cache++)
		if ((cache->type == type || cache->type == CACHE_UNIFIED) &&
		    (!first || cache->level < first->level))
			first = cache;
	return first;
}

const struct cache *caches_last(const struct caches *caches)
{
	const struct cache *last = NULL;

	for (const struct cache *cache = caches->at; cache < caches->at + caches->len; cache++)
		if (cache->type != CACHE_INSTRUCTION && (!last || cache->level > last->level))
			last = cache;
	return last;
}
