/*
 * For --ptrace, and for kernels that write no READ records at exit: a second set of counters on
 * each task, not inherited. A command's first task has them from its exec, and any other from when
 * pmt reads its FORK record. When the task exits, they are read into the task table and closed. For
 * the main thread.
 */
#pragma once

#include "cmd/stat/task_table.h"

struct task_counters;

/* Borrows the table, and a counter for each event. Adds a launched command's task to the table. */
struct task_counters *task_counters_new(struct task_table *task_table,
					const struct counter *counters,
					const struct target *target);
void task_counters_free(struct task_counters *fallback);

/* Call with each record, after task_table_add_record(). */
void task_counters_follow(struct task_counters *fallback, const struct record *record);
/* Marks a task as yet to run, so that its counters miss nothing. */
void task_counters_mark_unstarted(struct task_counters *fallback, uint32_t tid);
void task_counters_set_paused(struct task_counters *fallback, bool is_paused);
/* Reads the counters of the tasks that still run into the task table. */
void task_counters_read(const struct task_counters *fallback);
/* Whether some task got no counters, because pmt had too many files open. */
bool task_counters_lacked_descriptors(const struct task_counters *fallback);
