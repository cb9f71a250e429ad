/* Labels counts that cover more or less than the target, as on uncore and hybrid PMUs. */
#pragma once

#include "pmu/counter/counter.h"

struct pmu_scope {
	char label[96]; /* "whole system", "whole node", "cpu_core only", or "" */
};

/* Returns a scope for each event, for free(), and adds notes. `cpus` are the target's. */
struct pmu_scope *pmu_scopes_find(const struct event_list *list, const struct counter *counters,
				  const struct cpuset *cpus, struct notes *notes);
