/* Regroups an event list so that Intel's `slots` leads every topdown-* event. */
#include "pmu/event/slots.h"

/* The kernel's pseudo-encodings for slots and topdown-*: event 0, with these unit masks. */
#define SLOTS_CONFIG 0x400
#define TOPDOWN_CONFIG 0x8000
#define TOPDOWN_CLASS_BITS 0x700

static bool is_on_pmu_with_slots(const struct event *event, struct host *host)
{
	vector_for_each(const struct pmu, pmu, host_pmus(host))
		if (pmu->is_core && pmu->type == event->attr.type)
			return pmu_alias_named(pmu, "slots") != NULL;
	return false;
}

bool event_is_slots(const struct event *event, struct host *host)
{
	return event->attr.config == SLOTS_CONFIG && is_on_pmu_with_slots(event, host);
}

bool event_needs_slots(const struct event *event, struct host *host)
{
	return (event->attr.config & ~(uint64_t)TOPDOWN_CLASS_BITS) == TOPDOWN_CONFIG &&
	       is_on_pmu_with_slots(event, host);
}

struct event event_slots_for(const struct event *member)
{
	struct event slots = { "slots", member->pmu, member->attr, .sign = 1,
			       .levels_given = member->levels_given };

	slots.attr.config = SLOTS_CONFIG;
	if (slots.attr.exclude_kernel != slots.attr.exclude_user)
		slots.name = slots.attr.exclude_kernel ? "slots:u" : "slots:k";
	return slots;
}

bool events_have_same_levels(const struct event *a, const struct event *b)
{
	return a->attr.exclude_user == b->attr.exclude_user &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel;
}

static bool is_alone(const struct event_list *list, size_t index)
{
	for (size_t i = 0; i < list->events.len; i++)
		if (i != index && list->events.at[i].leader == list->events.at[index].leader)
			return false;
	return true;
}

static size_t name_of(const struct event_list *list, size_t index)
{
	size_t name = 0;

	while (index >= list->names.at[name].first + list->names.at[name].count)
		name++;
	return name;
}

/* Moves name `from`, with its events, to the earlier index `to`. */
static void move_name(struct event_list *list, size_t from, size_t to)
{
	struct event_name name = list->names.at[from];
	size_t start = list->names.at[to].first, bytes = name.count * sizeof(struct event);
	struct event *events = list->events.at;
	OWNED_MEMORY struct event *moved = xcalloc(name.count, sizeof(*moved));

	memcpy(moved, &events[name.first], bytes);
	memmove(&events[start + name.count], &events[start],
		(name.first - start) * sizeof(*events));
	memcpy(&events[start], moved, bytes);
	vector_for_each(struct event, event, &list->events) {
		if (event->leader >= start && event->leader < name.first)
			event->leader += name.count;
		else if (event->leader >= name.first && event->leader < name.first + name.count)
			event->leader -= name.first - start;
	}
	for (size_t i = from; i > to; i--) {
		list->names.at[i] = list->names.at[i - 1];
		list->names.at[i].first += name.count;
	}
	name.first = start;
	list->names.at[to] = name;
}

/* The `slots` in the event's group, or else one that is alone, or else a new one at the end. */
static size_t find_slots(struct event_list *list, size_t start, size_t index, struct host *host)
{
	struct event member = list->events.at[index];
	size_t end = list->events.len, spare = end;

	for (size_t i = end; i-- > start;) {
		const struct event *event = &list->events.at[i];

		if (!event_is_slots(event, host) || list->names.at[name_of(list, i)].count > 1)
			continue;
		if (event->leader == member.leader)
			return i;
		if (is_alone(list, i) && events_have_same_levels(event, &member))
			spare = i;
	}
	if (spare < end)
		return spare;
	event_list_add(list, event_slots_for(&member));
	return end;
}

/* Makes a `slots` the leader of the event's group, and returns the index of its name. */
static size_t lead_group(struct event_list *list, size_t start, size_t index, struct host *host)
{
	size_t slots = find_slots(list, start, index, host);
	size_t old = list->events.at[index].leader;
	size_t from = name_of(list, slots), to = name_of(list, old);

	for (size_t i = old; i < list->events.len; i++)
		if (list->events.at[i].leader == old)
			event_list_set_leader(list, i, slots);
	if (from > to) {
		move_name(list, from, to);
		return to;
	}
	/* A group's names must be adjacent, so move the members up behind `slots`. */
	for (size_t name = to, next = from + 1; name < list->names.len; name++) {
		bool is_member = false;

		name_events_for_each(i, &list->names.at[name])
			is_member |= list->events.at[i].leader == slots;
		if (is_member)
			move_name(list, name, next++);
	}
	return from;
}

/* A group can hold each topdown-* event only once. */
static bool can_join(const struct event_list *list, size_t index, size_t leader)
{
	const struct event *event = &list->events.at[index];

	vector_for_each(const struct event, member, &list->events)
		if (member->leader == leader && member->attr.config == event->attr.config)
			return false;
	return is_alone(list, index) && events_have_same_levels(event, &list->events.at[leader]);
}

/* Adds ungrouped topdown-* events to this group; separate groups would be multiplexed. */
static void gather_ungrouped(struct event_list *list, size_t slots_name, struct host *host)
{
	size_t leader = list->names.at[slots_name].first, next = slots_name + 2;

	for (size_t i = list->names.at[next - 1].first; i < list->events.len; i++) {
		if (!event_needs_slots(&list->events.at[i], host) || !can_join(list, i, leader))
			continue;
		event_list_set_leader(list, i, leader);
		if (name_of(list, i) >= next)
			move_name(list, name_of(list, i), next++);
	}
}

void event_list_lead_with_slots(struct event_list *list, size_t first, struct host *host)
{
	size_t start = first < list->names.len ? list->names.at[first].first : list->events.len;

	for (size_t i = start; i < list->events.len; i++) {
		const struct event *event = &list->events.at[i];

		if (!event_needs_slots(event, host) ||
		    event_is_slots(&list->events.at[event->leader], host))
			continue;

		bool was_alone = is_alone(list, i);
		size_t slots_name = lead_group(list, start, i, host);

		if (was_alone)
			gather_ungrouped(list, slots_name, host);
	}
}
