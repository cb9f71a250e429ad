/* Imports Linux's tools/perf/pmu-events, in which a mapfile.csv names a folder for each CPU. */
#include "base/str.h"
#include "cmd/events/intel.h"
#include "cmd/events/intel_metrics.h"
#include "cmd/events/mapfile.h"

/* The tables of one folder for one kind of core. The first kind is that of a CPU with one. */
static const char *const kinds[] = { NULL, "cpu_core", "cpu_atom", "cpu_lowpower" };

struct folder {
	struct import *import;
	enum arch arch;
	json_t *standard; /* the architecture's events and metrics, by name in lower case */
	struct event_builder core[ARRAY_SIZE(kinds)], uncore;
	struct metric_builder metrics[ARRAY_SIZE(kinds)];
	struct error *err;
};

static void folder_release(struct folder *folder)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		event_builder_release(&folder->core[i]);
		metric_builder_release(&folder->metrics[i]);
	}
	event_builder_release(&folder->uncore);
}

/* The index in `kinds` of an object's Unit, or -1 for an uncore one. */
static int kind_of(struct document *document, const json_t *object)
{
	const char *unit = document_text(document, object, "Unit");

	for (size_t i = 1; unit && i < ARRAY_SIZE(kinds); i++)
		if (str_equal(unit, kinds[i]))
			return (int)i;
	return unit ? -1 : 0;
}

struct translation {
	struct metric_builder *builder;
	struct arena *arena;
};

/* perf writes PMU/TERMS/ with '@', and a backslash before punctuation. */
static void add_event(const struct translation *translation, const char *word, struct strbuf *out)
{
	static const char *const classes[] = { "topdown-retiring", "topdown-heavy-ops" };
	SCOPED(strbuf) name = { 0 };

	strbuf_add_text(&name, word);
	replace_all(&name, "\\", "");
	replace_all(&name, "@", "/");
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (strstr(name.at, classes[i]))
			strings_add_once(&translation->builder->aliases, classes[i]);
	if (str_ends_with(name.at, ":R") || str_ends_with(name.at, "/R"))
		strbuf_add_text(out, NO_LATENCY);
	else
		intel_add_event(translation->builder, name.at, out);
}

static void translate_word(const char *word, void *context, struct strbuf *out)
{
	static const char *const words[][2] = {
		{ "if", "if" },
		{ "else", "else" },
		{ "min", "min" },
		{ "max", "max" },
		{ "d_ratio", "d_ratio" },
		{ "has_event", "has" },
		{ "source_count", "boxes" },
		{ "duration_time", "#elapsed" },
		{ "TSC", CYCLES_ON_CPU },
		{ "#SYSTEM_TSC_FREQ", "#tsc_hz" },
		{ "#num_packages", "#sockets" },
		{ "#num_cores", "(#cores_per_socket * #sockets)" },
		{ "#num_dies", "(#dies_per_socket * #sockets)" },
		{ "#num_cpus_online", "#cpus" },
		{ "#num_cpus", "#cpus" },
	};
	const struct translation *translation = context;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (str_equal_nocase(word, words[i][0])) {
			strbuf_add_text(out, words[i][1]);
			return;
		}
	}
	if (*word == '#')
		strbuf_add_text(out, word);
	else if (str_after(word, "tma_"))
		strbuf_printf(out, "'%s'", word + strlen("tma_"));
	else
		add_event(translation, word, out);
}

static const char *translate(const struct translation *translation, const char *formula)
{
	SCOPED(strbuf) text = { 0 };
	struct translation copy = *translation;

	if (!formula)
		return NULL;
	rewrite_words(formula, "_.:@\\", translate_word, &copy, &text);
	replace_all(&text, "&", " and ");
	replace_all(&text, "|", " or ");
	return arena_strdup(translation->arena, text.at);
}

/* A node is in the group TopdownL<n>, and in tma_<parent>_group. */
static void place_in_tree(struct metric *metric, const char *details,
			  const struct event_builder *core, struct arena *arena)
{
	const char *sample = details ? strstr(details, "Sample with: ") : NULL;
	SCOPED(strings) groups = { 0 };

	str_split(metric->groups ? metric->groups : "", ";", arena, &groups);
	for (size_t i = 0; i < groups.len; i++) {
		const char *parent = str_after(groups.at[i], "tma_");

		metric->level |= str_after(groups.at[i], "TopdownL") != NULL;
		if (parent && *parent != 'L' && str_ends_with(parent, "_group"))
			metric->parent = arena_strndup(arena, parent,
						       strlen(parent) - strlen("_group"));
	}
	if (!metric->level || !metric_is_percentage(metric) || str_after(metric->name, "info_")) {
		metric->level = 0;
		metric->parent = NULL;
		return;
	}
	metric->title = node_title(arena, metric->name);
	metric->meaning = node_meaning(arena, metric->title,
				       details ? details : metric->description);
	intel_set_record(metric,
			 sample ? first_sentence(arena, sample + strlen("Sample with: ")) : NULL,
			 core, arena);
	intel_complete_node(metric);
}

