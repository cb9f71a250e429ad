/* stat's options --per-thread, --per-process, --follow-exec and --ptrace. */
#pragma once

#include "base/cli/option.h"
#include "cmd/stat/per_task.h"

struct task_options {
	bool per_thread, per_process, ptrace;
	const char *follow_exec;
};

extern const struct option_spec task_option_specs[];

/* Fails if they conflict with -r or -I. */
bool task_options_check(const struct task_options *options, const struct target_request *target,
			uint32_t runs, bool has_intervals, struct error *err);
/* Fills `aggr`, which starts as { 0 }. Release it even after a failure. */
bool task_options_resolve(const struct task_options *options, const struct target_request *target,
			  struct task_aggr *aggr, struct error *err);
