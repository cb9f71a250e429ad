/*
 * Divides system-wide counts by CPU, core, socket or node. It starts as { 0 }, undivided. One
 * thread.
 */
#pragma once

#include "base/hashmap.h"
#include "cmd/stat/counts.h"

struct cpu_division {
	enum scope_kind kind;
	VECTOR(struct cpu_group) groups; /* in the order of their numbers */
	struct map group_by_cpu;
};

void cpu_division_init(struct cpu_division *division, enum scope_kind kind,
		       const struct cpuset *cpus, struct machine *machine);
void cpu_division_release(struct cpu_division *division);
/* Adds a scope for each group to counts that hold only their total. */
void cpu_division_add_scopes(const struct cpu_division *division, struct counts *counts);
/* Reads each descriptor once, into event `index` of its CPU's scope and of the total. */
bool cpu_division_read(const struct cpu_division *division, const struct counter *counter,
		       struct counts *counts, size_t index, struct error *err);
/* Call after reading: an event that is missing from the total is missing from every scope. */
void cpu_division_settle(const struct cpu_division *division, struct counts *counts);
