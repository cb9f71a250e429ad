/* Aggregates system-wide counts by CPU, core, socket or node. { 0 } is AGGR_GLOBAL. One thread. */
#pragma once

#include "base/hashmap.h"
#include "cmd/stat/counts.h"

struct cpu_aggr {
	enum aggr_mode mode;
	VECTOR(struct cpu_group) groups; /* sorted by id */
	struct hashmap group_by_cpu;
};

void cpu_aggr_init(struct cpu_aggr *aggr, enum aggr_mode mode, const struct cpuset *cpus,
		   struct host *host);
void cpu_aggr_release(struct cpu_aggr *aggr);
/* Adds a row for each group of CPUs to counts that have only their total. */
void cpu_aggr_add_rows(const struct cpu_aggr *aggr, struct counts *counts);
/* Reads each fd of event `index` once, and adds it to its CPU's row and to the total. */
bool cpu_aggr_read(const struct cpu_aggr *aggr, const struct counter *counter,
		   struct counts *counts, size_t index, struct error *err);
/* Call after reading: an event that has no count in the total has none in any row. */
void cpu_aggr_mark_missing(const struct cpu_aggr *aggr, struct counts *counts);
