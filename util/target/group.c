#include "target/group.h"

size_t group_size(const struct event_list *list, size_t leader)
{
	size_t end = leader + 1;

	while (end < list->events.len && list->events.at[end].leader == leader)
		end++;
	return end - leader;
}

/* Members must open where their leader does, so any PMU that is tied to CPUs decides for all. */
static const struct pmu *deciding_pmu(const struct group_request *request)
{
	for (size_t i = 0; i < request->count; i++) {
		const struct pmu *pmu = request->events[i].pmu;

		if (pmu && pmu->cpus.len)
			return pmu;
	}
	return NULL;
}

/* Returns false if a member would open, were it not for the group. */
static bool open_together(struct counter *counters, const struct group_request *request,
			  struct target *target, struct machine *machine)
{
	SCOPED(places) places = { 0 };
	const struct counter *leader = NULL;
	bool fits = true;

	target_places(target, deciding_pmu(request), request->per_cpu, &places);
	for (size_t i = 0; i < request->count; i++) {
		struct counter_request one = {
			.event = &request->events[i],
			.attr = request->attrs[i],
			.places = &places,
			.leader = leader,
			.counters_to_follow = request->counters_to_follow + request->count - i - 1,
		};

		one.attr.pinned &= !leader;
		target_prepare_attr(target, &places, !leader, &one.attr);
		if (counter_open(&counters[i], &one, machine) && !leader)
			leader = &counters[i];
		fits &= !counters[i].opens_alone;
	}
	return fits;
}

void group_open(struct counter *counters, const struct group_request *request,
		struct target *target, struct machine *machine, struct notes *notes)
{
	bool weak = false;

	for (size_t i = 0; i < request->count; i++)
		weak |= request->events[i].weak_group;
	if (open_together(counters, request, target, machine) || !weak)
		return;

	notes_add(notes,
		  "the group of %s does not fit the counters, so its events are measured apart",
		  request->events[0].name);
	for (size_t i = 0; i < request->count; i++)
		counter_release(&counters[i]);
	for (size_t i = 0; i < request->count; i++) {
		struct group_request alone = *request;

		alone.events += i;
		alone.attrs += i;
		alone.count = 1;
		alone.counters_to_follow += request->count - i - 1;
		open_together(&counters[i], &alone, target, machine);
	}
}
