/* Imports Linux's tools/perf/pmu-events, in which a mapfile.csv names a folder for each CPU. */
#include <inttypes.h>

#include "base/str.h"
#include "cmd/events/csv.h"
#include "cmd/events/linux_metrics.h"
#include "cmd/events/mapfile.h"

#define LAST_ARM_REVISION 0xff

/* The tables of one folder for one kind of core. The first kind is that of a CPU with one. */
static const char *const kinds[] = { NULL, "cpu_core", "cpu_atom", "cpu_lowpower" };

struct folder {
	struct import *import;
	enum arch arch;
	struct strings files, metric_files;
	struct strbuf questions; /* the formulas that ask which CPU it is */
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
	strings_release(&folder->files);
	strings_release(&folder->metric_files);
	strbuf_release(&folder->questions);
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

static void note_metric(struct folder *folder, const char *path, const json_t *object)
{
	const char *formula = json_string_value(json_object_get(object, "MetricExpr"));

	strings_add_once(&folder->metric_files, path);
	if (formula && strstr(formula, ASKS_FOR_CPU))
		strbuf_add_item(&folder->questions, " ", formula);
}

/* Reads the metrics for `cpu`, or with NULL the events. */
static bool read_file(struct folder *folder, const char *path, const struct cpu_identity *cpu)
{
	SCOPED(document) document = { 0 };
	const char *name = str_basename(path);

	if (!document_open(&document, folder->import, path, folder->err))
		return false;

	const char *topic = arena_strndup(&document.arena, name, strlen(name) - strlen(".json"));

	if (!json_is_array(document.root) && !has_suffix(name, "metricgroups.json"))
		document_fail(&document, "it is no array of events or metrics");
	for (size_t i = 0; i < json_array_size(document.root) && !document.failed; i++) {
		json_t *object = json_array_get(document.root, i);

		fill_from_standard(folder, &document, object);
		if (!cpu && json_object_get(object, "EventName"))
			add_event_object(folder, &document, object, topic);
		if (!json_object_get(object, "MetricName"))
			continue;

		int kind = MAX(kind_of(&document, object), 0);

		if (cpu)
			linux_add_metric(&folder->metrics[kind], &document, object,
					 &folder->core[kind], cpu);
		else
			note_metric(folder, path, object);
	}
	return !document.failed;
}

static struct cpu_table table_of_kind(struct import *import, struct cpu_table table, size_t kind)
{
	table.kind = TABLE_CORE;
	table.pmu = kinds[kind];
	if (table.pmu)
		table.name = arena_printf(&import->arena, "%s_%s", table.name,
					  table.pmu + strlen("cpu_"));
	return table;
}

static bool add_metrics(struct folder *folder, struct cpu_table table)
{
	struct cpu_identity cpu = cpu_range_first(table.cpus);

	vector_for_each(const char *const, file, &folder->metric_files)
		if (!read_file(folder, *file, &cpu))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		metric_builder_finish(&folder->metrics[i], folder->import,
				      table_of_kind(folder->import, table, i));
		metric_builder_release(&folder->metrics[i]);
		folder->metrics[i] = (struct metric_builder){ 0 };
	}
	return true;
}

/* Adds a table for each run of the part's revisions that has formulas of its own. */
static bool add_metrics_by_revision(struct folder *folder, struct cpu_table table,
				    const struct cpu_range *part)
{
	struct cpu_range run[2] = { *part };
	struct cpu_identity cpu = cpu_range_first(part);
	const char *name = table.name;

	run->stepping_matters = true;
	table.cpus = run;
	while (cpu.stepping <= LAST_ARM_REVISION) {
		uint64_t midr = linux_matched_midr(folder->questions.at, &cpu);

		run->stepping = cpu.stepping;
		while (cpu.stepping <= LAST_ARM_REVISION &&
		       linux_matched_midr(folder->questions.at, &cpu) == midr)
			run->last_stepping = cpu.stepping++;
		table.name = arena_printf(&folder->import->arena,
					  "%s_%" PRIx32 "%" PRIx32 "_r%up%u", name, cpu.family,
					  cpu.model, run->stepping >> 4, run->stepping & 0xf);
		if (!add_metrics(folder, table))
			return false;
	}
	return true;
}

