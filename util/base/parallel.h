/* Work on several CPUs. What cannot get a thread of its own runs on the caller's. */
#pragma once

#include <stddef.h>

/* How many threads are worth running: the CPUs that this process may use, up to a few. */
unsigned parallel_width(void);
/* Calls `job` once for each index below `count`, starting them in order, and waits for all. */
void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context);
