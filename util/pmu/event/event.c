#include "pmu/event/event.h"

#include <inttypes.h>

#include "pmu/event/generic.h"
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
	providers_hint(spec, host, &suggestions, err);
	return error_hint(err, "'pmt list' shows the events");
}

static bool is_generic_hardware(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

void event_place_on(struct event *event, const struct pmu *pmu, struct host *host)
{
	event->pmu = pmu;
	if (!is_generic_hardware(&event->attr))
		event->attr.type = pmu->type;
	else if (host_is_hybrid(host))
		event->attr.config |= (uint64_t)pmu->type << 32;
}

/* Left alone, the kernel would count on one kind of core and miss the time spent on the others. */
static void spread_over_cores(struct resolution *resolution, struct host *host)
{
	struct resolution spread = { 0 };

	vector_for_each(const struct event, event, &resolution->events) {
		if (event->pmu || !event_is_hardware(event) || !host_is_hybrid(host)) {
			vector_push(&spread.events, *event);
			continue;
		}

		const struct pmus *pmus = host_pmus(host);

		vector_for_each(const struct pmu, pmu, pmus) {
			if (!pmu->is_core)
				continue;
			vector_push(&spread.events, *event);
			event_place_on(vector_last(&spread.events), pmu, host);
		}
		if (event->attr.type == PERF_TYPE_RAW)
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

/* A term's parts come in the order of the machine's PMUs, so a step back starts the next term. */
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

static bool add_spec(struct event_list *list, const struct event_spec *spec, struct host *host,
		     struct error *err)
{
	SCOPED(resolution) resolution = {
		.sampling = list->sampling,
		.simulated = list->simulated,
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
	spread_over_cores(&resolution, host);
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

/* The kernel refuses a group that spans PMUs with CPUs of their own: kinds of core, or boxes. */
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
		struct event *event = &list->events.at[i], *leader = &list->events.at[group];

		while (group_domain(leader, host) != group_domain(event, host))
			leader++;
		if (leader == event)
			continue;
		event->leader = leader->leader;
		/* Only a leader may carry these, and they hold for its whole group. */
		leader->attr.pinned |= event->attr.pinned;
		leader->attr.exclusive |= event->attr.exclusive;
		leader->weak_group |= event->weak_group;
		event->attr.pinned = event->attr.exclusive = 0;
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

void event_list_release(struct event_list *list)
{
	vector_release(&list->events);
	vector_release(&list->names);
	notes_release(&list->notes);
	arena_release(&list->arena);
}

struct event event_software(const char *name, uint64_t config, bool user, bool kernel)
{
	return (struct event){
		.name = name,
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = config,
			  .exclude_user = !user,
			  .exclude_kernel = !kernel,
			  .exclude_hv = !user || !kernel },
		.sign = 1,
		.levels_given = !user || !kernel,
	};
}

bool event_is_hardware(const struct event *event)
{
	if (event->pmu)
		return event->pmu->is_core;
	return event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE ||
	       event->attr.type == PERF_TYPE_RAW;
}

/* On a hybrid CPU, the upper half of a generic hardware or cache config picks the PMU. */
static uint64_t config_without_pmu(const struct perf_event_attr *attr)
{
	if (is_generic_hardware(attr))
		return attr->config & UINT32_MAX;
	return attr->config;
}

bool event_is(const struct event *event, uint32_t type, uint64_t config)
{
	return event->attr.type == type && config_without_pmu(&event->attr) == config;
}

bool event_is_clock(const struct event *event)
{
	return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
	       event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_kernel_only(const struct event *event)
{
	return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES);
}

void event_attr_name(const struct perf_event_attr *attr, struct strbuf *out)
{
	const struct generic_event *event = generic_event_of(attr->type, config_without_pmu(attr));
	uint64_t config = attr->config;

	if (event)
		strbuf_add_text(out, event->name);
	else if (attr->type == PERF_TYPE_RAW)
		strbuf_printf(out, "r%" PRIx64, config);
	else
		strbuf_printf(out, "type=%" PRIu32 "/config=0x%" PRIx64, attr->type, config);
	if (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv)
		strbuf_printf(out, ":%s%s%s", attr->exclude_user ? "" : "u",
			      attr->exclude_kernel ? "" : "k", attr->exclude_hv ? "" : "h");
}
