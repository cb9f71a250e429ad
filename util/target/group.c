#include "target/group.h"

/* Indexes into the request's events. A group that is split between PMUs has gaps. */
struct members {
	const uint32_t *at;
	size_t len;
};

/* Members must open where their leader does, so any PMU that is tied to CPUs decides for all. */
static const struct pmu *deciding_pmu(const struct groups_request *request, struct members members)
{
	for (size_t i = 0; i < members.len; i++) {
		const struct pmu *pmu = request->events[members.at[i]].pmu;

		if (pmu && pmu->cpus.len)
			return pmu;
	}
	return NULL;
}

/* Returns false if a member would open, were it not for the group. */
static bool open_together(struct counter *counters, const struct groups_request *request,
			  struct members members)
{
	SCOPED(places) places = { 0 };
	const struct counter *leader = NULL;
	bool fits = true;

	target_places(request->target, deciding_pmu(request, members), request->per_cpu, &places);
	for (size_t m = 0; m < members.len; m++) {
		size_t i = members.at[m];
		struct counter_request one = {
			.event = &request->events[i],
			.attr = request->attrs[i],
			.places = &places,
			.leader = leader,
			.counters_to_follow = request->counters_to_follow + request->count - i - 1,
		};

		one.attr.pinned &= !leader;
		target_prepare_attr(request->target, &places, !leader, &one.attr);
		if (counter_open(&counters[i], &one, request->machine) && !leader)
			leader = &counters[i];
		fits &= !counters[i].opens_alone;
	}
	return fits;
}

static void open_group(struct counter *counters, const struct groups_request *request,
		       size_t leader, struct notes *notes)
{
	SCOPED(ids) members = { 0 };
	bool weak = false;

	for (size_t i = leader; i < request->count; i++) {
		if (request->events[i].leader != leader)
			continue;
		vector_push(&members, i);
		weak |= request->events[i].weak_group;
	}
	if (open_together(counters, request, (struct members){ members.at, members.len }) || !weak)
		return;

	notes_add(notes,
		  "the group of %s does not fit the counters, so its events are measured apart",
		  request->events[leader].name);
	vector_for_each(const uint32_t, member, &members)
		counter_release(&counters[*member]);
	vector_for_each(const uint32_t, member, &members)
		open_together(counters, request, (struct members){ member, 1 });
}

void groups_open(struct counter *counters, const struct groups_request *request,
		 struct notes *notes)
{
	for (size_t i = 0; i < request->count; i++)
		if (request->events[i].leader == i)
			open_group(counters, request, i, notes);
}
