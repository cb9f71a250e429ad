/* Gathers an event's names, PMU, fields and perf spelling, for list --explain. */
#include "cmd/list/explanation.h"

#include <inttypes.h>

#include "base/str.h"
#include "pmu/event/generic.h"
#include "pmu/event/parse_events.h"

static const char *const fixed_type_names[] = {
	[PERF_TYPE_HARDWARE] = "hardware",
	[PERF_TYPE_SOFTWARE] = "software",
	[PERF_TYPE_TRACEPOINT] = "tracepoint",
	[PERF_TYPE_HW_CACHE] = "cache",
	[PERF_TYPE_RAW] = "cpu",
	[PERF_TYPE_BREAKPOINT] = "breakpoint",
};

/* A raw code belongs to the PMU that has its type, or else to the core PMU. */
static const struct pmu *pmu_of_code(const struct event *event, struct host *host)
{
	const struct pmu *found = NULL;

	if (event->attr.type < PERF_TYPE_MAX && event->attr.type != PERF_TYPE_RAW)
		return NULL;
	if (event->pmu)
		return event->pmu;
	vector_for_each(const struct pmu, pmu, host_pmus(host)) {
		if (pmu->type == event->attr.type)
			return pmu;
		if (pmu->is_core && event->attr.type == PERF_TYPE_RAW)
			found = pmu;
	}
	return found;
}

/* The first name that is added is the main one. */
static void add_name(struct explanation *explanation, const char *name)
{
	if (!name)
		return;
	if (!explanation->name)
		explanation->name = name;
	if (str_equal_nocase(name, explanation->name))
		return;
	for (size_t i = 0; i < explanation->other_names.len; i++)
		if (str_equal_nocase(name, explanation->other_names.at[i]))
			return;
	vector_push(&explanation->other_names, name);
}

static void add_generic_names(struct explanation *explanation)
{
	generic_events_for_each(generic) {
		if (!event_is(explanation->event, generic->type, generic->config))
			continue;
		add_name(explanation, generic->name);
		add_name(explanation, generic->alias);
		explanation->description = generic->description;
	}
}

static void add_decoded_names(struct explanation *explanation, struct host *host)
{
	const struct perf_event_attr *attr = &explanation->event->attr;
	const struct pmu *pmu = explanation->pmu;
	struct decoding *decoding = &explanation->decoding;

	if (attr->type != PERF_TYPE_RAW && !pmu)
		return;
	decoding_init_on(decoding, host, pmu, attr->config, attr->config1);
	if (explanation->event->entry)
		decoding_use_entry(decoding, explanation->event->entry);
	add_name(explanation, decoding->spec);
	for (size_t i = 0; i < decoding->other_names.len; i++)
		add_name(explanation, decoding->other_names.at[i]);
	explanation->description = decoding->description;
}

static bool encodes_as(const char *spec, const struct perf_event_attr *attr, struct host *host)
{
	SCOPED(event_list) list = { 0 };
	struct error ignored = { 0 };

	if (!event_list_parse(&list, host, spec, &ignored))
		return false;

	const struct perf_event_attr *parsed = &list.events.at[0].attr;

	return parsed->config == attr->config && parsed->config1 == attr->config1 &&
	       parsed->config2 == attr->config2;
}

static void add_aliases(struct explanation *explanation, struct host *host)
{
	const struct pmu *pmu = explanation->pmu;

	vector_for_each(const struct pmu_alias, alias, pmu_aliases(pmu)) {
		const char *spec = arena_printf(&explanation->arena, "%s/%s/", pmu->name,
						alias->name);

		if (encodes_as(spec, &explanation->event->attr, host))
			add_name(explanation, spec);
	}
}

static int compare_formats(const void *left, const void *right)
{
	const struct pmu_format *a = left, *b = right;

	if (a->word != b->word)
		return COMPARE(a->word, b->word);
	return a->bits == b->bits ? strcmp(a->name, b->name) :
				    COMPARE(a->bits & -a->bits, b->bits & -b->bits);
}

/* Intel's ldlat, frontend and offcore_rsp share config1; the event code says which applies. */
static bool is_unused_overlay(const struct pmu_format *format,
			      const struct explanation *explanation)
{
	const struct pmu_format *event = pmu_format_named(explanation->pmu, "event");
	uint64_t code = event ? pmu_format_get(event, &explanation->event->attr) : 0;
	bool is_offcore = code == 0xb7 || code == 0xbb || code == 0x2a || code == 0x2b;
	const char *meant = code == 0xcd || code == 0xd0 ? "ldlat" :
			    is_offcore			 ? "offcore_rsp" :
							   "frontend";

	return format->word == 1 && !str_equal(format->name, meant) &&
	       pmu_format_named(explanation->pmu, meant);
}

