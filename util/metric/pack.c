/* Packs the events of a set into as few groups as its counters allow. */
#include "base/str.h"
#include "metric/planner.h"

#define COUNTER_BITS 32

/* Some of a set's events. */
VECTOR_TYPE(members, const struct metric_event *);

/* The groups of one set on one PMU. */
struct packing {
	struct planner *planner;
	struct applied_set from;
	struct members common; /* in every group */
	VECTOR(struct members) groups; /* each starts with the common ones */
};

static void members_release(struct members *members)
{
	vector_release(members);
}

static void packing_release(struct packing *packing)
{
	vector_for_each(struct members, group, &packing->groups)
		members_release(group);
	vector_release(&packing->groups);
	members_release(&packing->common);
}

static bool members_have(const struct members *members, const struct metric_event *event)
{
	for (size_t i = 0; i < members->len; i++)
		if (members->at[i] == event)
			return true;
	return false;
}

static void members_append(struct members *members, const struct members *more)
{
	for (size_t i = 0; i < more->len; i++)
		vector_push(members, more->at[i]);
}

struct seating {
	uint32_t general;
	uint32_t tried;
	const struct metric_event *holders[COUNTER_BITS];
};

/* Finds the event a counter, moving those that can use another. */
static bool seat(struct seating *seating, const struct metric_event *event)
{
	uint32_t usable = event->counters ? event->counters : seating->general;

	for (unsigned i = 0; i < COUNTER_BITS; i++) {
		if (!(usable & ~seating->tried & 1U << i))
			continue;
		seating->tried |= 1U << i;
		if (!seating->holders[i] || seat(seating, seating->holders[i])) {
			seating->holders[i] = event;
			return true;
		}
	}
	return false;
}

static bool fits(const struct metric_set *set, const struct members *group)
{
	struct seating seating = { .general = GENERAL(set->general_counters) - 1 };

	for (size_t i = 0; set->general_counters && i < group->len; i++) {
		seating.tried = 0;
		if (!group->at[i]->is_free && !seat(&seating, group->at[i]))
			return false;
	}
	return true;
}

static bool try_group(const struct packing *packing, struct members *group,
		      const struct members *events)
{
	members_append(group, events);
	if (fits(packing->from.set, group))
		return true;
	group->len -= events->len;
	return false;
}

static bool try_open_groups(struct packing *packing, const struct members *events)
{
	vector_for_each(struct members, group, &packing->groups)
		if (try_group(packing, group, events))
			return true;
	return false;
}

static struct members *add_group(struct packing *packing)
{
	struct members *group = vector_add(&packing->groups);

	members_append(group, &packing->common);
	return group;
}

static bool try_new_group(struct packing *packing, const struct members *events)
{
	if (try_group(packing, add_group(packing), events))
		return true;
	members_release(&packing->groups.at[--packing->groups.len]);
	return false;
}

static bool is_packed(const struct packing *packing, const struct metric_event *event)
{
	vector_for_each(const struct members, group, &packing->groups)
		if (members_have(group, event))
			return true;
	return false;
}

static bool is_of(const struct packing *packing, const struct metric_input *input)
{
	return input->from.set == packing->from.set && input->from.pmu == packing->from.pmu;
}

/* With a clock, events in different groups can be compared, and fewer groups matter more. */
static void pack_metric(struct packing *packing, size_t owner)
{
	SCOPED(members) waiting = { 0 };

	vector_for_each(const struct metric_input, input, &packing->planner->plan->inputs) {
		if (input->owner != owner || !is_of(packing, input) ||
		    is_packed(packing, input->event))
			continue;
		if (input->event->is_free)
			vector_push(&packing->groups.at[0], input->event);
		else
			vector_push(&waiting, input->event);
	}
	if (try_open_groups(packing, &waiting) ||
	    (!packing->from.set->clock && try_new_group(packing, &waiting)))
		return;
	for (size_t i = 0; i < waiting.len; i++) {
		struct members one = { &waiting.at[i], 1 };

		if (!try_open_groups(packing, &one))
			members_append(add_group(packing), &one);
	}
}

/* The upper levels go first, so that they come out of the fewest groups. */
static void pack(struct packing *packing)
{
	const struct metric_plan *plan = packing->planner->plan;
	const struct metric_set *set = packing->from.set;

	for (const char *const *name = set->in_every_group; name && *name; name++)
		vector_push(&packing->common, metric_set_event(set, *name));
	add_group(packing);
	for (unsigned level = 1; level <= MAX(metric_set_depth(set), 1); level++)
		for (size_t i = 0; i < plan->chosen.len; i++)
			if (plan->chosen.at[i].metric->level == level)
				pack_metric(packing, i);
	for (size_t i = 0; i < plan->chosen.len; i++)
		pack_metric(packing, i);
}

bool metric_event_append(struct event_list *list, const struct metric_event *event,
			 const struct pmu *pmu, struct planner *planner)
{
	const char *text = event->name;

	if (machine_is_hybrid(planner->machine))
		text = arena_printf(&list->arena, "%s/%s/", pmu->name, event->name);
	if (event->alias) {
		const char *spec = arena_printf(&list->arena, "%s/%s/", pmu->name, event->alias);

		if (!event_list_parse(list, planner->machine, spec, planner->err))
			return false;
		vector_last(&list->names)->text = vector_last(&list->events)->name = text;
		return true;
	}
	vector_push(&list->names, (struct event_name){ text, text, .first = list->events.len,
						       .count = 1, .unit = "", .scale = 1 });
	vector_push(&list->events,
		    (struct event){ text, pmu,
				    .attr = { .type = pmu->type, .config = event->config },
				    .leader = list->events.len, .sign = 1 });
	return true;
}

/* `name` is that of the group's first event, and `first_name` that of the first group's. */
static void link_inputs(const struct packing *packing, const struct members *group, size_t name,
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

bool planner_place_set(struct planner *planner, struct applied_set from)
{
	SCOPED(packing) packing = { planner, from };
	struct event_list *list = planner->events;
	size_t first_name = list->names.len;
	bool is_used = false;

	vector_for_each(const struct metric_input, input, &planner->plan->inputs)
		is_used |= is_of(&packing, input);
	if (!is_used)
		return true;
	pack(&packing);
	vector_for_each(const struct members, group, &packing.groups) {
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
