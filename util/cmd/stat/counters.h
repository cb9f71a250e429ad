/*
 * The stat pipeline: a list of events, open as counters on a target. A meter owns its counters,
 * borrows the events, the target and the machine, and is for the main thread.
 */
#pragma once

#include "cmd/stat/per_task.h"
#include "pmu/metric/plan.h"

struct stat_counters;

struct stat_counters_request {
	const struct event_list *events;
	enum aggr_mode cpu_aggr; /* of a system-wide target, or AGGR_GLOBAL */
	struct task_aggr task_aggr; /* of any other target; borrowed */
	bool counts_parts; /* of the run or of its tasks, which rusage cannot tell apart */
	const struct metric_plan *metrics; /* if set, it is an error that none can be measured */
	bool strict; /* an event that cannot be counted is an error, not a row with a reason */
};

/* Call before target_start(). */
struct stat_counters *stat_counters_new(const struct stat_counters_request *request,
					struct target *target, struct host *host,
					struct error *err);
void stat_counters_free(struct stat_counters *stat_counters);
DEFINE_OWNED(stat_counters);

/* Starts what the exec of a workload will not. Call just before target_start(). */
bool stat_counters_start(struct stat_counters *stat_counters, struct error *err);
/* Call each in turn. If the target starts paused, so does the meter. */
void stat_counters_pause(struct stat_counters *stat_counters);
bool stat_counters_resume(struct stat_counters *stat_counters, struct error *err);
/* Is readable when stat_counters_drain() is due; or -1 if that never is. */
int stat_counters_fd(const struct stat_counters *stat_counters);
void stat_counters_drain(struct stat_counters *stat_counters);
/* Replaces `counts`, which starts as { 0 }, with all that has been counted since the start. */
bool stat_counters_read(struct stat_counters *stat_counters, struct counts *counts,
			struct error *err);
/* Adds the scopes of a task division, if any, to what stat_counters_read() has just given. */
void stat_counters_aggregate_tasks(const struct stat_counters *stat_counters,
				   struct counts *counts);
