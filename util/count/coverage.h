/*
 * The kernel detaches every counter from a task that runs a privileged or unreadable program, and
 * reports nothing: the counts just stop. What gives it away is CPU time that no counter saw.
 */
#pragma once

#include "count/counts.h"

/*
 * Acts once the command has ended, if most of its CPU time went unseen. Withdraws the counts if
 * `program`, its executable or NULL, is the cause, and otherwise adds a note.
 */
void counts_check_coverage(struct counts *counts, const char *program);
