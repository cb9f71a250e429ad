/*
 * Opens events on a target, group by group. An event outside any group is a group of one. The
 * caller owns the counters. For the main thread.
 */
#pragma once

#include "pmu/counter/counter.h"

struct groups_request {
	const struct event *events; /* each `leader` is an index into these */
	const struct perf_event_attr *attrs; /* each event's, plus how to count or sample */
	size_t count;
	size_t counters_to_follow; /* only to say how many descriptors are needed */
	bool per_cpu; /* as a ring needs */
	struct target *target;
	struct host *host;
};

/*
 * Fills one counter for each event, open or not. The first of a group that opens leads the rest.
 * A weak group that does not open, or would never run, is split into the largest groups that do,
 * with a note. Any other group that would never run is left COUNTER_STARVED.
 */
void groups_open(struct counter *counters, const struct groups_request *request,
		 struct notes *notes);
