/*
 * Divides system-wide counts by CPU, core, socket or node. It starts as { 0 }, undivided. One
 * thread.
 */
#pragma once

#include "base/hashmap.h"
#include "cmd/stat/counts.h"

struct cpu_aggr {
	enum aggr_mode kind;
	VECTOR(struct cpu_group) groups; /* in the order of their numbers */
	struct hashmap group_by_cpu;
};

void cpu_aggr_init(struct cpu_aggr *division, enum aggr_mode kind, const struct cpuset *cpus,
		   struct host *host);
void cpu_aggr_release(struct cpu_aggr *division);
/* Adds a scope for each group to counts that hold only their total. */
void cpu_aggr_add_scopes(const struct cpu_aggr *division, struct counts *counts);
/* Reads each descriptor once, into event `index` of its CPU's scope and of the total. */
bool cpu_aggr_read(const struct cpu_aggr *division, const struct counter *counter,
		   struct counts *counts, size_t index, struct error *err);
/* Call after reading: an event that is missing from the total is missing from every scope. */
void cpu_aggr_mark_missing(const struct cpu_aggr *division, struct counts *counts);
