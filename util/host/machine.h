/*
 * The machine as a value: CPU identity, topology and PMUs. Each part is read on first use and
 * kept, so a command pays only for what it asks. The machine owns all that it returns. One thread.
 */
#pragma once

#include "arch/arch.h"
#include "base/cleanup.h"
#include "host/cpuset.h"

struct machine;

struct pmu {
	const char *name;
	uint32_t type; /* for perf_event_attr.type */
	bool is_core; /* it counts a CPU's own events: named "cpu", or with a `cpus` file */
	/* Where its events open, from `cpus` or `cpumask`; empty for anywhere. */
	struct cpuset cpus;
};

VECTOR_TYPE(pmus, struct pmu);

/* The machine that pmt runs on. */
struct machine *machine_new_host(void);
/* The machine that a copy of /sys and of /proc/cpuinfo describes. */
struct machine *machine_new_at(const char *sysfs_path, const char *cpuinfo_path);
void machine_free(struct machine *machine);
DEFINE_OWNED(machine);

const struct cpu_identity *machine_cpu(struct machine *machine);
/* Never empty. */
const struct cpuset *machine_online_cpus(struct machine *machine);
/* Sorted by name. */
const struct pmus *machine_pmus(struct machine *machine);
bool machine_has_core_pmu(struct machine *machine);
/* Such as "KVM", or "unknown" for an unnamed one; NULL on bare metal. */
const char *machine_hypervisor(struct machine *machine);
