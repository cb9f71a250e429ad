/* Whose work a count holds, where that is more or less than the target's. For the main thread. */
#pragma once

#include "pmu/counter/counter.h"

struct reach {
	char label[96]; /* "whole system", "whole node", "cpu_core only", or "" */
};

/* Returns one for each event, for free(), and explains the labels. `cpus` are the target's. */
struct reach *reaches_find(const struct event_list *list, const struct counter *counters,
			   const struct cpuset *cpus, struct notes *notes);
