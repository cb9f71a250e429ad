/*
 * For --ptrace, and for a kernel that reports no counts at exit: a second set of counters on each
 * task, which is not inherited. A command's first task has them from its exec, and any other from
 * when pmt hears of it. They are read into the ledger and closed when the task exits. For the main
 * thread.
 */
#pragma once

#include "cmd/stat/task_table.h"

struct shadows;

/* Borrows the ledger, and a counter for each of its events. Adds a held command's task to it. */
struct shadows *shadows_new(struct ledger *ledger, const struct counter *counters,
			    const struct target *target);
void shadows_free(struct shadows *shadows);

/* Takes each record after the ledger has. */
void shadows_follow(struct shadows *shadows, const struct record *record);
/* Takes note that this task has yet to run, so that its shadow will miss nothing. */
void shadows_mark_unstarted(struct shadows *shadows, uint32_t tid);
void shadows_set_paused(struct shadows *shadows, bool is_paused);
/* Enters what the tasks that still run have counted so far. */
void shadows_read(const struct shadows *shadows);
/* Whether some task went without, because pmt had too many files open. */
bool shadows_lacked_descriptors(const struct shadows *shadows);
