/*
 * The kernel admits a group that would fit an empty PMU, though the NMI watchdog or another
 * pinned event may hold a counter for good. A rehearsal runs the group for a few microseconds on
 * the calling thread to find out. For the main thread.
 */
#pragma once

#include "pmu/counter/counter.h"

/* Indexes into the request's events. A group that is split between PMUs has gaps. */
struct group_members {
	const uint32_t *at;
	size_t len;
};

/* Neither is set where the rehearsal cannot tell. */
struct group_probe {
	bool fails_to_open; /* a member would open, were it not for the group */
	bool is_starved; /* the members that open never get their counters */
};

/* `pmu` is the one that ties the group to CPUs, or NULL. Tries only several hardware events. */
struct group_probe group_probe(const struct groups_request *request, struct group_members members,
			       const struct pmu *pmu);

static inline bool group_probe_runs(struct group_probe probe)
{
	return !probe.fails_to_open && !probe.is_starved;
}
