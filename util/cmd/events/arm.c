/* Imports Arm's PMU files, which have events, and its telemetry files, which have metrics too. */
#include "base/str.h"
#include "cmd/events/mapfile.h"
#include "cmd/events/metric_builder.h"
#include "cmd/events/perfmon_event.h"

#define USUAL_COUNTERS 6

/* Arm gives no thresholds. These are Intel's, as in the built-in trees. */
static const struct root {
	const char *name, *threshold, *record;
} roots[] = {
	{ "frontend_bound", "0.15", "STALL_SLOT_FRONTEND" },
	{ "backend_bound", "0.2", "STALL_SLOT_BACKEND" },
	{ "bad_speculation", "0.15", "branch-misses" },
	{ "retiring", "0.7", "OP_RETIRED" },
	{ "frontend_stalled_cycles", "0.15", "STALL_FRONTEND" },
	{ "backend_stalled_cycles", "0.2", "STALL_BACKEND" },
};
/* A deeper node is a share of its parent. */
static const struct root deeper = { .threshold = "0.2" };

/* From 0x41d4f, which is an implementer and a part, or from a whole MIDR. */
static struct cpu_range range_of_id(uint64_t id)
{
	if (id >> 20)
		return (struct cpu_range){ ARCH_ARM64,
					   NULL,
					   id >> 24,
					   id >> 4 & 0xfff,
					   .stepping = (id >> 16 & 0xf0) | (id & 0xf),
					   .stepping_matters = true };
	return (struct cpu_range){ ARCH_ARM64, NULL, id >> 12, id & 0xfff };
}

static const char *model_name(struct arena *arena, const char *title)
{
	char *name = arena_strdup(arena, plain_name(arena, title));

	for (char *at = name; (at = strchr(at, '_'));)
		*at = '-';
	return name;
}

static void add_event(struct document *document, const json_t *object, const char *name,
		      const char *title, struct event_builder *builder)
{
	const char *text = document_text(document, object, "description");
	struct table_event event = { name, document_number(document, object, "code", UINT16_MAX),
				     topic_of_name(name),
				     title ? title : first_sentence(&document->arena, text) };

	if (!json_object_get(object, "code"))
		document_fail(document, "it has no \"code\"");
	event.details = text && strlen(text) > strlen(event.description) + 1 ? text : NULL;
	event_builder_add(builder, event);
}

static bool add_pmu_file(struct import *import, struct document *document)
{
	const json_t *root = document->root, *events = document_array(document, root, "events");
	const char *cpu = document_name(document, root, "cpu");
	struct cpu_range cpus[2] = { range_of_id(
		document_number(document, root, "cpuid", UINT32_MAX)) };
	SCOPED(event_builder) builder = { 0 };

	document->record = NULL;
	for (size_t i = 0; i < json_array_size(events) && !document->failed; i++) {
		const json_t *object = json_array_get(events, i);

		/* Some signals of the older cores have no name, or reach no counter. */
		if (!json_is_object(object) ||
		    (json_object_get(object, "name") && json_object_get(object, "code")))
			add_event(document, object, document_name(document, object, "name"), NULL,
				  &builder);
	}
	builder.general_counters = MIN(document_number(document, root, "counters", UINT8_MAX),
				       USUAL_COUNTERS);
	if (!builder.general_counters)
		builder.general_counters = USUAL_COUNTERS;
	if (!cpus->model || !cpus->family)
		document_fail(document, "its \"cpuid\" names no CPU");
	if (!document->failed)
		event_builder_finish(&builder, import,
				     (struct cpu_table){
					     TABLE_CORE, model_name(&document->arena, cpu),
					     arena_printf(&document->arena, "Arm %s", cpu), cpus });
	return !document->failed;
}

static bool lists(const json_t *array, const char *name)
{
	for (size_t i = 0; i < json_array_size(array); i++)
		if (json_is_string(json_array_get(array, i)) &&
		    str_equal(json_string_value(json_array_get(array, i)), name))
			return true;
	return false;
}

