/* The patterns by which a mapfile.csv names CPUs, as ranges. One thread. */
#pragma once

#include "arch/cpuid.h"

/* Once anything has been added, it ends in a zeroed element that `len` does not count. */
VECTOR_TYPE(cpu_ranges, struct cpu_range);

void cpu_ranges_add(struct cpu_ranges *ranges, struct cpu_range range);
/*
 * Adds the CPUs that a regular expression for perf's CPU id matches, other than those in `taken`,
 * which may be NULL. Fails if it is no such pattern. A MIDR stands for all its revisions.
 */
bool cpu_ranges_add_pattern(struct cpu_ranges *ranges, const char *pattern,
			    const struct cpu_range *taken, struct arena *arena);

static inline void cpu_ranges_release(struct cpu_ranges *ranges)
{
	vector_release(ranges);
}
