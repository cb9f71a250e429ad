/* A parallel loop. The calling thread takes part, and does it all if no thread can be created. */
#pragma once

#include <stddef.h>

/* How many threads are worth running: the CPUs that this process may use, up to a few. */
unsigned parallel_width(void);
/* Calls `job` once for each index below `count`, starting them in order, and waits for all. */
void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context);
