/* Tries a pattern on every model at import, so that no later command needs a regular expression. */
#include "cmd/events/mapfile.h"

#include <ctype.h>
#include <regex.h>

#include "base/str.h"

#define MODELS 256
#define STEPPINGS 16
#define LONGEST_PATTERN 200

void cpu_ranges_add(struct cpu_ranges *ranges, struct cpu_range range)
{
	vector_push(ranges, range);
	vector_push(ranges, (struct cpu_range){ 0 });
	ranges->len--;
}

struct search {
	regex_t regex;
	bool has_stepping;
	const struct cpu_range *taken;
};

static bool matches(const struct search *search, const struct cpu_identity *cpu)
{
	SCOPED(strbuf) id = { 0 };

	cpuid_format(cpu, &id);
	if (cpu->arch == ARCH_X86_64 && !search->has_stepping)
		*strrchr(id.at, '-') = '\0';
	return regexec(&search->regex, id.at, 0, NULL, 0) == 0 &&
	       !cpu_ranges_include(search->taken, cpu);
}

/* Extends the last range if the CPU follows it. */
static void add_cpu(struct cpu_ranges *ranges, size_t first, struct cpu_range range)
{
	struct cpu_range *last = ranges->len > first ? vector_last(ranges) : NULL;

	if (last && range.stepping_matters && last->model == range.model &&
	    last->last_stepping + 1 == range.stepping)
		last->last_stepping++;
	else if (last && !range.stepping_matters && last->last_model + 1 == range.model)
		last->last_model++;
	else
		cpu_ranges_add(ranges, range);
}

static void add_matches(struct cpu_ranges *ranges, const struct search *search,
			struct cpu_range range)
{
	struct cpu_identity cpu = cpu_range_first(&range);
	size_t first = ranges->len;

	range.stepping_matters = search->has_stepping;
	for (cpu.model = 0; cpu.model < MODELS; cpu.model++) {
		for (cpu.stepping = 0; cpu.stepping < (search->has_stepping ? STEPPINGS : 1);
		     cpu.stepping++) {
			range.model = range.last_model = cpu.model;
			range.stepping = range.last_stepping = cpu.stepping;
			if (matches(search, &cpu))
				add_cpu(ranges, first, range);
		}
	}
	/* A range of model 0 alone would read as every model. */
	if (ranges->len > first && !ranges->at[first].last_model)
		memmove(&ranges->at[first], &ranges->at[first + 1],
			(ranges->len-- - first) * sizeof(range));
}

/* Whether a dash outside brackets follows the model, as in 6-55-[01234]. */
static bool names_stepping(const char *model)
{
	int depth = 0;

	for (; *model; model++) {
		depth += (*model == '[') - (*model == ']');
		if (*model == '-' && !depth)
			return true;
	}
	return false;
}

/* Nested or counted repeats and back-references can make the C library's matcher run for hours. */
static bool is_simple(const char *pattern)
{
	if (strlen(pattern) > LONGEST_PATTERN || strpbrk(pattern, "\\^$"))
		return false;
	for (const char *at = pattern; (at = strpbrk(at, "*+?{")); at++)
		if (at == pattern || (at[-1] != ']' && !isalnum((unsigned char)at[-1])) ||
		    (*at == '{' && (!at[1] || !str_equal(at + 2, "}"))))
			return false;
	return true;
}

bool cpu_ranges_add_pattern(struct cpu_ranges *ranges, const char *pattern,
			    const struct cpu_range *taken, struct arena *arena)
{
	struct search search = { .taken = taken };
	struct cpu_range range = { ARCH_POWERPC };
	const char *family = strchr(pattern, '-'), *model = family ? strchr(family + 1, '-') : NULL;
	OWNED_MEMORY char *anchored = xasprintf("^(%s)$", pattern);
	struct cpu_identity cpu;
	uint64_t number;

	if (cpuid_parse(pattern, &cpu) && cpu.arch == ARCH_ARM64) {
		cpu_ranges_add(ranges, (struct cpu_range){ cpu.arch, NULL, cpu.family, cpu.model });
		return true;
	}
	if (strncasecmp(pattern, "0x", strlen("0x")) != 0) {
		if (!model ||
		    !parse_digits(family + 1, (size_t)(model - family - 1), 10, &number) ||
		    !number || number > UINT8_MAX)
			return false;
		range = (struct cpu_range){
			ARCH_X86_64, arena_strndup(arena, pattern, (size_t)(family - pattern)),
			number
		};
		search.has_stepping = names_stepping(model + 1);
	}
	if (!is_simple(pattern) ||
	    regcomp(&search.regex, anchored, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
		return false;
	add_matches(ranges, &search, range);
	regfree(&search.regex);
	return true;
}
