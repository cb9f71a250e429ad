/* Resolves and suggests the names in the vendors' tables, and those of the built-in formulas. */
#include <inttypes.h>

#include "base/str.h"
#include "pmu/event/terms.h"
#include "pmu/event/vendor.h"
#include "pmu/host/host_tables.h"
#include "pmu/host/metric_sets.h"

bool vendor_encode_uncore(const struct table_event *entry, const struct pmu *pmu,
			  struct perf_event_attr *attr, struct error *err)
{
	if (terms_apply_alias(&(struct pmu_alias){ entry->name, entry->terms },
			      &(struct event_spec){ 0 }, pmu, attr, err))
		return true;
	error_set(err, 0, "%s is %s/%s/, and this kernel's %s has no room for that", entry->name,
		  entry->pmu, entry->terms, pmu->name);
	return error_hint(err, "a newer kernel may know these fields");
}

bool vendor_has_uncore_pmu(const struct table_event *entry, struct host *host)
{
	vector_for_each(const struct pmu, pmu, host_pmus(host))
		if (pmu_matches(pmu, entry->pmu))
			return true;
	return false;
}

static bool set_field(const struct event_spec *spec, const struct spec_word *word,
		      struct vendor_suffix suffix, const struct pmu *pmu, struct event *event,
		      struct error *err)
{
	OWNED_MEMORY char *value = xasprintf("0x%" PRIx64, suffix.value);
	struct spec_term term = { { suffix.field, word->offset }, { value, word->offset } };
	const struct pmu_format *enable = pmu_format_named(pmu, "tid_en");

	if (enable && str_equal(suffix.field, "filter_tid"))
		pmu_format_set(enable, &event->attr, 1);
	return term_apply(&term, spec, pmu, &event->attr, err);
}

/* `formats` is the PMU whose fields the suffixes set. What is left is for perf's modifiers. */
static bool apply_suffixes(const struct event_spec *spec, const struct pmu *formats,
			   struct resolution *resolution, struct error *err)
{
	struct event *event = vector_last(&resolution->events);

	for (size_t i = 0; i < spec->qualifiers.len; i++) {
		const struct spec_word *word = &spec->qualifiers.at[i];
		bool is_user = str_equal_nocase(word->text, "USER");
		struct vendor_suffix suffix;

		if (is_user || str_equal_nocase(word->text, "SUP")) {
			event->attr.exclude_kernel = is_user;
			event->attr.exclude_user = !is_user;
			event->attr.exclude_hv = event->levels_given = true;
		} else if (str_equal(word->text, "I") ||
			   !vendor_suffix_parse(word->text, !formats->is_core, resolution->arena,
						&suffix)) {
			continue;
		} else if (!set_field(spec, word, suffix, formats, event, err)) {
			return false;
		}
		resolution_consume(resolution, i);
	}
	return true;
}

/* The kernel drops the bits that it does not know, and counts another event. */
static void note_unknown_bits(const struct event_spec *spec, const struct event *event,
			      const struct pmu *pmu, struct notes *notes)
{
	uint64_t known[3] = { 0 };

	vector_for_each(const struct pmu_format, format, pmu_formats(pmu))
		known[format->word] |= format->bits;
	if (known[0] && (event->attr.config & ~known[0] || event->attr.config1 & ~known[1]))
		notes_add(
			notes, NOTE_WRONG, ID_UNDEFINED_BITS,
			"%s sets bits that this {kernel's |}PMU lacks, and may count another event",
			spec->text);
}

static void add_notes(const struct table_event *entry, struct resolution *resolution)
{
	if (entry->flags & ENTRY_DEPRECATED)
		notes_add(resolution->notes, NOTE_INFO, "deprecated event",
			  "%s is deprecated{: %s}", entry->name,
			  entry->description ? entry->description : "the vendor gives no reason");
	if (entry->flags & ENTRY_PRECISE_ONLY && !resolution->sampling)
		note_hint(
			notes_add(
				resolution->notes, NOTE_WRONG, "precise-only event",
				"%s is meant for precise sampling{, and may not count without it}",
				entry->name),
			"use it with 'pmt record'");
}

/* `pmu` is NULL if the host has no core PMU. */
static bool add_core_event(const struct event_spec *spec, const struct table_event *entry,
			   const struct pmu *pmu, struct host *host, struct resolution *resolution,
			   struct error *err)
{
	SCOPED(pmu) usual = { 0 };

