/* Packs the events of a set into as few groups as its counters allow. */
#include "base/str.h"
#include "pmu/event/parse_events.h"
#include "pmu/metric/plan_private.h"

VECTOR_TYPE(set_events, const struct metric_event *);

/* The groups of one set on one PMU. */
struct packing {
	struct planner *planner;
	struct pmu_metric_set from;
	bool asks_kernel; /* fewer counters are free than the set has */
	struct set_events common; /* in every group */
	VECTOR(struct set_events) groups; /* each starts with the common ones */
};

static void set_events_release(struct set_events *members)
{
	vector_release(members);
}

static void packing_release(struct packing *packing)
{
	vector_for_each(struct set_events, group, &packing->groups)
		set_events_release(group);
	vector_release(&packing->groups);
	set_events_release(&packing->common);
}

static bool set_events_have(const struct set_events *members, const struct metric_event *event)
{
	for (size_t i = 0; i < members->len; i++)
		if (members->at[i] == event)
			return true;
	return false;
}

static void set_events_append(struct set_events *members, const struct set_events *more)
{
	for (size_t i = 0; i < more->len; i++)
		vector_push(members, more->at[i]);
}

static bool kernel_runs(const struct packing *packing, const struct set_events *group)
{
	struct planner *planner = packing->planner;
	SCOPED(event_list) list = { 0 };

	for (size_t i = 0; i < group->len; i++)
		if (!metric_event_append(&list, group->at[i], packing->from.pmu, planner))
			return true;
	return planner_can_run(planner, list.events.at, list.events.len);
}

static bool fits(const struct packing *packing, const struct set_events *group)
{
	const struct metric_set *set = packing->from.set;
	uint32_t general = GENERAL(set->general_counters) - 1;
	SCOPED(ids) usable = { 0 };

	for (size_t i = 0; general && i < group->len; i++)
		if (!group->at[i]->is_free)
			vector_push(&usable,
				    group->at[i]->counters ? group->at[i]->counters : general);
	if (!counters_match(&usable))
		return false;
	return !packing->asks_kernel || kernel_runs(packing, group);
}

static bool try_group(const struct packing *packing, struct set_events *group,
		      const struct set_events *events)
{
	set_events_append(group, events);
	if (fits(packing, group))
		return true;
	group->len -= events->len;
	return false;
}

static bool try_open_groups(struct packing *packing, const struct set_events *events)
{
	vector_for_each(struct set_events, group, &packing->groups)
		if (try_group(packing, group, events))
			return true;
	return false;
}

static struct set_events *add_group(struct packing *packing)
{
	struct set_events *group = vector_add(&packing->groups);

	set_events_append(group, &packing->common);
	return group;
}

static bool try_new_group(struct packing *packing, const struct set_events *events)
{
	if (try_group(packing, add_group(packing), events))
		return true;
	set_events_release(&packing->groups.at[--packing->groups.len]);
	return false;
}

static bool is_packed(const struct packing *packing, const struct metric_event *event)
{
	vector_for_each(const struct set_events, group, &packing->groups)
		if (set_events_have(group, event))
			return true;
	return false;
}

static bool is_of(const struct packing *packing, const struct metric_input *input)
{
	return input->event && input->from.set == packing->from.set &&
	       input->from.pmu == packing->from.pmu;
}

static bool is_used(const struct packing *packing, const struct metric_event *event)
{
	vector_for_each(const struct metric_input, input, &packing->planner->plan->inputs)
		if (is_of(packing, input) && input->event == event)
			return true;
	return false;
}

static void pack_one(struct packing *packing, const struct metric_event *event)
{
	struct set_events one = { &event, 1 };

	if (!try_open_groups(packing, &one))
		set_events_append(add_group(packing), &one);
}

static void pack_metric(struct packing *packing, size_t owner)
{
	SCOPED(set_events) waiting = { 0 };

	vector_for_each(const struct metric_input, input, &packing->planner->plan->inputs)
		if (input->owner == owner && is_of(packing, input) &&
		    !set_events_have(&waiting, input->event) && !is_packed(packing, input->event))
			vector_push(&waiting, input->event);
	if (try_open_groups(packing, &waiting) || try_new_group(packing, &waiting))
		return;
	for (size_t i = 0; i < waiting.len; i++)
		pack_one(packing, waiting.at[i]);
}

