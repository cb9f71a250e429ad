/* Whose work a count holds, where that is more or less than the target's. For the main thread. */
#pragma once

#include "pmu/counter/counter.h"

struct pmu_scope {
	char label[96]; /* "whole system", "whole node", "cpu_core only", or "" */
};

/* Returns one for each event, for free(), and explains the labels. `cpus` are the target's. */
struct pmu_scope *pmu_scopes_find(const struct event_list *list, const struct counter *counters,
				  const struct cpuset *cpus, struct notes *notes);