static const char *groups_of(struct document *document, const char *name)
{
	json_t *groups = json_object_get(json_object_get(document->root, "groups"), "metrics"),
	       *group;
	SCOPED(strbuf) names = { 0 };
	const char *key;

	json_object_foreach(groups, key, group)
	{
		if (lists(json_object_get(group, "metrics"), name))
			strbuf_add_item(&names, ";", key);
	}
	return arena_strdup(&document->arena, names.at);
}

/* Makes the metric a node, if the decision tree starts at it or leads to it. */
static void place_in_tree(struct document *document, const json_t *object, struct metric *metric)
{
	const json_t *method = json_object_get(json_object_get(document->root, "methodologies"),
					       "topdown_methodology");
	const json_t *tree = json_object_get(method, "decision_tree");
	const json_t *nodes = json_object_get(tree, "metrics");
	const char *title = document_text(document, object, "title");
	const struct root *root = &deeper;

	for (size_t i = 0; i < json_array_size(nodes) && !metric->parent; i++)
		if (lists(json_object_get(json_array_get(nodes, i), "next_items"), metric->name))
			metric->parent = document_text(document, json_array_get(nodes, i), "name");
	if (lists(json_object_get(tree, "root_nodes"), metric->name))
		metric->parent = NULL;
	else if (!metric->parent || !metric_is_percentage(metric))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(roots); i++)
		root = str_equal(roots[i].name, metric->name) ? &roots[i] : root;
	metric->level = 1;
	metric->title = node_title(&document->arena, title ? title : metric->name);
	metric->meaning = node_meaning(&document->arena, metric->title,
				       document_text(document, object, "description"));
	metric->record =
		json_string_value(json_array_get(json_object_get(object, "sample_events"), 0));
	metric->record = metric->record ? metric->record : root->record;
	metric->flag = arena_printf(&document->arena, "'%s' > %s", metric->name, root->threshold);
}

/* In Arm's formulas a minus needs no spaces. */
static void add_spaced(const char *word, void *context, struct strbuf *out)
{
	(void)context;
	strbuf_printf(out, " %s ", word);
}

static void add_metric(struct document *document, const char *name, const json_t *object,
		       struct metric_builder *builder)
{
	const char *formula = document_text(document, object, "formula");
	const char *unit = document_text(document, object, "units");
	bool is_percent = unit && str_after(unit, "percent");
	SCOPED(strbuf) text = { 0 };

	if (!formula)
		document_fail(document, "it has no \"formula\"");
	rewrite_words(formula ? formula : "", "_", add_spaced, NULL, &text);

	struct metric metric = { name, text.at, is_percent ? "%" : unit,
				 metric_summary(&document->arena,
						document_text(document, object, "description")),
				 .groups = groups_of(document, name) };

	place_in_tree(document, object, &metric);
	/* KVM hides these events from its guests. */
	if (metric.level && strstr(text.at, " STALL_SLOT "))
		strings_add_once(&builder->aliases, "stall_slot");
	metric_builder_add(builder, metric, is_percent);
}

static bool add_telemetry(struct import *import, struct document *document, struct cpu_table table)
{
	SCOPED(event_builder) events = { .general_counters = USUAL_COUNTERS };
	SCOPED(metric_builder) metrics = { 0 };
	json_t *object;
	const char *name;

	json_t *all = document_object(document, document->root, "events");

	json_object_foreach(all, name, object)
	{
		document->record = name;
		add_event(document, object, name, document_text(document, object, "title"),
			  &events);
	}
	all = document_object(document, document->root, "metrics");
	json_object_foreach(all, name, object)
	{
		document->record = name;
		add_metric(document, name, object, &metrics);
	}
	if (document->failed)
		return false;
	event_builder_finish(&events, import, table);
	metric_builder_finish(&metrics, import, table);
	return true;
}

