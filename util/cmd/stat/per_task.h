/*
 * Counts by thread or process. Each event is opened once for each CPU, so that it
 * can have a ring, into which every task that inherited it writes its count as it exits. A dummy
 * event reports births and names. Where the kernel writes no such counts, shadows stand in. A
 * census borrows the target, the machine, the pattern and the counters, and is for the main thread.
 */
#pragma once

#include "cmd/stat/counts.h"
#include "pmu/target/exec_pattern.h"

struct per_task;

struct task_aggr {
	enum aggr_mode kind; /* AGGR_THREAD or AGGR_PROCESS, or AGGR_GLOBAL for no census */
	struct pattern *pattern; /* owned; or NULL for every process */
	bool uses_ptrace; /* each new task of a command is held until it has shadows */
};

static inline void task_aggr_release(struct task_aggr *division)
{
	pattern_free(take(&division->pattern));
}

/* Call before the counters are opened, so that no task can inherit them unseen. */
struct per_task *per_task_new(const struct task_aggr *division, size_t event_count,
			      struct target *target, struct host *host, struct error *err);
void per_task_free(struct per_task *per_task);
DEFINE_OWNED(per_task);

/* Adds what a counter needs, beside being opened for each CPU. */
void per_task_prepare_attr(struct perf_event_attr *attr);
/* Takes one counter for each event, open or not, before any of them starts. */
bool per_task_add_counters(struct per_task *per_task, const struct counter *counters,
			   struct error *err);
/* Is readable when per_task_drain() is due. */
int per_task_fd(const struct per_task *per_task);
void per_task_drain(struct per_task *per_task);
/* Call before the counters are stopped, and after they are started again. */
void per_task_set_paused(struct per_task *per_task, bool is_paused);
/* Call before the counters are read. */
bool per_task_flush(struct per_task *per_task, struct error *err);
/* As counter_read(), and keeps the parts for per_task_aggregate(). */
bool per_task_read(struct per_task *per_task, size_t event, struct counter_value *reading,
		   struct error *err);
/* Adds a scope for each task to counts whose total has been taken. */
void per_task_aggregate(const struct per_task *per_task, struct counts *counts);
