/* Takes the simulated caches from sysfs or --simulate-cache, in shapes that callgrind accepts. */
#include "cmd/simulate/cache_config.h"

#include "base/str.h"
#include "pmu/host/cache.h"

/* A line must hold the widest register, and callgrind keeps sizes in an int. */
#define LINE_BYTES_MIN 32u
#define LINE_BYTES_MAX 4096u
#define SIZE_BYTES_MAX (1u << 30)
#define UNKNOWN_WAYS 8

#define SYNTAX_HINT "write CACHE=SIZE[:WAYS[:LINE]], as in l1i=32K:8,l1d=32K:8,ll=8M:16:64"

static const struct cache_config defaults = {
	.instructions = { 32 << 10, 8, 64 },
	.data = { 32 << 10, 8, 64 },
	.last_level = { 8 << 20, 16, 64 },
};

static const struct level {
	const char *name, *valgrind_name;
	size_t offset;
} levels[] = {
	{ "L1i", "I1", offsetof(struct cache_config, instructions) },
	{ "L1d", "D1", offsetof(struct cache_config, data) },
	{ "LL", "LL", offsetof(struct cache_config, last_level) },
};

static uint32_t power_of_two_within(uint32_t number)
{
	return 1u << (31 - __builtin_clz(number | 1));
}

struct simulated_cache simulated_cache_near(uint64_t size_bytes, uint32_t ways, uint32_t line_bytes)
{
	line_bytes = power_of_two_within(MIN(MAX(line_bytes, LINE_BYTES_MIN), LINE_BYTES_MAX));

	uint32_t lines = MAX((uint32_t)MIN(size_bytes, SIZE_BYTES_MAX) / line_bytes, 2u);
	uint32_t sets = power_of_two_within(lines / (ways ? ways : UNKNOWN_WAYS));

	/* Capacity decides most misses, so more ways make up for fewer sets. */
	ways = (lines + sets / 2) / sets;
	return (struct simulated_cache){ sets * ways * line_bytes, ways, line_bytes };
}

static struct simulated_cache adopt(const struct cache *cache, bool *is_adjusted)
{
	struct simulated_cache near = simulated_cache_near(cache->size_bytes, cache->ways,
							   cache->line_bytes);

	*is_adjusted |= near.size_bytes != cache->size_bytes || near.ways != cache->ways ||
			near.line_bytes != cache->line_bytes;
	return near;
}

struct cache_config cache_config_of_host(struct host *host)
{
	struct caches caches = caches_read(host);
	struct cache_config config = { .is_assumed = caches.assumed };
	bool *is_adjusted = &config.is_adjusted;

	config.instructions = adopt(caches_first(&caches, CACHE_INSTRUCTION), is_adjusted);
	config.data = adopt(caches_first(&caches, CACHE_DATA), is_adjusted);
	config.last_level = adopt(caches_last(&caches), is_adjusted);
	return config;
}

/* Exact, unlike strbuf_add_size(), so that it can be typed back. */
static void add_size(struct strbuf *out, uint32_t bytes, bool as_typed)
{
	if (bytes % (1 << 20) == 0)
		strbuf_printf(out, "%u%s", bytes >> 20, as_typed ? "M" : " MiB");
	else if (bytes % (1 << 10) == 0)
		strbuf_printf(out, "%u%s", bytes >> 10, as_typed ? "K" : " KiB");
	else
		strbuf_printf(out, "%u%s", bytes, as_typed ? "" : " B");
}

static bool parse_shape(const char *text, struct simulated_cache *cache, struct error *err)
{
	OWNED_MEMORY char *copy = xstrdup(text);
	char *rest = copy;
	uint64_t size, ways = cache->ways, line = cache->line_bytes;

	if (!parse_size(strsep(&rest, ":"), &size) ||
	    (rest && !parse_u64(strsep(&rest, ":"), &ways)) || (rest && !parse_size(rest, &line))) {
		error_set(err, 0, "'%s' is not the shape of a cache", text);
		return error_hint(err, SYNTAX_HINT);
	}
	if (line < LINE_BYTES_MIN || line > LINE_BYTES_MAX || line & (line - 1))
		return error_set(err, 0,
				 "the line size in '%s' must be a power of two from %u to %u", text,
				 LINE_BYTES_MIN, LINE_BYTES_MAX);
	if (size < 2 * line || size > SIZE_BYTES_MAX)
		return error_set(err, 0, "the size in '%s' must be from two lines to 1G", text);
	if (!ways || ways > size / line)
		return error_set(err, 0, "the ways in '%s' must be from 1 to its %u lines", text,
				 (unsigned)(size / line));

	*cache = simulated_cache_near(size, (uint32_t)ways, (uint32_t)line);
	if (cache->size_bytes == size && cache->ways == ways)
		return true;

	SCOPED(strbuf) near = { 0 };

	add_size(&near, cache->size_bytes, true);
	error_set(err, 0, "the number of sets in '%s', SIZE / (WAYS * LINE), is no power of two",
		  text);
	return error_hint(err, "the nearest that valgrind can model is %s:%u:%u", near.at,
			  cache->ways, cache->line_bytes);
}

static bool parse_item(struct cache_config *config, char *item, struct error *err)
{
	char *shape = item;
	const char *name = strsep(&shape, "=");

	for (size_t i = 0; shape && i < ARRAY_SIZE(levels); i++)
		if (str_equal_nocase(name, levels[i].name) ||
		    str_equal_nocase(name, levels[i].valgrind_name))
			return parse_shape(shape, (void *)((char *)config + levels[i].offset), err);
	error_set(err, 0, "expected l1i=, l1d= or ll=, not '%s%s'", name, shape ? "=" : "");
	return error_hint(err, SYNTAX_HINT);
}

bool cache_config_parse(struct cache_config *config, const char *text, struct error *err)
{
	OWNED_MEMORY char *copy = xstrdup(text);

	*config = defaults;
	for (char *rest = copy; rest;)
		if (!parse_item(config, str_trim(strsep(&rest, ",")), err))
			return false;
	return true;
}

void cache_config_describe(const struct cache_config *config, struct strbuf *out)
{
	uint32_t line_bytes = config->data.line_bytes;
	bool lines_agree = config->instructions.line_bytes == line_bytes &&
			   config->last_level.line_bytes == line_bytes;

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		const struct simulated_cache *cache =
			(const void *)((const char *)config + levels[i].offset);

		strbuf_printf(out, "%s%s ", i ? ", " : "", levels[i].name);
		add_size(out, cache->size_bytes, false);
		strbuf_printf(out, " %u-way", cache->ways);
		if (!lines_agree)
			strbuf_printf(out, " with %u-byte lines", cache->line_bytes);
	}
	if (lines_agree)
		strbuf_printf(out, ", %u-byte lines", line_bytes);
}

void cache_config_add_notes(const struct cache_config *config, struct notes *notes)
{
	if (config->is_assumed)
		note_hint(
			notes_add(notes, NOTE_INFO, "simulated caches",
				  "{sysfs describes no caches, so }the simulated ones are typical, "
				  "not this machine's"),
			"--simulate-cache sets them");
	else if (config->is_adjusted)
		notes_add(notes, NOTE_INFO, "simulated caches",
			  "the simulated caches are adjusted from this machine's{, because "
			  "valgrind needs a number of sets that is a power of two}");
}
