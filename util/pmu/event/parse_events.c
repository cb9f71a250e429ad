/* Resolves each name of an event list to attrs, applies its modifiers, and forms the groups. */
#include "pmu/event/parse_events.h"

#include <inttypes.h>

#include "pmu/event/modifiers.h"
#include "pmu/event/terms.h"

/* Several times all the tracepoints of a kernel. */
#define MAX_EVENTS 16384

static bool resolve(const struct event_spec *spec, struct host *host, struct resolution *resolution,
		    struct error *err)
{
	if (spec->prefix.text)
		return prefixed_resolve(spec, host, resolution, err);
	if (spec->has_slashes)
		return slashes_resolve(spec, host, resolution, err);

	enum lookup lookup = providers_resolve(spec, host, resolution, err);
	struct suggestions suggestions = { .typed = spec->name.text };

	if (lookup != LOOKUP_UNKNOWN)
		return lookup == LOOKUP_FOUND;
	error_set(err, 0, "unknown event '%s'", spec->text);
	if (!resolution->is_quiet)
		providers_hint(spec, host, &suggestions, err);
	return error_hint(err, "'pmt list' shows the events");
}

/* On a hybrid CPU, copies each hardware event to every core PMU, or only one would count it. */
static void spread_over_cores(struct resolution *resolution, struct host *host)
{
	struct resolution spread = { 0 };

	vector_for_each(const struct event, event, &resolution->events) {
		if (event->pmu || !event_is_hardware(event) || !host_is_hybrid(host)) {
			vector_push(&spread.events, *event);
			continue;
		}

		vector_for_each(const struct pmu, pmu, host_pmus(host)) {
			if (!pmu->is_core || (resolution->pmu && resolution->pmu != pmu))
				continue;
			vector_push(&spread.events, *event);
			event_set_pmu(vector_last(&spread.events), pmu, host);
		}
		if (event->attr.type == PERF_TYPE_RAW && !resolution->pmu)
			note_hint(notes_add(resolution->notes, NOTE_WRONG, "raw code",
					    "raw code 0x%" PRIx64
					    " {opens on every kind of core, and }may mean another "
					    "event on each{| kind of core}",
					    (uint64_t)event->attr.config),
				  "name one PMU, as in PMU/r%" PRIx64 "/",
				  (uint64_t)event->attr.config);
	}
	resolution_release(resolution);
	resolution->events = spread.events;
}

/* The copies of one event are in the order of the host's PMUs, so a lower PMU starts the next. */
static bool continues_term(const struct event *event, const struct event *previous)
{
	return event->pmu && previous->pmu && event->pmu->is_core && previous->pmu->is_core &&
	       event->pmu > previous->pmu;
}

static void add_name(struct event_list *list, const struct event_spec *spec, const char *text,
		     const struct resolution *resolution, const struct event *events, size_t count)
{
	struct event_name name = {
		.spec = spec->text,
		.text = text,
		.meaning = resolution->meaning,
		.first = list->events.len,
		.count = count,
		.unit = resolution->unit,
		.scale = resolution->scale,
	};

	vector_push(&list->names, name);
	for (size_t i = 0; i < count; i++) {
		struct event event = events[i];

		event.name = text;
		event.leader = list->events.len;
		event.continues_term = i && continues_term(&event, &events[i - 1]);
		vector_push(&list->events, event);
	}
}

/* Gives each box of an uncore event, or each kind of core, a name that selects it alone. */
static void name_by_pmu(struct resolution *resolution, const struct event_spec *spec)
{
	const struct event *events = resolution->events.at;
	const char *terms = spec->has_slashes ? strchr(spec->text, '/') : NULL;

	for (size_t i = 0; i < resolution->events.len; i++)
		if (!events[i].pmu || (i && events[i].pmu <= events[i - 1].pmu))
			return;
	if (resolution->events.len < 2 || terms_find(spec, "name"))
		return;
	resolution->name_per_event = true;
	vector_for_each(struct event, event, &resolution->events) {
		const char *pmu = event->pmu->name;

		if (!terms)
			event->name = arena_printf(resolution->arena, "%s/%s/", pmu, spec->text);
		else if (pmu_matches(event->pmu, spec->name.text))
			event->name = arena_printf(resolution->arena, "%s%s", pmu, terms);
		else
			event->name = arena_printf(resolution->arena, "%s/%s,%s", pmu,
						   spec->name.text, terms + 1);
	}
}