/* From "100%", "1percent of slots" or "6.1e-5MiB". */
static void set_unit(struct metric *metric, const char *text)
{
	char *unit;

	metric->scale = strtod(text, &unit);
	metric->unit = *unit ? unit : NULL;
	if (*unit == '%' || str_after(unit, "percent")) {
		metric->unit = "%";
		metric->scale /= 100;
	}
	if (metric->scale == 1 || !(metric->scale > 0))
		metric->scale = 0;
}

static void add_metric(struct folder *folder, struct document *document, const json_t *object)
{
	int kind = MAX(kind_of(document, object), 0);
	struct translation translation = { &folder->metrics[kind], &document->arena };
	const char *name = document_name(document, object, "MetricName");
	const char *unit = document_text(document, object, "ScaleUnit");
	const char *unprefixed = str_after(name, "tma_");
	struct metric metric = {
		unprefixed ? unprefixed : name,
		translate(&translation, document_text(document, object, "MetricExpr")),
		.description = metric_summary(&document->arena,
					      document_text(document, object, "BriefDescription")),
		.flag = translate(&translation, document_text(document, object, "MetricThreshold")),
		.groups = document_text(document, object, "MetricGroup"),
	};

	if (!metric.formula) {
		document_fail(document, "it has no \"MetricExpr\"");
		return;
	}
	if (unit)
		set_unit(&metric, unit);
	if (unprefixed)
		place_in_tree(&metric, document_text(document, object, "PublicDescription"),
			      &folder->core[kind], &document->arena);
	metric_builder_add(translation.builder, metric, false);
}

static void add_event_object(struct folder *folder, struct document *document, const json_t *object,
			     const char *topic)
{
	int kind = kind_of(document, object);
	struct table_event event = kind < 0 ? perfmon_uncore_event(document, object) :
					      perfmon_core_event(document, object, folder->arch);

	if (kind >= 0 && !str_equal(topic, "recommended"))
		event.topic = str_equal(topic, "virtual-memory") ? topic_name(TOPIC_TLB) : topic;
	/* Such an event is for one version of a PMU, which the CPU does not tell. */
	if (json_object_get(object, "Compat") || (kind < 0 && !event.pmu))
		return;
	event_builder_add(kind < 0 ? &folder->uncore : &folder->core[kind], event);
}

/* An object may name one of the architecture's, and override some of its keys. */
static void fill_from_standard(const struct folder *folder, struct document *document,
			       json_t *object)
{
	const char *name = document_text(document, object, "ArchStdEvent");
	json_t *standard =
		name ? json_object_get(folder->standard, plain_name(&document->arena, name)) : NULL;

	if (standard)
		json_object_update_missing(object, standard);
	else if (name)
		document_fail(document, "the architecture has no event '%s'", name);
}

static bool read_file(struct folder *folder, const char *path, bool wants_metrics)
{
	SCOPED(document) document = { 0 };
	const char *name = str_basename(path);

	if (!document_open(&document, folder->import, path, folder->err))
		return false;

	const char *topic = arena_strndup(&document.arena, name, strlen(name) - strlen(".json"));

	for (size_t i = 0; i < json_array_size(document.root) && !document.failed; i++) {
		json_t *object = json_array_get(document.root, i);

		fill_from_standard(folder, &document, object);
		if (wants_metrics && json_object_get(object, "MetricName"))
			add_metric(folder, &document, object);
		else if (!wants_metrics && json_object_get(object, "EventName"))
			add_event_object(folder, &document, object, topic);
	}
	return !document.failed;
}

static bool is_json_in(const char *path, const char *folder)
{
	const char *name = str_after(path, folder);

	return name && !strchr(name, '/') && str_ends_with(name, ".json");
}

static bool mentions_metrics(struct import *import, const char *path)
{
	SCOPED(strbuf) text = { 0 };
	struct error ignored;

	return import_read_text(import, path, &text, &ignored) &&
	       (strstr(text.at, "\"MetricName\"") || strstr(text.at, "\"ArchStdEvent\""));
}

/* All events are read first, so that a node's event to sample is known. */
static bool add_folder(struct folder *folder, const char *path, struct cpu_table table)
{
	struct import *import = folder->import;
	const char *name = table.name;

	vector_for_each(const char *const, file, &import->files)
		if (is_json_in(*file, path) && !read_file(folder, *file, false))
			return false;
	vector_for_each(const char *const, file, &import->files)
		if (is_json_in(*file, path) && mentions_metrics(import, *file) &&
		    !read_file(folder, *file, true))
			return false;
	table.kind = TABLE_UNCORE;
	event_builder_finish(&folder->uncore, import, table);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		table.kind = TABLE_CORE;
		table.pmu = kinds[i];
		table.name = i ? arena_printf(&import->arena, "%s_%s", name,
					      kinds[i] + strlen("cpu_")) :
				 name;
		if (!folder->core[i].general_counters)
			folder->core[i].general_counters = folder->arch == ARCH_POWERPC ? 4 : 6;
		event_builder_finish(&folder->core[i], import, table);
		metric_builder_finish(&folder->metrics[i], import, table);
	}
	return true;
}

