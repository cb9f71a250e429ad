/* Loads each kind of catalog entry: generic events, sysfs aliases, tables, metrics and more. */
#include "base/str.h"
#include "pmu/event/catalog.h"
#include "pmu/event/decode.h"
#include "pmu/event/generic.h"
#include "pmu/event/libpfm.h"
#include "pmu/event/native.h"
#include "pmu/event/papi.h"
#include "pmu/event/vendor.h"
#include "pmu/host/host_tables.h"
#include "pmu/host/metric_sets.h"
#include "pmu/host/tracefs.h"

/* The entry that is returned is valid until the next is added. */
static struct catalog_entry *add(struct catalog *catalog, const char *name, const char *description)
{
	vector_push(&catalog->entries,
		    (struct catalog_entry){ .name = name, .description = description });
	return vector_last(&catalog->entries);
}

static void add_mask(struct catalog *catalog, struct catalog_entry event, const char *mask,
		     const char *description, bool is_default)
{
	event.name = arena_printf(&catalog->arena, "%s:%s", event.name, mask);
	event.mask = mask;
	event.description = description;
	event.is_default = is_default;
	vector_push(&catalog->entries, event);
}

static const char *core_pmu_name(struct host *host)
{
	const struct pmu *pmu = host_core_pmu(host);

	return pmu ? pmu->name : "cpu";
}

static void load_generic(struct catalog_load *load, uint32_t type)
{
	generic_events_for_each(event) {
		if (event->type != type)
			continue;

		const char *meaning = generic_event_true_meaning(event, load->host);
		struct catalog_entry *entry = add(load->catalog, event->name,
						  meaning ? meaning : event->description);

		entry->alias = event->alias;
		entry->topic = type == PERF_TYPE_HW_CACHE ? topic_name(TOPIC_CACHE) : NULL;
		entry->has_code = true;
		entry->type = type;
		entry->config = event->config;
	}
}

static void load_hardware(struct catalog_load *load)
{
	load_generic(load, PERF_TYPE_HARDWARE);
}

static void load_software(struct catalog_load *load)
{
	load_generic(load, PERF_TYPE_SOFTWARE);
}

static void load_cache(struct catalog_load *load)
{
	load_generic(load, PERF_TYPE_HW_CACHE);
}

static void load_aliases(struct catalog_load *load)
{
	vector_for_each(const struct pmu, pmu, host_pmus(load->host)) {
		const struct pmu_aliases *aliases = pmu_aliases(pmu);

		vector_for_each(const struct pmu_alias, alias, aliases) {
			char *name = arena_printf(&load->catalog->arena, "%s/%s/", pmu->name,
						  alias->name);
			struct catalog_entry *entry = add(load->catalog, name, NULL);

			entry->pmu = pmu->name;
			entry->definition = alias->terms;
			if (*alias->unit)
				entry->description = arena_printf(&load->catalog->arena, "in %s",
								  alias->unit);
		}
	}
}

static void load_native(struct catalog_load *load)
{
	const struct cpu_model *model = host_model(load->host);

	for (const struct model_event *event = model ? model->events : NULL; event && event->name;
	     event++) {
		struct catalog_entry entry = { .name = event->name,
					       .description = event->description,
					       .pmu = core_pmu_name(load->host),
					       .topic = topic_name(event->topic) };

		if (!cpu_model_has(model, event->variants))
			continue;
		vector_push(&load->catalog->entries, entry);
		for (const struct model_mask *mask = event->masks; mask && mask->name; mask++)
			if (cpu_model_has(model, mask->variants))
				add_mask(load->catalog, entry, mask->name, mask->description,
					 mask->flags & MASK_DEFAULT);
	}
}

static bool encodes_as(const struct cpu_model *model, const char *spec,
		       const struct model_name *name)
{
	struct native_encoding encoding;
	struct error ignored;

	return native_encode(model, spec, false, &encoding, &ignored) &&
	       native_code_equal(encoding.code,
				 (struct native_code){ name->config, name->config1 });
}

