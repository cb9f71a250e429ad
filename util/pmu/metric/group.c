/*
 * Puts the inputs' events into the event list. A ratio is exact only if its events run at the same
 * time, so they share a group where they fit. The groups are weak: what is known here of the
 * counters may be wrong, and the NMI watchdog may hold one.
 */
#include "base/str.h"
#include "pmu/event/parse_events.h"
#include "pmu/event/slots.h"
#include "pmu/metric/plan_private.h"

/* The number of general counters assumed for a CPU with no table. */
#define USUAL_COUNTERS 4

/* Groups the inputs that are ordinary event names. schedule.c does a metric set's own events. */
struct grouping {
	struct planner *planner;
	size_t counters;
	/* For each name: ALONE, USER_GROUP, or the number of a metric's group. */
	struct ids groups;
	uint32_t last_group;
};

enum { ALONE, USER_GROUP };

static void grouping_release(struct grouping *grouping)
{
	ids_release(&grouping->groups);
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

static bool is_same_name(const struct event_list *list, size_t name, const struct event_list *other)
{
	if (list->names.at[name].count != other->events.len)
		return false;
	for (size_t i = 0; i < other->events.len; i++) {
		const struct event *a = first_event(list, name) + i, *b = &other->events.at[i];

		if (a->attr.type != b->attr.type || a->sign != b->sign || a->filter ||
		    a->levels_given != b->levels_given ||
		    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it has no padding */
		    memcmp(&a->attr, &b->attr, sizeof(a->attr)) != 0)
			return false;
	}
	return true;
}

/* The names in the list that count an input, by their text or under another spelling. */
static void find_names(const struct planner *planner, const char *text, struct ids *names)
{
	const struct event_list *list = planner->events;
	SCOPED(event_list) wanted = { 0 };
	struct error ignored;
	bool resolves = event_list_parse(&wanted, planner->host, text, &ignored);

	for (size_t i = 0; i < list->names.len; i++)
		if (str_equal(list->names.at[i].text, text) ||
		    (resolves && is_same_name(list, i, &wanted)))
			vector_push(names, i);
}

static bool add_name(struct grouping *grouping, struct metric_input *input, const char *spec)
{
	struct planner *planner = grouping->planner;
	struct event_list *list = planner->events;

	input->name = list->names.len;
	vector_push(&grouping->groups, ALONE);
	return event_list_parse(list, planner->host, arena_strdup(&list->arena, spec),
				planner->err);
}

/* One metric's input, and the names in the list that could serve it. */
struct need {
	struct metric_input *input;
	struct ids names;
};

VECTOR_TYPE(needs, struct need);

static void needs_release(struct needs *needs)
{
	vector_for_each(struct need, need, needs)
		ids_release(&need->names);
	vector_release(needs);
}

static const uint32_t *name_in(const struct grouping *grouping, const struct need *need,
			       uint32_t group)
{
	vector_for_each(const uint32_t, name, &need->names)
		/* NOLINTNEXTLINE(*NullDereference): there is a group for each name */
		if (grouping->groups.at[*name] == group)
			return name;
	return NULL;
}

/* Uses a group that the user typed, if it has all the metric's events. It is never changed. */
static bool use_user_group(const struct grouping *grouping, const struct needs *needs)
{
	const struct event_list *list = grouping->planner->events;
	size_t leader = 0;

	vector_for_each(const struct need, need, needs) {
		const uint32_t *name = name_in(grouping, need, USER_GROUP);

		if (!name || (need > needs->at && first_event(list, *name)->leader != leader))
			return false;
		leader = first_event(list, *name)->leader;
		need->input->name = *name;
	}
	return true;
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

/* Whether the group still runs with the events added. If not, opening would split it anywhere. */
static bool can_grow(const struct grouping *grouping, uint32_t group, const struct needs *needs)
{
	const struct event_list *list = grouping->planner->events;
	SCOPED(event_list) tried = { 0 };

	for (size_t name = 0; name < grouping->groups.len; name++) {
		bool is_member = grouping->groups.at[name] == group;

		vector_for_each(const struct need, need, needs)
			is_member |= need->input->name == name && !name_in(grouping, need, group);
		name_events_for_each(i, &list->names.at[name])
			if (is_member)
				vector_push(&tried.events, list->events.at[i]);
	}
	return planner_can_run(grouping->planner, tried.events.at, tried.events.len);
}

/* An earlier metric's group that has one of the events and room for the rest, or a new one. */
static uint32_t choose_group(struct grouping *grouping, const struct needs *needs)
{
	for (uint32_t group = USER_GROUP + 1; group <= grouping->last_group; group++) {
		size_t size = 0, missing = 0;

		vector_for_each(const struct need, need, needs)
			missing += !name_in(grouping, need, group);
		if (missing == needs->len)
			continue;
		vector_for_each(const uint32_t, other, &grouping->groups)
			size += *other == group;
		if (!missing ||
		    (size + missing <= grouping->counters && can_grow(grouping, group, needs)))
			return group;
	}
	return ++grouping->last_group;
}

static bool add_to_one_group(struct grouping *grouping, const struct needs *needs)
{
	const struct event_list *list = grouping->planner->events;
	uint32_t group = choose_group(grouping, needs);

	vector_for_each(const struct need, need, needs) {
		const uint32_t *name = name_in(grouping, need, group);

		name = name ? name : name_in(grouping, need, ALONE);
		if (name)
			need->input->name = *name;
		else if (!add_name(grouping, need->input, list->names.at[need->names.at[0]].spec))
			return false;
		/* NOLINTNEXTLINE(*NullDereference): there is a group for each name */
		grouping->groups.at[need->input->name] = group;
	}
	return true;
}

static bool is_in_slots_group(const struct event_list *list, size_t name, struct host *host)
{
	name_events_for_each(i, &list->names.at[name])
		if (event_needs_slots(&list->events.at[i], host) ||
		    event_is_slots(&list->events.at[i], host))
			return true;
	return false;
}

/* Adds the topdown-* inputs and their `slots`. It reorders names, so it must run first. */
static bool add_slots_group(struct planner *planner)
{
	vector_for_each(const struct metric_input, input, &planner->plan->inputs) {
		SCOPED(event_list) wanted = { 0 };
		SCOPED(ids) names = { 0 };
		struct error ignored;

		if (input->event ||
		    !event_list_parse(&wanted, planner->host, input->text, &ignored) ||
		    !is_in_slots_group(&wanted, 0, planner->host))
			continue;
		find_names(planner, input->text, &names);
		if (!names.len &&
		    !event_list_parse(planner->events, planner->host,
				      arena_strdup(&planner->events->arena, input->text),
				      planner->err))
			return false;
	}
	event_list_lead_with_slots(planner->events, 0, planner->host);
	return true;
}

/* Adds and groups one metric's events. Only core PMU events are multiplexed and need a group. */
static bool group_metric(struct grouping *grouping, size_t owner)
{
	struct planner *planner = grouping->planner;
	SCOPED(needs) needs = { 0 };

	vector_for_each(struct metric_input, input, &planner->plan->inputs) {
		if (input->owner != owner || input->event)
			continue;

		struct need *need = vector_add(&needs);

		need->input = input;
		find_names(planner, input->text, &need->names);
		if (!need->names.len) {
			if (!add_name(grouping, input, input->text))
				return false;
			vector_push(&need->names, input->name);
		}
		input->name = need->names.at[0];
		if (!event_is_hardware(first_event(planner->events, input->name)) ||
		    is_in_slots_group(planner->events, input->name, planner->host))
			ids_release(&needs.at[--needs.len].names);
	}
	return needs.len < 2 || use_user_group(grouping, &needs) ||
	       add_to_one_group(grouping, &needs);
}

/* A hybrid CPU needs a leader on each of its PMUs. */
static void form_group(const struct grouping *grouping, uint32_t group)
{
	struct event_list *list = grouping->planner->events;
	bool is_hybrid = host_is_hybrid(grouping->planner->host);
	SCOPED(ids) members = { 0 };

	for (size_t name = 0; name < grouping->groups.len; name++)
		for (size_t i = 0;
		     grouping->groups.at[name] == group && i < list->names.at[name].count; i++)
			vector_push(&members, list->names.at[name].first + i);
	vector_for_each(const uint32_t, member, &members) {
		struct event *event = &list->events.at[*member];
		const uint32_t *leader = members.at;

		while (is_hybrid && list->events.at[*leader].pmu != event->pmu)
			leader++;
		event->leader = *leader;
		event->weak_group = true;
	}
}

bool planner_add_events(struct planner *planner)
{
	const struct cpu_model *model = host_model(planner->host);
	SCOPED(grouping) grouping = { planner, model ? model->general_counters : USUAL_COUNTERS,
				      .last_group = USER_GROUP };
	struct event_list *list = planner->events;

	if (!add_slots_group(planner))
		return false;
	for (size_t i = 0; i < list->names.len; i++)
		vector_push(&grouping.groups, is_user_scheduled(list, i) ? USER_GROUP : ALONE);
	for (size_t i = 0; i < planner->plan->chosen.len; i++)
		if (!group_metric(&grouping, i))
			return false;
	for (uint32_t group = USER_GROUP + 1; group <= grouping.last_group; group++)
		form_group(&grouping, group);
	vector_for_each(const struct pmu_metric_set, pmu_set, &planner->sets)
		if (!planner_schedule_set(planner, *pmu_set))
			return false;
	vector_for_each(struct metric_input, input, &planner->plan->inputs)
		input->scale = list->names.at[input->name].scale;
	return true;
}
