/* stat's options -A, --per-core, --per-socket and --per-node. */
#pragma once

#include "base/cli/option.h"
#include "cmd/stat/counts.h"

struct cpu_options {
	bool per_cpu, per_core, per_socket, per_node;
};

extern const struct option_spec cpu_option_specs[];

/* Sets `mode`, to AGGR_GLOBAL if no option was given. */
bool cpu_options_resolve(const struct cpu_options *options, const struct target_request *target,
			 enum aggr_mode *mode, struct error *err);
