/* Opens a pinned copy of a group on the calling thread, to see whether it gets counters. */
#include "pmu/counter/group_probe.h"

#include "pmu/counter/open.h"
#include "pmu/host/affinity.h"
#include "pmu/host/perf_fd.h"

/* The value, both times, the id and the losses. */
#define LONGEST_READ_WORDS 5

static size_t count_hardware(const struct groups_request *request, struct group_members members)
{
	size_t count = 0;

	for (size_t i = 0; i < members.len; i++)
		count += event_is_hardware(&request->events[members.at[i]]);
	return count;
}

/*
 * A pinned group is scheduled before all multiplexed ones, so it fails only if the free counters
 * are too few. It is scheduled before the ioctl returns, and read() gives 0 bytes if that failed.
 */
static bool is_starved(int pinned_fd, const struct pmu *pmu)
{
	uint64_t words[LONGEST_READ_WORDS];
	SCOPED(affinity) affinity = { 0 };

	/* On a hybrid CPU, the group is scheduled only on the CPUs of its PMU. */
	if (pmu && pmu->is_core)
		affinity_move(&affinity, &pmu->cpus);
	return perf_fd_enable(pinned_fd) && perf_fd_read(pinned_fd, words, ARRAY_SIZE(words)) == 0;
}

struct group_probe group_probe(const struct groups_request *request, struct group_members members,
			       const struct pmu *pmu)
{
	struct group_probe probe = { 0 };

	if (count_hardware(request, members) < 2)
		return probe;

	struct open_target target = counter_probe_target(pmu);
	struct open_targets targets = { &target, 1, 1 };
	OWNED_MEMORY struct counter *counters = xcalloc(members.len, sizeof(*counters));
	const struct counter *leader = NULL;

	for (size_t i = 0; i < members.len; i++) {
		struct counter_request one = {
			.event = &request->events[members.at[i]],
			.attr = request->attrs[members.at[i]],
			.targets = &targets,
			.leader = leader,
		};

		one.attr.pinned = one.attr.disabled = !leader;
		if (counter_open(&counters[i], &one, request->host) && !leader)
			leader = &counters[i];
		probe.fails_to_open |= counters[i].opens_alone;
	}
	probe.is_starved = leader && is_starved(leader->fds.at[0].fd, pmu);
	for (size_t i = members.len; i-- > 0;)
		counter_release(&counters[i]);
	return probe;
}
