/*
 * The kernel detaches every counter from a task that runs a privileged or unreadable program, and
 * reports nothing: the counts just stop. What gives it away is CPU time that no counter saw. One
 * thread.
 */
#pragma once

#include "cmd/stat/counts.h"

/*
 * Acts once the command has ended, if most of its CPU time went unseen. Withdraws the counts if
 * `program`, its executable or NULL, is the cause, and otherwise adds a note.
 */
void counts_check_coverage(struct counts *counts, const char *program);
/* Only withdraws, and may be called while process `pid` still runs `program`. */
void counts_check_detached(struct counts *counts, const char *program, pid_t pid);

/* Why a counter that was never enabled has no value, until more is known. */
extern const char never_enabled_reason[];

/*
 * For counts of the part of a run in which counting was enabled, whose length is their elapsed
 * time. If there was no such part, nothing was counted; if the tasks slept through it, 0 was.
 */
void counts_mark_idle(struct counts *counts, const char *program);
