/*
 * A program that the build runs: it writes the tables in the folders of arch/ to stdout, as one
 * file in the form that imported tables have too. pmt holds that file, and not their source.
 */
#include <stdio.h>

#include "arch/table.h"

extern const struct cpu_model barcelona_model, shanghai_model, istanbul_model;
extern const struct cpu_model haswell_model, haswell_ep_model, power7_model;
extern const struct event_table zen3_events, zen4_events, zen5_events;
extern const struct metric_set haswell_set, icelake_set, golden_cove_set, slots_level2_set,
	slots_set, gracemont_set, zen4_set, zen5_set, zen_set;
extern const struct metric_set neoverse_v1_set, neoverse_n2_early_set, neoverse_v2_set,
	arm_slots_set, neoverse_n1_set, arm_stalls_set;
extern const struct metric_set power7_set, generic_set, memory_set;

/* clang-format off */
#define CPUS(...) ((const struct cpu_range[]){ __VA_ARGS__, { 0 } })
#define INTEL(...) { ARCH_X86_64, "GenuineIntel", 6, __VA_ARGS__ }
#define FAMILY_10H(...) { ARCH_X86_64, "AuthenticAMD", 0x10, __VA_ARGS__ }
#define ARM(part, ...) { ARCH_ARM64, .family = 0x41, .model = (part), __VA_ARGS__ }
#define POWER(pvr) { ARCH_POWERPC, .model = (pvr) }

#define ALDER_AND_RAPTOR_LAKE INTEL(0x97), INTEL(0x9a), INTEL(0xb7), INTEL(0xba), INTEL(0xbf)
#define ICE_TIGER_AND_ROCKET_LAKE \
	INTEL(0x6a), INTEL(0x6c), INTEL(0x7d, 0x7e), INTEL(0x8c, 0x8d), INTEL(0xa7)

/*
 * The first model that matches a CPU is its model. A metric set for known CPUs comes before the
 * one that its features alone would select.
 */
static const struct source {
	enum table_kind kind;
	const void *body;
	const char *name;
	const struct cpu_range *cpus;
	const char *title; /* of a list of events; the other kinds have their own */
} sources[] = {
	{ TABLE_MODEL, &barcelona_model, "barcelona",
	  CPUS(FAMILY_10H(0, 3), FAMILY_10H(7), FAMILY_10H(10, 0xff)) },
	{ TABLE_MODEL, &shanghai_model, "shanghai", CPUS(FAMILY_10H(4, 6)) },
	{ TABLE_MODEL, &istanbul_model, "istanbul", CPUS(FAMILY_10H(8, 9)) },
	{ TABLE_MODEL, &haswell_model, "haswell", CPUS(INTEL(0x3c), INTEL(0x45, 0x46)) },
	{ TABLE_MODEL, &haswell_ep_model, "haswell-ep", CPUS(INTEL(0x3f)) },
	{ TABLE_MODEL, &power7_model, "power7", CPUS(POWER(0x3f), POWER(0x4a)) },

	{ TABLE_CORE, &zen3_events, "zen3", zen3_cpus, "AMD Zen 3" },
	{ TABLE_CORE, &zen4_events, "zen4", zen4_cpus, "AMD Zen 4" },
	{ TABLE_CORE, &zen5_events, "zen5", zen5_cpus, "AMD Zen 5" },

	{ TABLE_METRICS, &haswell_set, "haswell", CPUS(INTEL(0x3c), INTEL(0x3f), INTEL(0x45, 0x46)) },
	{ TABLE_METRICS, &icelake_set, "icelake", CPUS(ICE_TIGER_AND_ROCKET_LAKE) },
	/* 0x8f is Sapphire Rapids, 0xcf Emerald Rapids, and 0xbe Alder Lake-N. */
	{ TABLE_METRICS, &golden_cove_set, "golden-cove",
	  CPUS(ALDER_AND_RAPTOR_LAKE, INTEL(0x8f), INTEL(0xcf)) },
	{ TABLE_METRICS, &slots_level2_set, "intel-slots-2" },
	{ TABLE_METRICS, &slots_set, "intel-slots" },
	{ TABLE_METRICS, &gracemont_set, "gracemont", CPUS(ALDER_AND_RAPTOR_LAKE, INTEL(0xbe)) },
	{ TABLE_METRICS, &zen4_set, "zen4", zen4_cpus },
	{ TABLE_METRICS, &zen5_set, "zen5", zen5_cpus },
	{ TABLE_METRICS, &neoverse_v1_set, "neoverse-v1", CPUS(ARM(0xd40,)) },
	{ TABLE_METRICS, &neoverse_n2_early_set, "neoverse-n2-r0p2",
	  CPUS(ARM(0xd49, .stepping_matters = true, .last_stepping = 0x02)) },
	{ TABLE_METRICS, &neoverse_v2_set, "neoverse-n2-v2", CPUS(ARM(0xd49,), ARM(0xd4f,)) },
	{ TABLE_METRICS, &arm_slots_set, "arm-slots" },
	{ TABLE_METRICS, &neoverse_n1_set, "neoverse-n1", CPUS(ARM(0xd0c,)) },
	{ TABLE_METRICS, &arm_stalls_set, "arm-stalls" },
	{ TABLE_METRICS, &power7_set, "power7", CPUS(POWER(0x3f), POWER(0x4a)) },
	{ TABLE_METRICS, &zen_set, "zen", zen_cpus },
	{ TABLE_METRICS, &generic_set, "generic" },
	{ TABLE_METRICS, &memory_set, "memory" },
};
/* clang-format on */

static const char *title_of(const struct source *source)
{
	if (source->kind == TABLE_MODEL)
		return ((const struct cpu_model *)source->body)->title;
	if (source->kind == TABLE_METRICS)
		return ((const struct metric_set *)source->body)->title;
	return source->title;
}

int main(void)
{
	SCOPED(cpu_tables) tables = { 0 };
	SCOPED(arena) arena = { 0 };
	SCOPED(strbuf) file = { 0 };

	for (const struct source *source = sources; source < sources + ARRAY_SIZE(sources);
	     source++) {
		struct cpu_table table = { source->kind, source->name, title_of(source),
					   source->cpus };

		cpu_table_encode(&table, source->body, &arena);
		vector_push(&tables, table);
	}
	table_file_write(&tables, NULL, &file);
	return fwrite(file.at, file.len, 1, stdout) != 1 || fclose(stdout) != 0;
}