static void add_fields(struct explanation *explanation)
{
	struct pmu_formats formats = { 0 };

	vector_for_each(const struct pmu_format, format, pmu_formats(explanation->pmu))
		if (!is_unused_overlay(format, explanation))
			vector_push(&formats, *format);
	vector_sort(&formats, compare_formats);
	vector_for_each(const struct pmu_format, format, &formats) {
		uint64_t value = pmu_format_get(format, &explanation->event->attr);

		if (value || str_equal(format->name, "event"))
			vector_push(&explanation->fields,
				    (struct decoded_field){ format->name, value });
	}
	vector_release(&formats);
}

static const char *spell_modifiers(const struct event *event, struct arena *arena)
{
	const struct perf_event_attr *attr = &event->attr;
	bool levels = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;
	const struct {
		char letter;
		unsigned count;
	} modifiers[] = {
		{ 'u', levels && !attr->exclude_user },
		{ 'k', levels && !attr->exclude_kernel },
		{ 'h', levels && !attr->exclude_hv },
		{ 'p', event->precise_max ? 0 : attr->precise_ip },
		{ 'P', event->precise_max },
		{ 'G', attr->exclude_host },
		{ 'H', attr->exclude_guest },
		{ 'I', attr->exclude_idle },
		{ 'D', attr->pinned },
		{ 'e', attr->exclusive },
		{ 'W', event->weak_group },
	};
	SCOPED(strbuf) letters = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(modifiers); i++)
		strbuf_repeat(&letters, modifiers[i].letter, modifiers[i].count);
	return arena_strdup(arena, strbuf_text(&letters));
}

static const char *spell_for_perf(struct explanation *explanation, struct host *host)
{
	const struct perf_event_attr *attr = &explanation->event->attr;
	const char *modifiers = explanation->modifiers;
	SCOPED(strbuf) spec = { 0 };

	if (attr->type == PERF_TYPE_RAW && !attr->config1 && !attr->config2 &&
	    !attr->sample_period && !host_is_hybrid(host))
		return arena_printf(&explanation->arena, "r%" PRIx64 "%s%s", (uint64_t)attr->config,
				    *modifiers ? ":" : "", modifiers);
	strbuf_printf(&spec, "%s/config=0x%" PRIx64, explanation->pmu_name, (uint64_t)attr->config);
	if (attr->config1)
		strbuf_printf(&spec, ",config1=0x%" PRIx64, (uint64_t)attr->config1);
	if (attr->config2)
		strbuf_printf(&spec, ",config2=0x%" PRIx64, (uint64_t)attr->config2);
	if (attr->sample_period)
		strbuf_printf(&spec, ",%s=%" PRIu64, attr->freq ? "freq" : "period",
			      (uint64_t)attr->sample_period);
	return arena_printf(&explanation->arena, "%s/%s", spec.at, modifiers);
}

void explanation_init(struct explanation *explanation, const struct event_name *name,
		      const struct event *event, struct host *host)
{
	const struct pmu *pmu = pmu_of_code(event, host);
	uint32_t type = event->attr.type;

	*explanation = (struct explanation){ .event = event, .pmu = pmu };
	if (event->pmu || pmu)
		explanation->pmu_name = event->pmu ? event->pmu->name : pmu->name;
	else if (type < ARRAY_SIZE(fixed_type_names))
		explanation->pmu_name = fixed_type_names[type];
	explanation->modifiers = spell_modifiers(event, &explanation->arena);
	if (!str_equal(name->text, name->spec))
		add_name(explanation, name->text);
	add_generic_names(explanation);
	add_decoded_names(explanation, host);
	if (pmu) {
		add_aliases(explanation, host);
		add_fields(explanation);
	} else {
		vector_for_each(const struct decoded_field, field, &explanation->decoding.fields)
			vector_push(&explanation->fields, *field);
	}
	if (pmu || type == PERF_TYPE_RAW)
		explanation->perf_spec = spell_for_perf(explanation, host);
	if (!explanation->name)
		explanation->name = name->text;
}

void explanation_release(struct explanation *explanation)
{
	vector_release(&explanation->other_names);
	vector_release(&explanation->fields);
	decoding_release(&explanation->decoding);
	arena_release(&explanation->arena);
}
