/*
 * Splits a total into rows for threads or processes. The count of an opened task, one that a
 * counter was opened on, includes all its descendants. These report their own counts when they
 * exit, and the opened task gets the residual. A residual that may belong to several rows goes to
 * the unattributed row, so the rows always add up. The request is borrowed. One thread.
 */
#pragma once

#include "cmd/stat/counts.h"
#include "cmd/stat/task_table.h"

struct opened_task {
	uint32_t tid;
	struct task_count count;
};

/* The opened tasks of one event. Empty if the event is not counted by task. */
VECTOR_TYPE(opened_tasks, struct opened_task);

struct task_aggr_request {
	enum aggr_mode mode; /* AGGR_THREAD or AGGR_PROCESS */
	const struct pattern *pattern; /* only matching processes count; or NULL */
	const struct task_table *task_table;
	const struct opened_tasks *opened; /* one list for each event */
	uint64_t start_ns; /* a task that had exited by then gets no row */
	bool lost_tasks, lost_counts; /* task records, or READ records, were lost */
	bool uses_fallback; /* the tasks' counts are from per_task_fallback.c */
	bool is_traced, is_attached; /* --ptrace; -p or -t */
	bool lacked_descriptors; /* the fallback ran out of fds */
	size_t cpu_count; /* of the target */
};

/* Adds the rows, largest first, and their notes to counts that have a total. */
void counts_aggregate_tasks(struct counts *counts, const struct task_aggr_request *request);
/*
 * For a task table whose counts are all exact, as in a simulation: adds the counts of the matching
 * processes to the total, and gives them rows unless the mode is AGGR_GLOBAL.
 */
void counts_sum_tasks(struct counts *counts, const struct task_aggr_request *request);
struct counter_value task_count_raw(struct task_count count);
