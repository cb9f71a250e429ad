/*
 * Counts by thread or process. Each event is opened once for each CPU, so that it
 * can have a ring, into which every task that inherited it writes its count as it exits. A dummy
 * event reports births and names. Where the kernel writes no such counts, shadows stand in. A
 * census borrows the target, the machine, the pattern and the counters, and is for the main thread.
 */
#pragma once

#include "cmd/stat/counts.h"
#include "pmu/target/exec_pattern.h"

struct census;

struct task_division {
	enum scope_kind kind; /* SCOPE_THREAD or SCOPE_PROCESS, or SCOPE_TOTAL for no census */
	struct pattern *pattern; /* owned; or NULL for every process */
	bool uses_ptrace; /* each new task of a command is held until it has shadows */
};

static inline void task_division_release(struct task_division *division)
{
	pattern_free(take(&division->pattern));
}

/* Call before the counters are opened, so that no task can inherit them unseen. */
struct census *census_new(const struct task_division *division, size_t event_count,
			  struct target *target, struct machine *machine, struct error *err);
void census_free(struct census *census);
DEFINE_OWNED(census);

/* Adds what a counter needs, beside being opened for each CPU. */
void census_prepare_attr(struct perf_event_attr *attr);
/* Takes one counter for each event, open or not, before any of them starts. */
bool census_add_counters(struct census *census, const struct counter *counters, struct error *err);
/* Is readable when census_drain() is due. */
int census_fd(const struct census *census);
void census_drain(struct census *census);
/* Call before the counters are stopped, and after they are started again. */
void census_set_paused(struct census *census, bool is_paused);
/* Call before the counters are read. */
bool census_catch_up(struct census *census, struct error *err);
/* As reading_take(), and keeps the parts for census_divide(). */
bool census_take(struct census *census, size_t event, struct reading *reading, struct error *err);
/* Adds a scope for each task to counts whose total has been taken. */
void census_divide(const struct census *census, struct counts *counts);
