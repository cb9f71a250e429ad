/*
 * Packs the inputs into groups, and puts those into the event list. A ratio is exact only if its
 * events run at the same time, so each unit lies whole in one group. The groups are weak: what is
 * known here of the counters may be wrong. schedule.c does a built-in set's own events.
 */
#include "base/str.h"
#include "pmu/event/slots.h"
#include "pmu/metric/plan_private.h"

#define NO_GROUP UINT32_MAX

/* The inputs of one unit in one domain. */
struct need {
	struct ids inputs, leaves;
	const void *domain;
	const char *scope; /* needs share a group only if this is equal */
	uint32_t group;
};

struct group {
	struct ids leaves;
	struct ids names; /* of `leaves`, once they are in the event list */
	const void *domain;
	const char *scope;
};

struct grouping {
	struct planner *planner;
	VECTOR(struct need) needs;
	VECTOR(struct group) groups;
	bool asks_kernel; /* fewer counters are free than the tables say */
	size_t typed_names; /* those that were in the list before */
	struct hashmap is_claimed; /* by such a name: a group has taken it in */
};

static void release_groups(struct grouping *grouping)
{
	vector_for_each(struct group, group, &grouping->groups) {
		ids_release(&group->leaves);
		ids_release(&group->names);
	}
	vector_release(&grouping->groups);
}

static void grouping_release(struct grouping *grouping)
{
	vector_for_each(struct need, need, &grouping->needs) {
		ids_release(&need->inputs);
		ids_release(&need->leaves);
	}
	vector_release(&grouping->needs);
	release_groups(grouping);
	hashmap_release(&grouping->is_claimed);
}

static const uint32_t *ids_find(const struct ids *ids, uint32_t wanted)
{
	vector_for_each(const uint32_t, id, ids)
		if (*id == wanted)
			return id;
	return NULL;
}

static const struct event *first_event(const struct event_list *list, size_t name)
{
	return &list->events.at[list->names.at[name].first];
}

/* Whether the user grouped the event, or made it pinned or exclusive. */
static bool is_user_scheduled(const struct event_list *list, size_t name)
{
	size_t index = list->names.at[name].first;
	const struct event *event = &list->events.at[index];

	for (size_t i = index + 1; i < list->events.len; i++)
		if (list->events.at[i].leader == index)
			return true;
	return event->leader != index || event->attr.pinned || event->attr.exclusive;
}

/* The leaf's name among the first `count` of the list, in the group of `member` if that is set. */
static bool find_name(const struct planner *planner, uint32_t leaf, size_t count,
		      const struct event *member, size_t *name)
{
	for (*name = 0; *name < count; ++*name)
		if (leaf_is_name(&planner->leaves.at[leaf], planner->events, *name) &&
		    (!member || first_event(planner->events, *name)->leader == member->leader))
			return true;
	return false;
}

/* Uses a group that the user typed, if it has all the events. It is never changed. */
static bool use_typed_group(const struct grouping *grouping, const struct need *need)
{
	struct planner *planner = grouping->planner;

	for (size_t typed = 0; typed < grouping->typed_names; typed++) {
		size_t found = 0;

		while (found < need->inputs.len &&
		       find_name(planner, need->leaves.at[found], grouping->typed_names,
				 first_event(planner->events, typed),
				 &planner->plan->inputs.at[need->inputs.at[found]].name))
			found++;
		if (found == need->inputs.len)
			return true;
	}
	return false;
}

static void find_needs(struct grouping *grouping)
{
	const struct planner *planner = grouping->planner;
	const struct metric_plan *plan = planner->plan;
	size_t first_of_unit = 0;

	for (uint32_t i = 0; i < plan->inputs.len; i++) {
		const struct metric_input *input = &plan->inputs.at[i];
		const struct metric_leaf *leaf = &planner->leaves.at[input->leaf];
		const char *parent = plan->chosen.at[input->owner].metric->parent;

		if (i && input->unit != input[-1].unit)
			first_of_unit = grouping->needs.len;
		if (!leaf->domain)
			continue;

		size_t index = first_of_unit;

		while (index < grouping->needs.len &&
		       grouping->needs.at[index].domain != leaf->domain)
			index++;
		if (index == grouping->needs.len)
			vector_push(&grouping->needs,
				    (struct need){ .domain = leaf->domain,
						   .scope = planner->request->drills && parent ?
								    parent :
								    "" });
		vector_push(&grouping->needs.at[index].inputs, i);
		vector_push(&grouping->needs.at[index].leaves, input->leaf);
	}
}

