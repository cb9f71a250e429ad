/*
 * Counts by thread or process. Each event is opened on each CPU with inherit_stat and a ring
 * buffer, into which an exiting task writes PERF_RECORD_READ. A dummy event reports FORK and COMM.
 * Where the kernel writes no READ records, per_task_fallback.c stands in. Borrows the target, the
 * host, the pattern and the counters. For the main thread.
 */
#pragma once

#include "cmd/stat/counts.h"
#include "pmu/target/exec_pattern.h"

struct per_task;

struct task_aggr {
	enum aggr_mode mode; /* AGGR_THREAD or AGGR_PROCESS; AGGR_GLOBAL for neither */
	struct pattern *pattern; /* owned; or NULL for every process */
	bool uses_ptrace; /* each new task of a command is held until it has counters */
};

static inline void task_aggr_release(struct task_aggr *aggr)
{
	pattern_free(take(&aggr->pattern));
}

/* Call before the counters are opened, so that no task can inherit them unseen. */
struct per_task *per_task_new(const struct task_aggr *aggr, size_t event_count,
			      struct target *target, struct host *host, struct error *err);
void per_task_free(struct per_task *per_task);
DEFINE_OWNED(per_task);
/* The event that reports forks, exits and names. It runs while the others are paused, too. */
const struct counter *per_task_tracker(const struct per_task *per_task);

/* Sets the attr bits that READ records need. The event must also be opened for each CPU. */
void per_task_prepare_attr(struct perf_event_attr *attr);
/* Takes one counter for each event, open or not, before any of them starts. */
bool per_task_add_counters(struct per_task *per_task, const struct counter *counters,
			   struct error *err);
/* An fd that is readable when per_task_drain() is due. */
int per_task_fd(const struct per_task *per_task);
void per_task_drain(struct per_task *per_task);
/* Call before the counters are stopped, and after they are started again. */
void per_task_set_paused(struct per_task *per_task, bool is_paused);
/* Call before the counters are read. */
bool per_task_flush(struct per_task *per_task, struct error *err);
/* As counter_read(), and keeps each opened task's count for per_task_aggregate(). */
bool per_task_read(struct per_task *per_task, size_t event, struct counter_value *raw,
		   struct error *err);
/* Adds a row for each task to counts whose total has been read. */
void per_task_aggregate(const struct per_task *per_task, struct counts *counts);
