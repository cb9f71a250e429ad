/*
 * The open counters of one stat run, one for each event. Borrows the events, the target and the
 * host. For the main thread.
 */
#pragma once

#include "cmd/stat/per_task.h"
#include "pmu/metric/plan.h"

struct stat_counters;

struct stat_counters_request {
	const struct event_list *events;
	enum aggr_mode cpu_aggr; /* of a system-wide target, or AGGR_GLOBAL */
	struct task_aggr task_aggr; /* of any other target; borrowed */
	bool counts_parts; /* of the run or of its tasks only, so rusage cannot stand in */
	const struct metric_plan *metrics; /* if set, fail when no metric can be measured */
	bool strict; /* an event that cannot be counted is an error, not a row with a reason */
};

/* Call before target_start(). */
struct stat_counters *stat_counters_new(const struct stat_counters_request *request,
					struct target *target, struct host *host,
					struct error *err);
void stat_counters_free(struct stat_counters *counters);
DEFINE_OWNED(stat_counters);

/* Enables the counters that enable_on_exec does not. Call just before target_start(). */
bool stat_counters_start(struct stat_counters *counters, struct error *err);
/* Call these alternately. If the target starts paused, so do the counters. */
void stat_counters_pause(struct stat_counters *counters);
bool stat_counters_resume(struct stat_counters *counters, struct error *err);
/* When stat_counters_repeat_switch() is due, which repeats the last start, pause or resume. */
uint64_t stat_counters_deadline(const struct stat_counters *counters);
void stat_counters_repeat_switch(struct stat_counters *counters);
/* An fd that is readable when stat_counters_drain() is due, or -1. */
int stat_counters_fd(const struct stat_counters *counters);
void stat_counters_drain(struct stat_counters *counters);
/* Replaces `counts`, which starts as { 0 }, with all that has been counted since the start. */
bool stat_counters_read(struct stat_counters *counters, struct counts *counts, struct error *err);
/* After stat_counters_read(): adds the rows of tasks, if any, and corrects hybrid times. */
void stat_counters_aggregate_tasks(const struct stat_counters *counters, struct counts *counts);