bool planner_can_run(const struct planner *planner, const struct event *events, size_t count)
{
	struct host *host = planner->host;
	OWNED_MEMORY struct event *part = xcalloc(count, sizeof(*part));

	if (!planner->request->can_run)
		return true;
	vector_for_each(const struct pmu, pmu, host_pmus(host)) {
		size_t size = 0;

		for (size_t i = 0; pmu->is_core && i < count; i++)
			if (events[i].pmu == pmu || !events[i].pmu)
				part[size++] = events[i];
		if (size > 1 && !planner->request->can_run(part, size, host))
			return false;
	}
	return true;
}

/* The event among the leaves that is `slots`, or else one that needs it as a leader, or NULL. */
static const struct event *find_slots(const struct planner *planner, const struct ids *leaves)
{
	const struct event *member = NULL;

	vector_for_each(const uint32_t, leaf, leaves) {
		vector_for_each(const struct event, event,
				&planner->leaves.at[*leaf].parsed.events) {
			if (event_is_slots(event, planner->host))
				return event;
			if (event_needs_slots(event, planner->host))
				member = event;
		}
	}
	return member;
}

static bool kernel_runs(const struct planner *planner, const struct ids *leaves)
{
	const struct event *slots = find_slots(planner, leaves);
	SCOPED(event_list) tried = { 0 };

	if (slots)
		vector_push(&tried.events, event_slots_for(slots));
	vector_for_each(const uint32_t, leaf, leaves)
		vector_for_each(const struct event, event, &planner->leaves.at[*leaf].parsed.events)
			if (!event_is_slots(event, planner->host))
				vector_push(&tried.events, *event);
	return planner_can_run(planner, tried.events.at, tried.events.len);
}

/* Adds the leaves that the group lacks, and returns how many. */
static size_t add_missing(struct group *group, const struct need *need)
{
	size_t before = group->leaves.len;

	vector_for_each(const uint32_t, leaf, &need->leaves)
		if (!ids_find(&group->leaves, *leaf))
			vector_push(&group->leaves, *leaf);
	return group->leaves.len - before;
}

/* Puts the need into the group that has to grow least for it, or into a new one. */
static void place(struct grouping *grouping, struct need *need)
{
	size_t least = SIZE_MAX;

	need->group = grouping->groups.len;
	vector_for_each(struct group, group, &grouping->groups) {
		if (group->domain != need->domain)
			continue;

		size_t added = add_missing(group, need);
		/* The groups of level 1 always run, so any level may read them. */
		bool is_open = str_equal(group->scope, need->scope) || (!added && !*group->scope);

		if (is_open && added < least &&
		    (!added || (leaves_fit(grouping->planner, &group->leaves) &&
				(!grouping->asks_kernel ||
				 kernel_runs(grouping->planner, &group->leaves))))) {
			least = added;
			need->group = group - grouping->groups.at;
		}
		group->leaves.len -= added;
	}
	if (need->group == grouping->groups.len)
		vector_push(&grouping->groups,
			    (struct group){ .domain = need->domain, .scope = need->scope });
	add_missing(&grouping->groups.at[need->group], need);
}

/* The largest needs go first, and the small ones fill the gaps. Returns whether all groups run. */
static bool pack(struct grouping *grouping)
{
	size_t largest = 0;

	release_groups(grouping);
	vector_for_each(const struct need, need, &grouping->needs)
		largest = MAX(largest, need->leaves.len);
	for (size_t size = largest; size; size--)
		vector_for_each(struct need, need, &grouping->needs)
			if (need->leaves.len == size && need->group != NO_GROUP)
				place(grouping, need);
	vector_for_each(const struct group, group, &grouping->groups)
		if (!grouping->asks_kernel && !kernel_runs(grouping->planner, &group->leaves))
			return false;
	return true;
}

/* Takes an event of -e into a group, rather than counting it twice. */
static bool claim_typed(struct grouping *grouping, uint32_t leaf, size_t *name)
{
	const struct event_list *list = grouping->planner->events;

	for (*name = 0; *name < grouping->typed_names; ++*name) {
		if (leaf_is_name(&grouping->planner->leaves.at[leaf], list, *name) &&
		    !is_user_scheduled(list, *name) &&
		    hashmap_get(&grouping->is_claimed, *name) == HASHMAP_ABSENT) {
			hashmap_put(&grouping->is_claimed, *name, 0);
			return true;
		}
	}
	return false;
}