static bool add_spec(struct event_list *list, const struct event_spec *spec, struct host *host,
		     struct error *err)
{
	SCOPED(resolution) resolution = {
		.sampling = list->sampling,
		.simulated = list->simulated,
		.is_quiet = list->is_quiet,
		.pmu = list->core_pmu,
		.notes = &list->notes,
		.arena = &list->arena,
		.unit = "",
		.scale = 1,
	};
	const struct spec_term *label = terms_find(spec, "name");
	struct modifiers modifiers = { 0 };

	if (!resolve(spec, host, &resolution, err) ||
	    !modifiers_parse(&modifiers, spec, resolution.consumed, err))
		return false;
	if (modifiers.reads_group && !list->sampling)
		return error_set(err, 0, "perf's modifier 'S' is only for sampling");
	spread_over_cores(&resolution, host);
	if (list->splits_boxes)
		name_by_pmu(&resolution, spec);
	vector_for_each(struct event, event, &resolution.events) {
		modifiers_apply(&modifiers, event);
		if (resolution.name_per_event)
			add_name(list, spec, event->name, &resolution, event, 1);
	}
	if (!resolution.name_per_event)
		add_name(list, spec, label ? label->value.text : spec->text, &resolution,
			 resolution.events.at, resolution.events.len);
	return true;
}

/* The PMU that bounds the event's group, or NULL: no group spans hybrid or uncore PMUs. */
static const struct pmu *group_domain(const struct event *event, struct host *host)
{
	const struct pmu *pmu = event->pmu;

	if (!pmu)
		return NULL;
	return (pmu->is_core ? host_is_hybrid(host) : pmu->cpus.len > 0) ? pmu : NULL;
}

/* Puts the events from `first` on into the group that starts at event `group`. */
static void join_group(struct event_list *list, size_t group, size_t first, struct host *host)
{
	for (size_t i = first; i < list->events.len; i++) {
		const struct pmu *domain = group_domain(&list->events.at[i], host);
		size_t leader = group;

		while (group_domain(&list->events.at[leader], host) != domain)
			leader++;
		event_list_set_leader(list, i, leader);
	}
}

static bool check_count(size_t count, struct error *err)
{
	if (count <= MAX_EVENTS)
		return true;
	error_set(err, 0, "too many events: the limit is %d", MAX_EVENTS);
	return error_hint(err, "name fewer, or use narrower patterns");
}

bool event_list_parse(struct event_list *list, struct host *host, const char *text,
		      struct error *err)
{
	SCOPED(event_specs) specs = { 0 };
	size_t group = 0;

	if (!event_specs_parse(&specs, text, &list->arena, err) ||
	    !check_count(list->events.len + specs.len, err))
		return false;
	vector_for_each(const struct event_spec, spec, &specs) {
		size_t first = list->events.len;

		if (!add_spec(list, spec, host, err) || !check_count(list->events.len, err))
			return false;
		if (!spec->joins_group)
			group = first;
		if (spec->in_group)
			join_group(list, group, first, host);
	}
	return true;
}

bool event_list_set_filter(struct event_list *list, size_t first, const char *filter,
			   struct error *err)
{
	bool found = false;

	for (size_t i = first; i < list->events.len; i++) {
		struct event *event = &list->events.at[i];

		if (event->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		event->filter = event->filter ? arena_printf(&list->arena, "(%s) && (%s)",
							     event->filter, filter) :
						arena_strdup(&list->arena, filter);
		found = true;
	}
	if (found)
		return true;
	error_set(err, 0, "--filter must follow an -e that names a tracepoint");
	return error_hint(err, "as in: -e syscalls:sys_enter_write --filter 'fd == 1'");
}
