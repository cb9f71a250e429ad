#include "event/event.h"

#include <inttypes.h>

#include "event/generic.h"
#include "event/provider.h"

/* The first that knows a name decides what it means. */
static const struct name_provider *const providers[] = { &generic_provider, &raw_provider };

struct modifiers {
	bool user, kernel, hypervisor;
};

static bool *modifier_flag(struct modifiers *modifiers, char letter)
{
	switch (letter) {
	case 'u':
		return &modifiers->user;
	case 'k':
		return &modifiers->kernel;
	case 'h':
		return &modifiers->hypervisor;
	default:
		return NULL;
	}
}

static bool refuse_modifier(const struct event_spec *spec, size_t offset, struct error *err)
{
	char letter = spec->list[offset];

	if (strchr("pPGHDWISeb", letter))
		error_set(err, 0, "pmt does not have perf's modifier '%c'", letter);
	else
		error_set(err, 0, "unknown modifier '%c' in '%s'", letter, spec->text);
	error_point_at(err, spec->list, offset);
	return error_hint(err, "use u (user), k (kernel) or h (hypervisor)");
}

static bool parse_modifiers(const struct event_spec *spec, uint64_t consumed,
			    struct modifiers *modifiers, struct error *err)
{
	vector_for_each(const struct spec_word, word, &spec->qualifiers) {
		if (consumed >> (word - spec->qualifiers.at) & 1)
			continue;
		for (size_t i = 0; word->text[i]; i++) {
			bool *flag = modifier_flag(modifiers, word->text[i]);

			if (!flag)
				return refuse_modifier(spec, word->offset + i, err);
			*flag = true;
		}
	}
	return true;
}

static void apply_modifiers(struct event *event, const struct modifiers *modifiers)
{
	event->levels_given = modifiers->user || modifiers->kernel || modifiers->hypervisor;
	if (!event->levels_given)
		return;
	event->attr.exclude_user = !modifiers->user;
	event->attr.exclude_kernel = !modifiers->kernel;
	event->attr.exclude_hv = !modifiers->hypervisor;
}

static bool refuse_unknown(const struct event_spec *spec, struct machine *machine,
			   struct error *err)
{
	struct suggestions suggestions = { .typed = spec->name.text };

	error_set(err, 0, "unknown event '%s'", spec->text);
	for (size_t i = 0; i < ARRAY_SIZE(providers); i++)
		if (providers[i]->suggest)
			providers[i]->suggest(machine, &suggestions);
	suggestions_hint(&suggestions, "", err);
	return error_hint(err, "'pmt list' shows the events");
}

static bool resolve(const struct event_spec *spec, struct machine *machine,
		    struct resolution *resolution, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(providers); i++) {
		enum lookup lookup = providers[i]->resolve(spec, machine, resolution, err);

		if (lookup != LOOKUP_UNKNOWN)
			return lookup == LOOKUP_FOUND;
	}
	return refuse_unknown(spec, machine, err);
}

static bool add_spec(struct event_list *list, const struct event_spec *spec,
		     struct machine *machine, struct error *err)
{
	SCOPED(resolution) resolution = { .unit = "",
					  .scale = 1,
					  .sampling = list->sampling,
					  .notes = &list->notes,
					  .arena = &list->arena };
	struct modifiers modifiers = { 0 };

	if (!resolve(spec, machine, &resolution, err) ||
	    !parse_modifiers(spec, resolution.consumed, &modifiers, err))
		return false;

	struct event_name name = {
		.text = spec->text,
		.first = list->events.len,
		.count = resolution.events.len,
		.unit = resolution.unit,
		.scale = resolution.scale,
	};

	vector_push(&list->names, name);
	vector_for_each(struct event, event, &resolution.events) {
		event->name = spec->text;
		event->leader = list->events.len;
		apply_modifiers(event, &modifiers);
		vector_push(&list->events, *event);
	}
	return true;
}

bool event_list_parse(struct event_list *list, struct machine *machine, const char *text,
		      struct error *err)
{
	SCOPED(event_specs) specs = { 0 };

	if (!event_specs_parse(&specs, text, &list->arena, err))
		return false;
	vector_for_each(const struct event_spec, spec, &specs)
		if (!add_spec(list, spec, machine, err))
			return false;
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
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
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
