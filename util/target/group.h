/* Opens the groups of an event list on a target. An event outside any group is a group of one. */
#pragma once

#include "target/counter.h"

struct group_request {
	const struct event *events; /* the leader, then its members */
	const struct perf_event_attr *attrs; /* each event's, plus how to count or sample */
	size_t count;
	size_t counters_to_follow; /* only to say how many descriptors are needed */
	bool per_cpu; /* as a ring needs */
};

/* How many events, from `leader` on, make up its group. */
size_t group_size(const struct event_list *list, size_t leader);
/*
 * Fills one counter for each event, open or not. The first that opens leads the rest. A weak group
 * that does not fit is opened as separate events, with a note.
 */
void group_open(struct counter *counters, const struct group_request *request,
		struct target *target, struct machine *machine, struct notes *notes);
