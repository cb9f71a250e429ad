/* What aggr_task.c shares with aggr_task_notes.c. */
#pragma once

#include "cmd/stat/aggr_task.h"

struct attribution {
	const struct task_aggr_request *request;
	const struct task_table *task_table;
	struct counts *counts;
	struct ids row_of_task;
	size_t row_end; /* the index of the unattributed row, which follows the tasks' rows */
	bool has_ambiguous; /* some count could belong to several rows */
	bool was_multiplexed;
	bool includes_excluded; /* the unattributed row holds tasks that do not match */
};

/* Notes why some counts are unattributed. */
void attribution_note_unattributed(const struct attribution *attribution);
/* Lists the programs that ran, and leaves the total not counted. */
void attribution_note_no_match(const struct attribution *attribution);
/* Notes the programs that might have matched, had their whole names been read in time. */
void attribution_note_cut_names(const struct attribution *attribution);

/* Whether --follow-exec selects the process. The name that it inherited at a fork is ignored. */
static inline bool is_followed(const struct process_entry *process, const struct pattern *pattern)
{
	size_t first = process->began_as_fork && process->programs.len > 1;

	for (size_t i = first; pattern && i < process->programs.len; i++)
		if (pattern_matches(pattern, &process->programs.at[i]))
			return true;
	return !pattern;
}

static inline struct counter_value *raw_at(const struct attribution *attribution, size_t row,
					   size_t event)
{
	return &attribution->counts->rows.at[row].raw[event];
}
