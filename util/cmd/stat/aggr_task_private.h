/* What attribution.c shares with attribution_notes.c. */
#pragma once

#include "cmd/stat/aggr_task.h"

struct attribution {
	const struct attribution_request *request;
	const struct task_table *task_table;
	struct counts *counts;
	struct ids row_of_task;
	size_t row_end; /* after the last task's scope, which is where the unattributed one is */
	bool has_contest; /* some row could not be given its count */
	bool was_multiplexed;
	bool includes_strangers; /* the unattributed row holds tasks that do not match */
};

/* Why some work is unattributed. */
void attribution_explain_contest(const struct attribution *attribution);
/* Lists the programs that ran, and leaves the total not counted. */
void attribution_explain_no_match(const struct attribution *attribution);
/* Which programs might have matched, had pmt learned their names in time. */
void attribution_explain_cut_names(const struct attribution *attribution);

/* Between its fork and its exec, a process is not yet a program of its own. */
static inline bool is_followed(const struct process_entry *process, const struct pattern *pattern)
{
	size_t first = process->began_as_fork && process->programs.len > 1;

	for (size_t i = first; pattern && i < process->programs.len; i++)
		if (pattern_matches(pattern, &process->programs.at[i]))
			return true;
	return !pattern;
}

static inline struct counter_value *reading_at(const struct attribution *attribution, size_t row,
					       size_t event)
{
	return &attribution->counts->scopes.at[row].readings[event];
}
