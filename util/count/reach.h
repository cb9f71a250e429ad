/* Whose work a count holds, where that is more or less than the target's. For the main thread. */
#pragma once

#include "target/counter.h"

struct reach {
	char label[48]; /* "whole system", "whole node", "cpu_core only", or "" */
	bool on_some_cpus; /* it follows tasks, but only while they run on its own PMU's CPUs */
};

/* Returns one for each event and its counter, for free(), and explains each label in a note. */
struct reach *reaches_find(const struct event_list *list, const struct counter *counters,
			   struct machine *machine, struct notes *notes);
