/* The metrics that use generic events. */
#include "arch/metric.h"

#include <stddef.h>

#define MISS_RATIO(prefix, misses, accesses, what)                                       \
	{                                                                                \
		prefix "_miss_ratio", misses " / " accesses, "%", what, .record = misses \
	}
#define MPKI(prefix, misses, what)                                                   \
	{                                                                            \
		prefix "_mpki", "1000 * " misses " / instructions", "per 1000 insn", \
			what " per thousand instructions", .record = misses          \
	}

/* task-clock is in milliseconds. */
static const struct metric generic_metrics[] = {
	{ "ipc", "instructions / cycles", "insn per cycle", "instructions per cycle" },
	{ "cpi", "cycles / instructions", "cycles per insn", "cycles per instruction" },
	{ "frequency", "cycles / task-clock / 1000000", "GHz", "clock rate while on a CPU" },
	{ "cpus_utilized", "task-clock / 1000 / #elapsed", "CPUs", "CPU time over elapsed time" },

	MISS_RATIO("branch", "branch-misses", "branches", "branches that were mispredicted"),
	MISS_RATIO("cache", "cache-misses", "cache-references",
		   "cache references that missed; the level depends on the CPU"),
	MISS_RATIO("l1d", "L1-dcache-load-misses", "L1-dcache-loads",
		   "loads that missed the L1 data cache"),
	MISS_RATIO("l1i", "L1-icache-load-misses", "L1-icache-loads",
		   "fetches that missed the L1 instruction cache"),
	MISS_RATIO("llc", "LLC-load-misses", "LLC-loads",
		   "loads from the last-level cache that missed it"),
	MISS_RATIO("dtlb", "dTLB-load-misses", "dTLB-loads", "loads that missed the data TLB"),
	MISS_RATIO("itlb", "iTLB-load-misses", "iTLB-loads",
		   "instruction TLB misses over iTLB-loads, which on x86 are second-level hits"),

	MPKI("branch", "branch-misses", "mispredicted branches"),
	MPKI("cache", "cache-misses", "cache misses"),
	MPKI("l1d", "L1-dcache-load-misses", "L1 data cache load misses"),
	MPKI("l1i", "L1-icache-load-misses", "L1 instruction cache misses"),
	MPKI("llc", "LLC-load-misses", "last-level cache load misses"),
	MPKI("dtlb", "dTLB-load-misses", "data TLB load misses"),
	MPKI("itlb", "iTLB-load-misses", "instruction TLB misses"),

	{ "faults_per_second", "page-faults / #elapsed", "/sec", "page faults per elapsed second",
	  .record = "page-faults" },
	{ "switches_per_second", "context-switches / #elapsed", "/sec",
	  "context switches per elapsed second", .record = "context-switches" },
	{ "migrations_per_second", "cpu-migrations / #elapsed", "/sec",
	  "moves to another CPU per elapsed second", .record = "cpu-migrations" },
	{ 0 },
};

const struct metric_set generic_set = {
	.title = "any CPU",
	.metrics = generic_metrics,
};
