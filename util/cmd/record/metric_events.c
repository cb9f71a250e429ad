/* Finds the events of record -M, checks that they can be sampled, and chooses their leader. */
#include "cmd/record/metric_events.h"

#include "pmu/event/slots.h"
#include "pmu/metric/plan.h"
#include "profile/metrics.h"

static bool refuse(const char *why, struct error *err)
{
	error_set(err, 0, "cannot sample these metrics: %s", why);
	return error_hint(err, "'pmt stat -M' measures them for the whole run");
}

/* Periods are not scaled, so events that took turns on the counters would give wrong ratios. */
static bool check_events(const struct event_list *list, size_t first, struct host *host,
			 struct error *err)
{
	for (size_t i = first; i < list->events.len; i++) {
		const struct event *event = &list->events.at[i];

		if (event_needs_slots(event, host))
			return refuse("the kernel does not sample topdown-* events", err);
		if (pmu_is_uncore(event->pmu))
			return refuse("an uncore event belongs to no function", err);
		for (size_t k = first; k < i && !list->simulated; k++) {
			const struct event *other = &list->events.at[k];

			if (!event_is_hardware(event) || !event_is_hardware(other) ||
			    (host_is_hybrid(host) && event->pmu != other->pmu) ||
			    event->leader == other->leader)
				continue;
			refuse("their events do not fit the counters together", err);
			return error_hint(err, "or record fewer metrics in each run");
		}
	}
	return true;
}

/* Resolves the metrics as 'pmt report' will, for a recording of these events. */
static bool can_report(const struct strings *lists, const struct event_list *list,
		       struct host *host, struct error *err)
{
	OWNED(profile) *profile = profile_new();
	SCOPED(profile_metrics) metrics = { 0 };

	profile->cpu = *host_cpu(host);
	notes_append(&profile->notes, &list->notes);
	vector_for_each(const struct event_name, name, &list->names)
		vector_push(&profile->events, (struct profile_event){ name->text });
	if (host_is_hybrid(host))
		vector_push(&profile->keys,
			    (struct sample_key){ .cputype = host_core_pmu(host)->name });
	return profile_metrics_resolve(&metrics, lists, profile, err);
}

/* The same, but it first notes for the reader whether SMT is on, if a formula asks. */
static bool check_report(const struct strings *lists, struct event_list *list, struct host *host,
			 struct error *err)
{
	bool is_on = host_smt_is_on(host);

	if (can_report(lists, list, host, err))
		return true;
	if (!id_is(err->id, ID_SMT_UNKNOWN) || host_is_hybrid(host))
		return false;
	error_clear(err);
	notes_add(&list->notes, NOTE_DETAIL, is_on ? ID_SMT_ON : ID_SMT_OFF,
		  "SMT was %s, which some metrics depend on", is_on ? "on" : "off");
	return can_report(lists, list, host, err);
}

/* The kernel can sample these just where they happen, which a leader's next sample is not. */
static bool samples_itself(const struct event *event)
{
	uint32_t type = event->attr.type;

	return type == PERF_TYPE_TRACEPOINT || type == PERF_TYPE_BREAKPOINT ||
	       (type == PERF_TYPE_SOFTWARE && !event_is_clock(event));
}

/* At a frequency, one sample would stand for hits in other code. */
static void sample_every_hit(struct event_list *list, size_t first)
{
	for (size_t i = first; i < list->events.len; i++) {
		struct event *event = &list->events.at[i];

		if (samples_itself(event) && !event->attr.sample_period)
			event->attr.sample_period = 1;
	}
}