	pmu_init_stand_in(&usual, cpu_usual_formats(host_cpu(host)), NULL);
	resolution_add(resolution, PERF_TYPE_RAW, entry->config);

	struct event *event = vector_last(&resolution->events);

	event->attr.config1 = entry->config1;
	event->counters = entry->counters;
	event->flags = entry->flags;
	event->precise_max = resolution->sampling && entry->flags & ENTRY_PRECISE_ONLY;
	if (pmu && (pmu->type != PERF_TYPE_RAW || host_is_hybrid(host)))
		event_set_pmu(event, pmu, host);
	if (!apply_suffixes(spec, &usual, resolution, err))
		return false;
	if (event->attr.config == entry->config && event->attr.config1 == entry->config1)
		event->entry = entry;
	if (pmu)
		note_unknown_bits(spec, event, pmu, resolution->notes);
	add_notes(entry, resolution);
	return true;
}

static const struct table_event *find_in_tables(const char *name, enum table_kind kind,
						const struct pmu *pmu, struct host *host)
{
	SCOPED(host_event_tables) tables = { 0 };

	host_event_tables_find(&tables, host, kind, pmu);
	vector_for_each(const struct host_event_table, table, &tables) {
		const struct table_event *entry = event_table_find(table->events, name);

		if (entry)
			return entry;
	}
	return NULL;
}

typedef const struct table_event *core_finder(const char *name, const struct pmu *pmu,
					      struct host *host, struct arena *arena);

static enum lookup resolve_on_cores(core_finder *find, const struct event_spec *spec,
				    struct host *host, struct resolution *resolution,
				    struct error *err)
{
	const struct pmus *pmus = host_pmus(host);
	const char *name = spec->name.text;
	const struct table_event *entry;

	if (!host_core_pmu(host) && (entry = find(name, NULL, host, resolution->arena)) &&
	    !add_core_event(spec, entry, NULL, host, resolution, err))
		return LOOKUP_FAILED;
	vector_for_each(const struct pmu, pmu, pmus) {
		if (pmu->is_core && (!resolution->pmu || resolution->pmu == pmu) &&
		    (entry = find(name, pmu, host, resolution->arena)) &&
		    !add_core_event(spec, entry, pmu, host, resolution, err))
			return LOOKUP_FAILED;
	}
	return resolution->events.len ? LOOKUP_FOUND : LOOKUP_UNKNOWN;
}

static const struct table_event *find_core_event(const char *name, const struct pmu *pmu,
						 struct host *host, struct arena *arena)
{
	(void)arena;
	return find_in_tables(name, TABLE_CORE, pmu, host);
}

static bool add_uncore_event(const struct event_spec *spec, const struct table_event *entry,
			     const struct pmu *pmu, struct resolution *resolution,
			     struct error *err)
{
	resolution_add(resolution, pmu->type, 0);

	struct event *event = vector_last(&resolution->events);

	event->pmu = pmu;
	event->counters = entry->counters;
	event->flags = entry->flags;
	event->entry = spec->qualifiers.len ? NULL : entry;
	if (entry->unit) {
		resolution->unit = entry->unit;
		resolution->scale = entry->scale;
	}
	add_notes(entry, resolution);
	return vendor_encode_uncore(entry, pmu, &event->attr, err) &&
	       apply_suffixes(spec, pmu, resolution, err);
}

static bool missing_pmu_error(const struct table_event *entry, struct host *host, struct error *err)
{
	error_set(err, 0, "%s needs the PMU %s, which this %s lacks", entry->name, entry->pmu,
		  host_is_local(host) && host_hypervisor(host) ? "virtual machine" : "machine");
	err->id = ID_NO_UNCORE;
	return error_hint(err, "where there is one, it is %s/%s/", entry->pmu, entry->terms);
}

/* The event opens on every box of its PMU. A table may have it once for each of several PMUs. */
static enum lookup resolve_uncore(const struct event_spec *spec, struct host *host,
				  struct resolution *resolution, struct error *err)
{
	const struct table_event *first = find_in_tables(spec->name.text, TABLE_UNCORE, NULL, host);
	const struct pmu *only = resolution->pmu && !resolution->pmu->is_core ? resolution->pmu :
										NULL;

