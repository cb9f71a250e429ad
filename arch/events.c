/* Looks a name up in a table of events, and describes the core PMU that such a table assumes. */
#include "arch/events.h"

#include "base/str.h"

const struct table_event *event_table_find(const struct event_table *table, const char *name)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcasecmp(table->events[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == table->count || !str_equal_nocase(table->events[low].name, name))
		return NULL;
	return &table->events[low];
}

/* clang-format off */
#define X86_FORMATS \
	{ "cmask", "config:24-31" }, { "edge", "config:18" }, { "inv", "config:23" }

static const struct model_file intel_formats[] = {
	X86_FORMATS, { "event", "config:0-7" }, { "umask", "config:8-15,40-47" },
	{ "any", "config:21" }, { "eq", "config:36" }, { "frontend", "config1:0-23" },
	{ "ldlat", "config1:0-15" }, { "offcore_rsp", "config1:0-63" }, { 0 },
};
static const struct model_file amd_formats[] = {
	X86_FORMATS, { "event", "config:0-7,32-35" }, { "umask", "config:8-15" }, { 0 },
};
static const struct model_file arm_formats[] = { { "event", "config:0-15" }, { 0 } };
static const struct model_file power_formats[] = { { "event", "config:0-63" }, { 0 } };

/* From Sapphire Rapids on, the core divides its slots further. */
static const struct model_file level2_aliases[] = {
	{ "topdown-heavy-ops", "umask=0x84" }, { "topdown-br-mispredict", "umask=0x85" },
	{ "topdown-fetch-lat", "umask=0x86" }, { "topdown-mem-bound", "umask=0x87" },
	{ "topdown-retiring", "umask=0x80" }, { "topdown-bad-spec", "umask=0x81" },
	{ "topdown-fe-bound", "umask=0x82" }, { "topdown-be-bound", "umask=0x83" },
	{ "slots", "umask=0x4" }, { 0 },
};
static const struct model_file *const level1_aliases = level2_aliases + 4;

#define INTEL(...) { ARCH_X86_64, "GenuineIntel", __VA_ARGS__ }
static const struct cpu_range level1_cpus[] = {
	INTEL(6, 0x6a), INTEL(6, 0x6c), INTEL(6, 0x7d, 0x7e), INTEL(6, 0x8c, 0x8d), INTEL(6, 0xa7),
	{ 0 },
};
static const struct cpu_range level2_cpus[] = {
	INTEL(6, 0x8f), INTEL(6, 0x97), INTEL(6, 0x9a), INTEL(6, 0xaa, 0xae), INTEL(6, 0xb5),
	INTEL(6, 0xb7), INTEL(6, 0xba), INTEL(6, 0xbd), INTEL(6, 0xbf, 0xd7), INTEL(6, 0xe5),
	INTEL(18), INTEL(19), { 0 },
};
/* clang-format on */

const struct model_file *cpu_usual_formats(const struct cpu_identity *cpu)
{
	if (cpu->arch != ARCH_X86_64)
		return cpu->arch == ARCH_ARM64 ? arm_formats : power_formats;
	return cpu_ranges_include(zen_cpus, cpu) ? amd_formats : intel_formats;
}

const struct model_file *cpu_usual_aliases(const struct cpu_identity *cpu)
{
	if (cpu_ranges_include(level2_cpus, cpu))
		return level2_aliases;
	return cpu_ranges_include(level1_cpus, cpu) ? level1_aliases : NULL;
}