static bool read_standard(struct import *import, const char *folder, json_t *standard,
			  struct error *err)
{
	vector_for_each(const char *const, path, &import->files) {
		SCOPED(document) document = { 0 };

		if (is_json_in(*path, folder) && !document_open(&document, import, *path, err))
			return false;
		for (size_t i = 0; i < json_array_size(document.root); i++) {
			json_t *object = json_array_get(document.root, i);
			const char *name = document_name(&document, object,
							 json_object_get(object, "MetricName") ?
								 "MetricName" :
								 "EventName");

			json_object_set(standard, plain_name(&document.arena, name), object);
		}
		if (document.failed)
			return false;
	}
	return true;
}

/* perf takes the first row that matches, and its rows for Zen disagree with the kernel. */
static bool find_cpus(struct import *import, const struct csv_rows *rows, const struct csv_row *row,
		      struct cpu_ranges *taken, struct cpu_ranges *cpus)
{
	const char *folder = row->fields[FILE_NAME];
	const struct cpu_range *zen = str_equal(folder, "amdzen3") ? zen3_cpus :
				      str_equal(folder, "amdzen4") ? zen4_cpus :
				      str_equal(folder, "amdzen5") ? zen5_cpus :
								     NULL;

	for (const struct cpu_range *range = zen; range && range->arch; range++)
		cpu_ranges_add(cpus, *range);
	for (const struct csv_row *other = row; !zen && other < rows->at + rows->len; other++)
		if (str_equal(other->fields[FILE_NAME], folder) &&
		    !cpu_ranges_add_pattern(cpus, other->fields[PATTERN], taken->at,
					    &import->arena))
			return false;
	vector_for_each(const struct cpu_range, range, cpus)
		cpu_ranges_add(taken, *range);
	return true;
}

static bool has_files(const struct import *import, const char *folder)
{
	vector_for_each(const char *const, path, &import->files)
		if (is_json_in(*path, folder))
			return true;
	return false;
}

static bool add_rows(struct import *import, const char *mapfile, const struct csv_rows *rows,
		     json_t *standard, struct error *err)
{
	const char *root = arena_strndup(&import->arena, mapfile,
					 (size_t)(str_basename(mapfile) - mapfile));
	SCOPED(cpu_ranges) taken = { 0 };
	SCOPED(strings) done = { 0 };

	vector_for_each(const struct csv_row, row, rows) {
		const char *path = arena_printf(&import->arena, "%s%s/", root,
						row->fields[FILE_NAME]);
		const char *name = str_basename(row->fields[FILE_NAME]);
		SCOPED(folder) folder = { import, .standard = standard, .err = err };
		SCOPED(cpu_ranges) cpus = { 0 };

		if (!*name || strings_have(&done, path) || !has_files(import, path))
			continue;
		if (!done.len && !read_standard(import, root, standard, err))
			return false;
		vector_push(&done, path);
		if (!find_cpus(import, rows, row, &taken, &cpus))
			return error_set(
				err, 0,
				"'%s' is damaged at or after line %zu: a row for %s names no CPU",
				import_shown_path(import, mapfile), row->line, name);
		folder.arch = cpus.len ? cpus.at->arch : ARCH_UNKNOWN;
		if (cpus.len &&
		    !add_folder(&folder, path,
				(struct cpu_table){ .name = name,
						    .title = name,
						    .cpus = cpus.at,
						    .version = *row->fields[VERSION] ?
								       row->fields[VERSION] :
								       NULL }))
			return false;
	}
	return true;
}

/* The tree also has folders for s390, RISC-V and its own tests. */
static bool is_other_architecture(const char *mapfile)
{
	return str_ends_with(mapfile, "/s390/mapfile.csv") ||
	       str_ends_with(mapfile, "/riscv/mapfile.csv") ||
	       str_ends_with(mapfile, "/nds32/mapfile.csv") ||
	       str_ends_with(mapfile, "/loongarch/mapfile.csv");
}

static bool import_linux(struct import *import, struct error *err)
{
	vector_for_each(const char *const, path, &import->files) {
		SCOPED(csv_rows) rows = { 0 };

		if (!str_equal(str_basename(*path), "mapfile.csv") || is_other_architecture(*path))
			continue;

		json_t *standard = json_object();
		bool is_added = import_read_csv(import, *path, &rows, err) &&
				add_rows(import, *path, &rows, standard, err);

		json_decref(standard);
		if (!is_added)
			return false;
	}
	return true;
}

const struct importer linux_importer = { "linux", "Linux's tools/perf/pmu-events", import_linux };
