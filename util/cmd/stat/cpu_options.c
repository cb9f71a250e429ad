/* Parses stat's options -A, --per-core, --per-socket and --per-node. */
#include "cmd/stat/cpu_options.h"

#define FIELD(name) OPT_FIELD(struct cpu_options, name)

/* In the order of enum aggr_mode, from AGGR_CPU on. */
const struct option_spec cpu_option_specs[] = {
	{ 'A', "no-aggr", NULL, "with -a or -C: a row for each CPU", FIELD(per_cpu) },
	{ 0, "per-core", NULL, "with -a or -C: a row for each core", FIELD(per_core) },
	{ 0, "per-socket", NULL, "with -a or -C: a row for each socket", FIELD(per_socket) },
	{ 0, "per-node", NULL, "with -a or -C: a row for each NUMA node", FIELD(per_node) },
	{ 0 },
};

bool cpu_options_resolve(const struct cpu_options *options, const struct target_request *target,
			 enum aggr_mode *mode, struct error *err)
{
	const struct option_spec *chosen = NULL;

	for (const struct option_spec *spec = cpu_option_specs; spec->name; spec++) {
		if (!*((const bool *)options + spec->offset))
			continue;
		if (chosen) {
			error_set(err, 0, "--%s and --%s cannot be used together", chosen->name,
				  spec->name);
			return error_hint(err, "choose one way to divide the counts");
		}
		chosen = spec;
	}
	*mode = chosen ? AGGR_CPU + (chosen - cpu_option_specs) : AGGR_GLOBAL;
	if (!chosen || target->kind == TARGET_CPUS)
		return true;
	error_set(err, 0, "--%s divides the counts of CPUs, not of tasks", chosen->name);
	return error_hint(err, "add -a for all CPUs, or -C LIST for some");
}
