/* The socket, die, core and NUMA node of a CPU. It owns no memory. One thread. */
#pragma once

#include "pmu/host/host.h"

/* Where sysfs has no value, `socket` and `die` are 0 and `core` is the CPU's number. */
struct cpu_topology {
	int socket, die, core;
};

struct cpu_topology topology_of_cpu(struct host *host, int cpu);
/* Sets `nodes[i]` to the NUMA node of CPU `cpus->at[i]`, which is 0 in a kernel without NUMA. */
void topology_nodes(struct host *host, const struct cpuset *cpus, int *nodes);

struct topology_counts {
	unsigned sockets, dies_per_socket, cores_per_socket, most_threads;
};

/* What these CPUs, of which there is at least one, belong to. */
struct topology_counts topology_count(struct host *host, const struct cpuset *cpus);
/* Whether the firmware describes persistent memory. */
bool topology_has_pmem(struct host *host);
