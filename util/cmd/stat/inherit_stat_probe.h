/* Tests whether this kernel writes PERF_RECORD_READ when a task exits. For the main thread. */
#pragma once

#include <stdbool.h>

/* Forks a child to find out. Returns false if the test could not be made. */
bool kernel_omits_exit_counts(void);