/* All events are read first, so that a node's event to sample is known. */
static bool add_folder(struct folder *folder, const char *path, struct cpu_table table)
{
	struct import *import = folder->import;

	import_find_json(import, path, &folder->files);
	vector_for_each(const char *const, file, &folder->files)
		if (!read_file(folder, *file, NULL))
			return false;
	table.kind = TABLE_UNCORE;
	event_builder_finish(&folder->uncore, import, table);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!folder->core[i].general_counters)
			folder->core[i].general_counters = folder->arch == ARCH_POWERPC ? 4 : 6;
		event_builder_finish(&folder->core[i], import, table_of_kind(import, table, i));
	}
	if (!folder->questions.len || folder->arch != ARCH_ARM64)
		return add_metrics(folder, table);
	for (const struct cpu_range *part = table.cpus; part->arch; part++)
		if (!add_metrics_by_revision(folder, table, part))
			return false;
	return true;
}

static bool read_standard(struct import *import, const char *folder, json_t *standard,
			  struct error *err)
{
	SCOPED(strings) paths = { 0 };

	import_find_json(import, folder, &paths);
	vector_for_each(const char *const, path, &paths) {
		SCOPED(document) document = { 0 };

		if (!document_open(&document, import, *path, err))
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
	const struct cpu_range *zen = str_equal_nocase(folder, "amdzen3") ? zen3_cpus :
				      str_equal_nocase(folder, "amdzen4") ? zen4_cpus :
				      str_equal_nocase(folder, "amdzen5") ? zen5_cpus :
									    NULL;

	for (const struct cpu_range *range = zen; range && range->arch; range++)
		cpu_ranges_add(cpus, *range);
	for (const struct csv_row *other = row; !zen && other < rows->at + rows->len; other++)
		if (str_equal_nocase(other->fields[FILE_NAME], folder) &&
		    !cpu_ranges_add_pattern(cpus, other->fields[PATTERN], taken->at,
					    &import->arena))
			return false;
	vector_for_each(const struct cpu_range, range, cpus)
		cpu_ranges_add(taken, *range);
	return true;
}

/* The folder with that name in any letter case, if one of its files is listed; or NULL. */
static const char *find_folder(struct import *import, const char *root, const char *name)
{
	OWNED_MEMORY char *folder = xasprintf("%s%s/", root, name);
	size_t length = strlen(folder);

	vector_for_each(const char *const, path, &import->files)
		if (strncasecmp(*path, folder, length) == 0 && !strchr(*path + length, '/') &&
		    has_suffix(*path, ".json"))
			return arena_strndup(&import->arena, *path, length);
	return NULL;
}

static bool add_rows(struct import *import, const char *mapfile, const struct csv_rows *rows,
		     json_t *standard, struct error *err)
{
	const char *root = arena_strndup(&import->arena, mapfile,
					 (size_t)(str_basename(mapfile) - mapfile));
	SCOPED(cpu_ranges) taken = { 0 };
	SCOPED(strings) done = { 0 };

	vector_for_each(const struct csv_row, row, rows) {
		const char *path = find_folder(import, root, row->fields[FILE_NAME]);
		SCOPED(folder) folder = { import, .standard = standard, .err = err };
		SCOPED(cpu_ranges) cpus = { 0 };

		if (!path || strings_have(&done, path))
			continue;

		const char *name =
			str_basename(arena_strndup(&import->arena, path, strlen(path) - 1));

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

		if (!is_mapfile(*path) || is_other_architecture(*path))
			continue;

		json_t *standard = json_object();
		bool is_added = csv_rows_read(&rows, import, *path, err) &&
				add_rows(import, *path, &rows, standard, err);

		json_decref(standard);
		if (!is_added)
			return false;
	}
	return true;
}

const struct importer linux_importer = { "linux", "Linux's tools/perf/pmu-events", import_linux };
