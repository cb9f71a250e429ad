/*
 * The kernel detaches every counter from a task that runs a privileged or unreadable program, and
 * reports nothing: the counts just stop. This is detected from CPU time that no counter saw. One
 * thread.
 */
#pragma once

#include "cmd/stat/counts.h"

/*
 * Call after the command has ended. If the counters missed most of its CPU time, marks the events
 * not counted if `program` (its executable, or NULL) is the cause, or else adds a note.
 */
void counts_check_coverage(struct counts *counts, const char *program);
/* The same without the note. May be called while process `pid` still runs `program`. */
void counts_check_detached(struct counts *counts, const char *program, pid_t pid);

/* Why a counter that was never enabled has no value, until more is known. */
extern const char never_enabled_reason[];

/*
 * For a run in which counting was enabled only for the counts' elapsed time. If that is 0, the
 * events are not counted; if the tasks slept throughout, they count 0.
 */
void counts_mark_idle(struct counts *counts, const char *program);