/* Each PMU has a leader of its own, which is the group's first event on it. */
static void set_leaders(struct event_list *list, const struct ids *names, bool is_hybrid)
{
	vector_for_each(const uint32_t, name, names) {
		name_events_for_each(i, &list->names.at[*name]) {
			struct event *event = &list->events.at[i];

			vector_for_each(const uint32_t, other, names)
				name_events_for_each(k, &list->names.at[*other])
					if (list->events.at[k].pmu == event->pmu ||
					    (!is_hybrid && event_is_hardware(event)))
						event->leader = MIN(event->leader, k);
			event->weak_group = names->len > 1;
		}
	}
}

static bool add_group(struct grouping *grouping, struct group *group)
{
	struct planner *planner = grouping->planner;
	struct event_list *list = planner->events;
	const struct event *slots = find_slots(planner, &group->leaves);
	size_t slots_name = list->names.len;
	SCOPED(ids) members = { 0 };

	if (slots) {
		struct event leader = event_slots_for(slots);

		if (host_is_hybrid(planner->host))
			leader.name = arena_printf(&list->arena, "%s/%s/", slots->pmu->name,
						   leader.name);
		event_list_add(list, leader);
		vector_push(&members, slots_name);
	}
	vector_for_each(const uint32_t, index, &group->leaves) {
		const struct metric_leaf *leaf = &planner->leaves.at[*index];
		size_t name = slots_name;

		if (leaf->parsed.events.at != slots || !event_is_slots(slots, planner->host)) {
			if (slots || !claim_typed(grouping, *index, &name)) {
				name = list->names.len;
				if (!leaf_append(planner, leaf, list, planner->err))
					return false;
			}
			vector_push(&members, name);
		}
		vector_push(&group->names, name);
	}
	set_leaders(list, &members, host_is_hybrid(planner->host));
	return true;
}

/* An event that needs no counter is counted once, in no group. */
static bool add_free_input(struct planner *planner, struct metric_input *input)
{
	if (find_name(planner, input->leaf, planner->events->names.len, NULL, &input->name))
		return true;
	return leaf_append(planner, &planner->leaves.at[input->leaf], planner->events,
			   planner->err);
}

/* Adds the events in the order in which the formulas name them. */
static bool add_inputs(struct grouping *grouping)
{
	struct planner *planner = grouping->planner;
	SCOPED(hashmap) group_by_input = { 0 };

	vector_for_each(const struct need, need, &grouping->needs)
		vector_for_each(const uint32_t, input, &need->inputs)
			if (need->group != NO_GROUP)
				hashmap_put(&group_by_input, *input, need->group);
	for (size_t i = 0; i < planner->plan->inputs.len; i++) {
		struct metric_input *input = &planner->plan->inputs.at[i];
		uint32_t index = hashmap_get(&group_by_input, i);
		bool is_free = planner->request->is_survey ||
			       !planner->leaves.at[input->leaf].domain;

		if (!input->event && is_free && !add_free_input(planner, input))
			return false;
		if (index == HASHMAP_ABSENT)
			continue;

		struct group *group = &grouping->groups.at[index];

		if (!group->names.len && !add_group(grouping, group))
			return false;
		input->name =
			group->names.at[ids_find(&group->leaves, input->leaf) - group->leaves.at];
	}
	return true;
}

bool planner_add_events(struct planner *planner)
{
	struct event_list *list = planner->events;
	SCOPED(grouping) grouping = { planner, .typed_names = list->names.len };

	if (!planner->request->is_survey)
		find_needs(&grouping);
	vector_for_each(struct need, need, &grouping.needs)
		if (use_typed_group(&grouping, need))
			need->group = NO_GROUP;
	/* The NMI watchdog, another profiler or a hypervisor may keep counters for itself. */
	while (!pack(&grouping))
		grouping.asks_kernel = true;
	if (!add_inputs(&grouping))
		return false;
	vector_for_each(const struct pmu_metric_set, pmu_set, &planner->metrics.sets)
		if (!planner_schedule_set(planner, *pmu_set))
			return false;
	vector_for_each(struct metric_input, input, &planner->plan->inputs)
		input->scale = list->names.at[input->name].scale;
	return true;
}
