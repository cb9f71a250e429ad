/*
 * Tests whether a group would ever be scheduled. The kernel accepts a group that fits an empty PMU,
 * though the NMI watchdog or another pinned event may hold a counter. The probe runs the group for
 * a few microseconds on the calling thread. For the main thread.
 */
#pragma once

#include "pmu/counter/counter.h"

/* Indexes into the request's events. A group that is split between PMUs has gaps. */
struct group_members {
	const uint32_t *at;
	size_t len;
};

/* Both are false if the probe cannot tell. */
struct group_probe {
	bool fails_to_open; /* a member fails to open only because of the group */
	bool is_starved; /* the members that open never get their counters */
};

/* `pmu` limits the group to its CPUs, or is NULL. Fewer than two hardware events are not probed. */
struct group_probe group_probe(const struct groups_request *request, struct group_members members,
			       const struct pmu *pmu);

static inline bool group_probe_runs(struct group_probe probe)
{
	return !probe.fails_to_open && !probe.is_starved;
}
