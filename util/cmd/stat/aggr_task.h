/*
 * Divides a total among threads or processes. A task that a counter was opened on is a root, and
 * its reading includes all that it started. Those report their own counts when they exit, and the
 * root has the rest. If tasks of several rows have a claim on the rest, none gets it: it is
 * unattributed. So the rows always add up. It borrows the request, and the counts own what it adds.
 * One thread.
 */
#pragma once

#include "cmd/stat/counts.h"
#include "cmd/stat/task_table.h"

struct opened_task {
	uint32_t tid;
	struct task_count share;
};

/* Of one event. There are none if it is not counted task by task. */
VECTOR_TYPE(opened_tasks, struct opened_task);

struct attribution_request {
	enum aggr_mode kind; /* AGGR_THREAD or AGGR_PROCESS */
	const struct pattern *pattern; /* the total shrinks to the processes that match; or NULL */
	const struct task_table *task_table;
	const struct opened_tasks *roots; /* one list for each event */
	uint64_t start_ns; /* a task that had exited by then has no part */
	bool lost_tasks, lost_counts; /* records of these never arrived */
	bool is_shadowed; /* the tasks' shares are from a second set of counters: see shadows.h */
	bool is_traced, is_attached; /* as by --ptrace, and by -p */
	bool lacked_descriptors; /* for some of those */
	size_t cpu_count; /* of the target */
};

/* Adds the scopes, largest first, and their notes to counts that have a total. */
void counts_attribute(struct counts *counts, const struct attribution_request *request);
/*
 * For a ledger in which every task's share is exact and whole: adds the shares of the processes
 * that are followed to the total, and gives them scopes unless the request's kind is AGGR_GLOBAL.
 */
void counts_add_up(struct counts *counts, const struct attribution_request *request);
/* The reading of the tasks that a share is of. */
struct counter_value share_reading(struct task_count share);