/* Tries all events in one group, which needs no clock or other unused common event. */
static bool try_lone_group(struct packing *packing)
{
	const struct metric_set *set = packing->from.set;
	SCOPED(set_events) used = { 0 };

	for (size_t i = 0; i < packing->common.len; i++)
		if (is_used(packing, packing->common.at[i]))
			vector_push(&used, packing->common.at[i]);
	for (const struct metric_event *event = set->events; event->name; event++)
		if (is_used(packing, event) && !set_events_have(&used, event))
			vector_push(&used, event);
	if (!fits(packing, &used))
		return false;
	set_events_append(vector_add(&packing->groups), &used);
	return true;
}

static void pack(struct packing *packing)
{
	const struct metric_set *set = packing->from.set;
	/* The table's order keeps a metric's events together only if every counter is free. */
	bool is_in_order = set->clock && !packing->asks_kernel;

	for (const char *const *name = set->in_every_group; name && *name; name++)
		vector_push(&packing->common, metric_set_event(set, *name));
	if (set->clock && try_lone_group(packing))
		return;
	add_group(packing);
	for (const struct metric_event *event = set->events; event->name; event++)
		if ((is_in_order || event->is_free) && is_used(packing, event) &&
		    !is_packed(packing, event))
			pack_one(packing, event);
	for (size_t i = 0; i < packing->planner->plan->chosen.len; i++)
		pack_metric(packing, i);
}

/* The NMI watchdog, another profiler or a hypervisor may keep counters for itself. */
static void pack_for_free_counters(struct packing *packing)
{
	bool runs = true;

	pack(packing);
	vector_for_each(const struct set_events, group, &packing->groups)
		runs = runs && kernel_runs(packing, group);
	if (runs)
		return;
	packing_release(packing);
	packing->asks_kernel = true;
	pack(packing);
}

bool metric_event_append(struct event_list *list, const struct metric_event *event,
			 const struct pmu *pmu, struct planner *planner)
{
	const char *text = event->name;

	if (host_is_hybrid(planner->host))
		text = arena_printf(&list->arena, "%s/%s/", pmu->name, event->name);
	if (event->alias) {
		const char *spec = arena_printf(&list->arena, "%s/%s/", pmu->name, event->alias);

		if (!event_list_parse(list, planner->host, spec, planner->err))
			return false;
		vector_last(&list->names)->text = vector_last(&list->events)->name = text;
		return true;
	}
	event_list_add(list, (struct event){ text,
					     pmu,
					     { .type = pmu->type, .config = event->config },
					     .sign = 1 });
	return true;
}

/* `name` is that of the group's first event, and `first_name` that of the first group's. */
static void link_inputs(const struct packing *packing, const struct set_events *group, size_t name,
			size_t first_name)
{
	const char *clock = packing->from.set->clock;
	size_t clock_at = 0;

	for (size_t i = 0; clock && i < packing->common.len; i++)
		if (str_equal(packing->common.at[i]->name, clock))
			clock_at = i;
	for (size_t i = name == first_name ? 0 : packing->common.len; i < group->len; i++) {
		vector_for_each(struct metric_input, input, &packing->planner->plan->inputs) {
			if (!is_of(packing, input) || input->event != group->at[i])
				continue;
			input->name = name + i;
			input->clock_text = name == first_name ? NULL : clock;
			input->clock = name + clock_at;
			input->first_clock = first_name + clock_at;
		}
	}
}

bool planner_schedule_set(struct planner *planner, struct pmu_metric_set from)
{
	SCOPED(packing) packing = { planner, from };
	struct event_list *list = planner->events;
	size_t first_name = list->names.len;
	bool is_needed = false;

	vector_for_each(const struct metric_input, input, &planner->plan->inputs)
		is_needed |= is_of(&packing, input);
	if (!is_needed)
		return true;
	pack_for_free_counters(&packing);
	vector_for_each(const struct set_events, group, &packing.groups) {
		size_t leader = list->events.len;

		link_inputs(&packing, group, list->names.len, first_name);
		for (size_t i = 0; i < group->len; i++) {
			if (!metric_event_append(list, group->at[i], from.pmu, planner))
				return false;
			vector_last(&list->events)->leader = leader;
			vector_last(&list->events)->weak_group = true;
		}
	}
	return true;
}