/* A leader should tick wherever the program runs: cycles are best, and then a clock. */
static int leader_rank(const struct event *event, struct host *host)
{
	if (samples_itself(event))
		return -1;
	if (event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return 3;
	/* On a hybrid CPU, a software event is in no group of hardware events. */
	if (event_is_clock(event))
		return host_is_hybrid(host) ? 1 : 2;
	return !event_is_hardware(event) ? 0 : host_is_hybrid(host) ? 2 : 1;
}

static void append_name(struct event_list *to, const struct event_list *from, size_t index)
{
	struct event_name name = from->names.at[index];

	name.first = to->events.len;
	vector_push(&to->names, name);
	name_events_for_each(i, &from->names.at[index])
		vector_push(&to->events, from->events.at[i]);
}

enum place { PLACE_HARDWARE, PLACE_OTHER_MEMBER, PLACE_ALONE, PLACES };

static enum place place_of(const struct event *event)
{
	if (samples_itself(event))
		return PLACE_ALONE;
	return event_is_hardware(event) ? PLACE_HARDWARE : PLACE_OTHER_MEMBER;
}

/*
 * Orders the names from `first` on: the leader, and then the rest by their places. Of equal leaders
 * the last wins, since that is the denominator of most ratios.
 */
static void put_leader_first(struct event_list *list, size_t first, struct host *host)
{
	const struct event *events = list->events.at;
	const struct event_name *names = list->names.at;
	SCOPED(event_list) ordered = { 0 };
	size_t leader = first;

	for (size_t i = first; i < list->names.len; i++)
		if (leader_rank(&events[names[i].first], host) >=
		    leader_rank(&events[names[leader].first], host))
			leader = i;
	for (size_t i = 0; i < first; i++)
		append_name(&ordered, list, i);
	append_name(&ordered, list, leader);
	for (enum place place = 0; place < PLACES; place++)
		for (size_t i = first; i < list->names.len; i++)
			if (i != leader && place_of(&events[names[i].first]) == place)
				append_name(&ordered, list, i);
	memcpy(list->names.at, ordered.names.at, list->names.len * sizeof(*names));
	memcpy(list->events.at, ordered.events.at, list->events.len * sizeof(*events));
}

static const struct pmu *kind_of_core(const struct event *event, struct host *host)
{
	return host_is_hybrid(host) && event_is_hardware(event) ? event->pmu : NULL;
}

/* Groups the events from `first` on that need a leader; on a hybrid CPU, by kind of core. */
static void join_group(struct event_list *list, size_t first, struct host *host)
{
	struct event *events = list->events.at;

	for (size_t i = first; i < list->events.len; i++) {
		size_t leader = samples_itself(&events[i]) ? i : first;

		while (kind_of_core(&events[leader], host) != kind_of_core(&events[i], host))
			leader++;
		events[i].reads_group = !samples_itself(&events[i]);
		events[i].weak_group = false;
		event_list_set_leader(list, i, leader);
	}
}

static bool uses_typed_events(const struct metric_plan *plan)
{
	SCOPED(ids) names = { 0 };

	vector_for_each(const struct chosen_metric, chosen, &plan->chosen)
		metric_plan_add_names(plan, chosen, &names);
	vector_for_each(const uint32_t, name, &names)
		if (*name < plan->first_name)
			return true;
	return false;
}

/* Whether -e has all that the metrics need, though perhaps with periods of its own. */
static bool are_typed(const struct strings *lists, struct event_list *events, struct host *host)
{
	struct error ignored;

	return events->names.len && check_report(lists, events, host, &ignored);
}

/* An event of -e serves a metric whatever its period, so the plan must not see that. */
static bool build_plan(struct metric_plan *plan, const struct strings *lists, struct host *host,
		       struct event_list *events, struct error *err)
{
	struct metric_request request = { lists->at, lists->len };
	SCOPED(event_list) typed = { 0 };

	vector_for_each(struct event, event, &events->events) {
		vector_push(&typed.events, *event);
		event->attr.sample_period = event->attr.freq = 0;
	}

	bool is_built = metric_plan_build(plan, &request, host, events, err);

	for (size_t i = 0; i < typed.events.len; i++) {
		events->events.at[i].attr.sample_period = typed.events.at[i].attr.sample_period;
		events->events.at[i].attr.freq = typed.events.at[i].attr.freq;
	}
	return is_built;
}

bool metric_events_add(const struct strings *lists, struct host *host, struct event_list *events,
		       struct error *err)
{
	SCOPED(metric_plan) plan = { 0 };
	size_t first = events->events.len;

	if (!lists->len || are_typed(lists, events, host))
		return true;
	if (!build_plan(&plan, lists, host, events, err) || !check_events(events, first, host, err))
		return false;
	/* The plan opens one event for all the names of a code, and a recording keeps one name. */
	if (!check_report(lists, events, host, err))
		return id_is(err->id, ID_NOT_RECORDED) &&
		       refuse("they have two names for one event", err);
	if (!events->events.len)
		return refuse("they name no event", err);
	notes_append(&events->notes, &plan.notes);
	if (!events->simulated)
		sample_every_hit(events, first);
	if (first < events->events.len && !events->simulated && !uses_typed_events(&plan)) {
		put_leader_first(events, plan.first_name, host);
		join_group(events, first, host);
	}
	return true;
}
