/* Where a CPU sits. It owns no memory. One thread. */
#pragma once

#include "pmu/host/host.h"

/* What sysfs does not state is 0, except that such a CPU is taken for a core of its own. */
struct cpu_topology {
	int socket, die, core;
};

struct cpu_topology topology_of_cpu(struct host *host, int cpu);
/* Sets `nodes[i]` to the NUMA node of CPU `cpus->at[i]`, which is 0 in a kernel without NUMA. */
void topology_nodes(struct host *host, const struct cpuset *cpus, int *nodes);