/* The spec that selects `name`: NAME, or OProfile's NAME:0. NULL if another dialect hides it. */
static const char *spelling_of(const struct cpu_model *model, const struct model_name *name,
			       struct arena *arena)
{
	if (encodes_as(model, name->name, name))
		return name->name;

	const char *with_mask = arena_printf(arena, "%s:0", name->name);

	return encodes_as(model, with_mask, name) ? with_mask : NULL;
}

/* Each name takes its topic, and a missing description, from the event with the same code. */
static void add_names(struct catalog *catalog, struct host *host, const struct model_name *names)
{
	const struct cpu_model *model = host_model(host);

	model_entries_for_each(model_name, name, model, names) {
		const char *spelling = spelling_of(model, name, &catalog->arena);

		if (!spelling)
			continue;

		struct catalog_entry *entry = add(catalog, spelling, name->description);
		SCOPED(decoding) decoding = { 0 };

		decoding_init(&decoding, model, name->config, name->config1);
		entry->pmu = core_pmu_name(host);
		entry->topic = topic_name(decoding.event ? decoding.event->topic : TOPIC_OTHER);
		if (!entry->description)
			entry->description = arena_strdup(&catalog->arena, decoding.description);
	}
}

static bool is_in_earlier_table(const struct host_event_tables *tables,
				const struct host_event_table *table, const char *name)
{
	for (const struct host_event_table *earlier = tables->at; earlier < table; earlier++)
		if (event_table_find(earlier->events, name))
			return true;
	return false;
}

static struct catalog_entry *add_vendor_event(struct catalog *catalog,
					      const struct table_event *event,
					      const struct cpu_table *table)
{
	struct catalog_entry *entry = add(catalog, event->name, event->description);

	entry->topic = event->topic;
	entry->vendor_event = event;
	entry->source = table->source;
	return entry;
}

/* `pmu` is NULL if the host has no core PMU. */
static void add_core_events(struct catalog_load *load, const struct pmu *pmu)
{
	const struct cpu_model *model = host_model(load->host);
	SCOPED(host_event_tables) tables = { 0 };
	struct native_encoding encoding;
	struct error ignored;

	host_event_tables_find(&tables, load->host, TABLE_CORE, pmu);
	vector_for_each(const struct host_event_table, table, &tables) {
		for (const struct table_event *event = table->events->events; event->name;
		     event++) {
			if (is_in_earlier_table(&tables, table, event->name) ||
			    (model &&
			     native_encode(model, event->name, false, &encoding, &ignored)))
				continue;

			struct catalog_entry *entry = add_vendor_event(load->catalog, event,
								       table->entry);

			entry->pmu = pmu	       ? pmu->name :
				     table->entry->pmu ? table->entry->pmu :
							 "cpu";
			entry->has_code = true;
			entry->type = pmu ? pmu->type : PERF_TYPE_RAW;
			entry->config = event->config;
			entry->config1 = event->config1;
		}
	}
}

static void load_vendor(struct catalog_load *load)
{
	if (host_model(load->host))
		add_names(load->catalog, load->host, host_model(load->host)->vendor_names);
	if (!host_core_pmu(load->host))
		add_core_events(load, NULL);
	vector_for_each(const struct pmu, pmu, host_pmus(load->host))
		if (pmu->is_core)
			add_core_events(load, pmu);
}

/* A machine with no PMU at all can only be browsed, so there nothing is left out. */
static void load_uncore(struct catalog_load *load)
{
	SCOPED(host_event_tables) tables = { 0 };
	bool lists_all = !host_has_core_pmu(load->host), has_pmu = false;
	const char *checked = NULL;

	host_event_tables_find(&tables, load->host, TABLE_UNCORE, NULL);
	vector_for_each(const struct host_event_table, table, &tables) {
		for (const struct table_event *event = table->events->events; event->name;
		     event++) {
			if (event->pmu != checked)
				has_pmu = lists_all || vendor_has_uncore_pmu(event, load->host);
			checked = event->pmu;
			if (!has_pmu || is_in_earlier_table(&tables, table, event->name))
				continue;

			struct catalog_entry *entry = add_vendor_event(load->catalog, event,
								       table->entry);

			entry->pmu = event->pmu;
			entry->definition = event->terms;
		}
	}
}

