/* The options that divide counts by thread or process. */
#pragma once

#include "base/cli/option.h"
#include "cmd/stat/per_task.h"

struct task_options {
	bool per_thread, per_process, ptrace;
	const char *follow_exec;
};

extern const struct option_spec task_option_specs[];

/* Refuses what -r and -I cannot do. */
bool task_options_check(const struct task_options *options, const struct target_request *target,
			uint32_t runs, bool has_intervals, struct error *err);
/* Fills `division`, which starts as { 0 }. Always release it. */
bool task_options_resolve(const struct task_options *options, const struct target_request *target,
			  struct task_aggr *division, struct error *err);