/* The CPUs for which mapping.json has the file, or with no such list those that the file names. */
static bool find_cpus(struct import *import, const char *path, struct document *document,
		      struct cpu_ranges *cpus)
{
	const char *mapping_path = import_file_beside(import, path, "mapping.json"), *key;
	const json_t *product = document_object(document, document->root, "product_configuration");
	uint64_t id = document_number(document, product, "implementer", UINT8_MAX) << 12 |
		      document_number(document, product, "part_num", 0xfff);
	SCOPED(document) mapping = { 0 };
	json_t *entry;

	if (!(id >> 12) || !(id & 0xfff))
		return document_fail(document, "its \"product_configuration\" names no CPU");
	if (!mapping_path)
		cpu_ranges_add(cpus, range_of_id(id));
	else if (!document_open(&mapping, import, mapping_path, document->err))
		return false;
	json_object_foreach(mapping.root, key, entry)
	{
		const char *name = document_name(&mapping, entry, "name");
		const char *file = arena_printf(&mapping.arena, "/%s.json", name);

		if (!parse_u64(key, &id) || id > UINT32_MAX || id >> 12 == 0)
			return document_fail(&mapping, "'%s' names no CPU", key);
		if (has_suffix(path, file))
			cpu_ranges_add(cpus, range_of_id(id));
	}
	return !mapping.failed;
}

static bool add_telemetry_file(struct import *import, const char *path, struct document *document)
{
	const json_t *product = document_object(document, document->root, "product_configuration");
	const char *name = document_name(document, product, "product_name");
	struct arena *arena = &document->arena;
	SCOPED(cpu_ranges) cpus = { 0 };
	const char *revision =
		arena_printf(arena, "r%up%u",
			     (unsigned)document_number(document, product, "major_revision", 15),
			     (unsigned)document_number(document, product, "minor_revision", 15));

	if (!find_cpus(import, path, document, &cpus) || document->failed)
		return false;
	return !cpus.len ||
	       add_telemetry(import, document,
			     (struct cpu_table){ TABLE_CORE,
						 arena_printf(arena, "%s_%s",
							      model_name(arena, name), revision),
						 arena_printf(arena, "Arm %s", name), cpus.at,
						 .version = revision });
}

/* The schemas have the same keys, but inside their "properties". */
static bool add_file(struct import *import, const char *path, struct error *err)
{
	SCOPED(strbuf) text = { 0 };
	SCOPED(document) document = { 0 };

	if (!has_suffix(path, ".json") || strstr(str_basename(path), "schema") ||
	    import_knows(import, path))
		return true;
	if (!import_read_text(import, path, &text, err))
		return false;

	bool is_telemetry = has_suffix(path, "_pmu.json") ||
			    strstr(text.at, "\"product_configuration\"");

	if (!is_telemetry && !(strstr(text.at, "\"cpuid\"") && strstr(text.at, "\"_type\"")))
		return true;
	if (!document_open(&document, import, path, err))
		return false;
	if (is_telemetry)
		return add_telemetry_file(import, path, &document);
	return !json_object_get(document.root, "events") || add_pmu_file(import, &document);
}

/* Telemetry for one revision goes first, then that for all revisions, and then the PMU files. */
static int rank_of(const struct cpu_table *table)
{
	for (const struct cpu_range *range = table->cpus; range->arch; range++)
		if (!range->stepping_matters)
			return strchr(table->name, '_') ? 1 : 2;
	return 0;
}

static int compare_tables(const void *left, const void *right)
{
	const struct cpu_table *a = left, *b = right;

	if (rank_of(a) != rank_of(b))
		return COMPARE(rank_of(a), rank_of(b));
	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : strcmp(a->name, b->name);
}

static bool import_arm(struct import *import, struct error *err)
{
	size_t first = import->tables.len;

	vector_for_each(const char *const, path, &import->files)
		if (!add_file(import, *path, err))
			return false;
	if (import->tables.len > first)
		qsort(import->tables.at + first, import->tables.len - first,
		      sizeof(struct cpu_table), compare_tables);
	return true;
}

const struct importer arm_importer = { "arm", "Arm's PMU and telemetry files", import_arm };
