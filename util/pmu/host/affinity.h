/* Moves the calling thread to some CPUs, for the length of a scope. Any thread. */
#pragma once

#include <sched.h>

#include "pmu/host/cpuset.h"

/* The largest NR_CPUS of Linux. A plain cpu_set_t has room for 1,024. */
#define AFFINITY_CPUS_MAX 8192

/* It starts as { 0 }, and releasing it moves the thread back. */
struct affinity {
	cpu_set_t before[AFFINITY_CPUS_MAX / CPU_SETSIZE];
	bool is_saved;
};

/* On failure, the thread keeps its affinity. */
bool affinity_move(struct affinity *affinity, const struct cpuset *cpus);
void affinity_release(struct affinity *affinity);