static void load_oprofile(struct catalog_load *load)
{
	if (host_model(load->host))
		add_names(load->catalog, load->host, host_model(load->host)->oprofile_names);
}

static void load_libpfm(struct catalog_load *load)
{
	SCOPED(libpfm_entries) entries = { 0 };

	if (!libpfm_list(load->host, &entries, &load->err))
		return;
	vector_for_each(const struct libpfm_entry, from, &entries) {
		struct catalog_entry event = { .name = from->event,
					       .description = from->description,
					       .pmu = core_pmu_name(load->host) };

		if (from->mask)
			add_mask(load->catalog, event, from->mask, from->description,
				 from->is_default);
		else
			vector_push(&load->catalog->entries, event);
	}
}

static void load_papi(struct catalog_load *load)
{
	const struct cpu_model *model = host_model(load->host);

	for (const struct papi_preset *preset = papi_presets; preset->name; preset++) {
		const char *formula = papi_formula_on(model, preset);

		if (!formula)
			formula = preset->generic;
		if (formula)
			add(load->catalog, preset->name, preset->description)->definition = formula;
	}
}

static void load_tracepoints(struct catalog_load *load)
{
	SCOPED(tracepoints) found = { 0 };

	if (!tracepoints_find(&found, load->host, "*", "*", &load->catalog->arena, &load->err))
		return;
	vector_for_each(const struct tracepoint, tracepoint, &found) {
		char *name = arena_printf(&load->catalog->arena, "%s:%s", tracepoint->system,
					  tracepoint->name);
		struct catalog_entry *entry = add(load->catalog, name, NULL);

		entry->topic = tracepoint->system;
		entry->has_code = true;
		entry->type = PERF_TYPE_TRACEPOINT;
		entry->config = tracepoint->id;
	}
}

static void load_metrics(struct catalog_load *load)
{
	SCOPED(host_metrics) metrics = { 0 };

	host_metrics_find(&metrics, load->host, NULL, NULL);
	vector_for_each(const struct host_metric, found, &metrics.all) {
		if (!found->is_visible)
			continue;

		const struct metric *metric = found->metric;
		struct catalog_entry *entry = add(load->catalog, metric->name, metric->description);

		entry->alias = metric->alias;
		entry->pmu = found->from->pmu ? found->from->pmu->name : NULL;
		entry->topic = host_metric_is_node(found) ? "topdown" : NULL;
		entry->definition = metric->formula;
		entry->metric = metric;
		entry->metric_set = found->from->set;
		entry->source = found->from->table->source;
	}
}

const struct event_kind event_kinds[] = {
	{ "hardware", "hw", "Hardware events", load_hardware },
	{ "software", "sw", "Software events", load_software },
	{ "cache", "hwcache", "Cache events", load_cache },
	{ "pmu", "sysfs", "PMU events", load_aliases },
	{ "native", "pfmon", "Native events", load_native, .tried_once = true, .in_tables = true },
	{ "vendor", "intel", "Vendor events", load_vendor, .tried_once = true, .in_tables = true },
	{ "uncore", "unc", "Uncore events", load_uncore, .tried_once = true, .folded = true,
	  .in_tables = true },
	{ "libpfm", "pfm", "libpfm4 events", load_libpfm, .tried_once = true },
	{ "papi", "preset", "PAPI presets", load_papi, .tried_once = true, .in_tables = true },
	{ "oprofile", "operf", "Other OProfile names", load_oprofile, .tried_once = true,
	  .folded = true, .in_tables = true },
	{ "tracepoint", "tracepoints", "Tracepoints", load_tracepoints, .tried_once = true,
	  .folded = true },
	{ "metric", "metrics", "Metrics", load_metrics, .on_request = true },
	{ 0 },
};
