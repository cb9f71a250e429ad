/* Whether this kernel writes a task's counts when it exits. For the main thread. */
#pragma once

#include <stdbool.h>

/* Tries it on a child of the caller's. It is false if the trial could not be made. */
bool kernel_omits_exit_counts(void);