	if (!first)
		return LOOKUP_UNKNOWN;
	vector_for_each(const struct pmu, pmu, host_pmus(host)) {
		const struct table_event *entry = first;

		while (entry->name && str_equal_nocase(entry->name, first->name) &&
		       !pmu_matches(pmu, entry->pmu))
			entry++;
		if (entry->name && str_equal_nocase(entry->name, first->name) && !pmu->is_core &&
		    (!only || pmu == only) && !add_uncore_event(spec, entry, pmu, resolution, err))
			return LOOKUP_FAILED;
	}
	if (resolution->events.len || only)
		return resolution->events.len ? LOOKUP_FOUND : LOOKUP_UNKNOWN;
	missing_pmu_error(first, host, err);
	return LOOKUP_FAILED;
}

/* libpfm4 may have the name too, with masks and modifiers of its own. */
static bool has_foreign_qualifier(const struct event_spec *spec, struct arena *arena)
{
	struct vendor_suffix suffix;

	vector_for_each(const struct spec_word, word, &spec->qualifiers) {
		bool is_suffix = vendor_suffix_parse(word->text, false, arena, &suffix);

		if (is_suffix ? strlen(suffix.field) <= 2 && !str_equal(suffix.field, "eq") :
				!spec_is_modifiers(word->text) &&
					!str_equal_nocase(word->text, "USER") &&
					!str_equal_nocase(word->text, "SUP"))
			return true;
	}
	return false;
}

static enum lookup resolve_vendor(const struct event_spec *spec, struct host *host,
				  struct resolution *resolution, struct error *err)
{
	if (has_foreign_qualifier(spec, resolution->arena) &&
	    libpfm_provider.resolve(spec, host, resolution, err) == LOOKUP_FOUND)
		return LOOKUP_FOUND;
	error_clear(err);
	resolution->consumed = 0;

	enum lookup lookup = resolve_on_cores(find_core_event, spec, host, resolution, err);

	return lookup == LOOKUP_UNKNOWN ? resolve_uncore(spec, host, resolution, err) : lookup;
}

static void suggest_vendor(struct host *host, struct suggestions *suggestions)
{
	SCOPED(host_event_tables) tables = { 0 };

	host_event_tables_find(&tables, host, TABLE_CORE, NULL);
	host_event_tables_find(&tables, host, TABLE_UNCORE, NULL);
	vector_for_each(const struct host_event_table, table, &tables)
		for (size_t i = 0; i < table->events->count; i++)
			suggestions_consider(suggestions, table->events->events[i].name);
}

/* A kind of core that lacks the name, and another CPU that has it, are likelier than a typo. */
static void hint_unknown(const struct event_spec *spec, struct host *host, struct error *err)
{
	struct tables *tables = host_tables(host);
	const struct known_tables *all = tables_all(tables);

	known_tables_for_each(table, all) {
		if (table->entry.kind != TABLE_CORE || !tables_load(tables, table) ||
		    !event_table_find(table->body, spec->name.text))
			continue;
		if (host_table_applies(host, &table->entry, NULL))
			error_hint(err, "only %s has it", table->entry.title);
		else
			error_hint(err, "it is an event of another CPU, such as %s (--model %s)",
				   table->entry.title, table->entry.name);
		break;
	}
	/* Every vendor's names have a dot or an underscore, and no generic name has. */
	if (strpbrk(spec->name.text, "._"))
		host_hint_tables(host, TABLE_CORE, err);
}

const struct name_provider vendor_provider = { resolve_vendor, suggest_vendor, hint_unknown };

/* The built-in formulas hold the codes of their events, so that they work before any import. */
static const struct table_event *find_formula_event(const char *name, const struct pmu *pmu,
						    struct host *host, struct arena *arena)
{
	SCOPED(host_metrics) metrics = { 0 };

	host_metrics_find(&metrics, host, NULL, NULL);
	vector_for_each(const struct pmu_metric_set, from, &metrics.sets) {
		for (const struct metric_event *own = from->set->events; own && own->name; own++) {
			struct table_event entry = { own->name, own->config,
						     .counters = own->counters };

			if (from->pmu == pmu && !own->alias && str_equal_nocase(own->name, name))
				return arena_copy(arena, &entry, sizeof(entry));
		}
	}
	return NULL;
}

static enum lookup resolve_formula_event(const struct event_spec *spec, struct host *host,
					 struct resolution *resolution, struct error *err)
{
	return resolve_on_cores(find_formula_event, spec, host, resolution, err);
}

const struct name_provider formula_event_provider = { .resolve = resolve_formula_event };
