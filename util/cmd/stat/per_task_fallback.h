/*
 * For --ptrace, and for a kernel that reports no counts at exit: a second set of counters on each
 * task, which is not inherited. A command's first task has them from its exec, and any other from
 * when pmt hears of it. They are read into the ledger and closed when the task exits. For the main
 * thread.
 */
#pragma once

#include "cmd/stat/task_table.h"

struct task_counters;

/* Borrows the ledger, and a counter for each of its events. Adds a held command's task to it. */
struct task_counters *task_counters_new(struct task_table *task_table,
					const struct counter *counters,
					const struct target *target);
void task_counters_free(struct task_counters *task_counters);

/* Takes each record after the ledger has. */
void task_counters_follow(struct task_counters *task_counters, const struct record *record);
/* Takes note that this task has yet to run, so that its shadow will miss nothing. */
void task_counters_mark_unstarted(struct task_counters *task_counters, uint32_t tid);
void task_counters_set_paused(struct task_counters *task_counters, bool is_paused);
/* Enters what the tasks that still run have counted so far. */
void task_counters_read(const struct task_counters *task_counters);
/* Whether some task went without, because pmt had too many files open. */
bool task_counters_lacked_descriptors(const struct task_counters *task_counters);
