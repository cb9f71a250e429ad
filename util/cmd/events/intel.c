/* Imports Intel's perfmon repository, whose mapfile.csv says which files are for which CPUs. */
#include "cmd/events/intel.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/str.h"
#include "cmd/events/intel_metrics.h"
#include "cmd/events/mapfile.h"

struct repository {
	struct import *import;
	const char *mapfile;
	struct csv_rows rows;
	struct error *err;
};

static void repository_release(struct repository *repository)
{
	csv_rows_release(&repository->rows);
}

static bool has_type(const struct csv_row *row, const char *type)
{
	return str_equal_nocase(row->fields[TYPE], type);
}

static const char *file_of(const struct repository *repository, const struct csv_row *row)
{
	const char *name = row->fields[FILE_NAME];

	return import_file_beside(repository->import, repository->mapfile, name + (*name == '/'));
}

static const char *pmu_of(const struct csv_row *row)
{
	const char *role = row->fields[ROLE];

	if (!*role)
		return NULL;
	return str_equal_nocase(role, "Core") ? "cpu_core" :
	       str_equal_nocase(role, "Atom") ? "cpu_atom" :
						"cpu_lowpower";
}

/* Whether two rows list one file in one role, each for some CPUs. */
static bool is_same_table(const struct csv_row *a, const struct csv_row *b)
{
	return str_equal_nocase(a->fields[FILE_NAME], b->fields[FILE_NAME]) &&
	       has_type(a, b->fields[TYPE]) && str_equal_nocase(a->fields[ROLE], b->fields[ROLE]);
}

/* "alderlake_metrics_goldencove_core.json" gives "alderlake_goldencove". */
static const char *name_of(const struct csv_row *row, struct arena *arena)
{
	SCOPED(strbuf) name = { 0 };

	strbuf_add_text(&name, plain_name(arena, str_basename(row->fields[FILE_NAME])));
	replace_all(&name, "_json", "");
	replace_all(&name, "_metrics", "");
	replace_all(&name, "_uncore", "");
	replace_all(&name, "_core", "");
	/* Alder Lake-N has only the E-cores of Alder Lake, and shares their file. */
	if (has_type(row, "core") && strchr(name.at, '_'))
		strbuf_add_text(&name, "_only");
	return arena_strdup(arena, name.at);
}

/* "icelakex" gives "Intel Ice Lake server". The files' own titles often name no model. */
static const char *title_of(const char *name, const char *pmu, struct arena *arena)
{
	/* In this order. '$' is the end of the name. */
	static const char *const spellings[][2] = {
		{ "jaketown", "sandybridgeep" },
		{ "ivytown", "ivybridgeep" },
		{ "lake", " Lake" },
		{ "sky Lake", "skylake" },
		{ "rapids", " Rapids" },
		{ "ridge", " Ridge" },
		{ "b Ridge", " Bridge" },
		{ "forest", " Forest" },
		{ "landing", " Landing" },
		{ "plus$", " Plus" },
		{ "Ridgex$", "Ridge" },
		{ "ep$", "-EP" },
		{ "emex$", "em-EX" },
		{ "reex$", "re-EX" },
		{ "de$", "-DE" },
		{ "x$", " server" },
		{ "$", "" },
	};
	SCOPED(strbuf) title = { 0 };

	strbuf_printf(&title, "%.*s$", (int)strcspn(name, "_"), name);
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		replace_all(&title, spellings[i][0], spellings[i][1]);
	*title.at = (char)toupper((unsigned char)*title.at);
	return arena_printf(arena, "Intel %s%s", title.at,
			    !pmu		       ? "" :
			    str_equal(pmu, "cpu_core") ? ", P-cores" :
			    str_equal(pmu, "cpu_atom") ? ", E-cores" :
							 ", low-power E-cores");
}

/* Before Ice Lake, the kernel has the clock of a client's uncore on its first cache box. */
static bool has_clock_on_cbox(const struct csv_row *row)
{
	return fnmatch("/@(SNB|IVB|HSW|BDW|SKL)/*", row->fields[FILE_NAME],
		       FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool read_events(struct document *document, const struct csv_row *row,
			struct event_builder *builder)
{
	bool is_uncore = !has_type(row, "core") && !has_type(row, "hybridcore");
	const json_t *events = json_is_array(document->root) ?
				       document->root :
				       document_array(document, document->root, "Events");

	if (!events)
		return document_fail(document, "it has no \"Events\"");
	for (size_t i = 0; i < json_array_size(events) && !document->failed; i++) {
		const json_t *object = json_array_get(events, i);
		struct table_event event = is_uncore ? perfmon_uncore_event(document, object) :
						       perfmon_core_event(document, object,
									  ARCH_X86_64);

		if (!json_object_get(object, "EventCode"))
			document_fail(document, "it has no \"EventCode\"");
		event.flags |= has_type(row, "uncore experimental") ? ENTRY_EXPERIMENTAL : 0;
		if (event.pmu && str_equal(event.pmu, "uncore_clock") && has_clock_on_cbox(row))
			event.pmu = "uncore_cbox_0";
		if (event.pmu || !is_uncore)
			event_builder_add(builder, event);
	}
	return !document->failed;
}

/* The first file of that type for the same CPUs and kind of core as `row`, or NULL. */
static const struct csv_row *find_sibling(const struct repository *repository,
					  const struct csv_row *row, const char *type)
{
	vector_for_each(const struct csv_row, other, &repository->rows)
		if (has_type(other, type) &&
		    str_equal_nocase(other->fields[PATTERN], row->fields[PATTERN]) &&
		    (!*other->fields[ROLE] ||
		     str_equal_nocase(other->fields[ROLE], row->fields[ROLE])) &&
		    file_of(repository, other))
			return other;
	return NULL;
}

static bool add_metrics(const struct repository *repository, const struct csv_row *row,
			struct document *document, struct cpu_table table)
{
	const struct csv_row *latencies = find_sibling(repository, row, "retire latency");
	const struct csv_row *events = find_sibling(repository, row,
						    pmu_of(row) ? "hybridcore" : "core");
	SCOPED(document) latency_document = { 0 };
	SCOPED(document) event_document = { 0 };
	SCOPED(event_builder) core = { 0 };
	struct import *import = repository->import;

	if (latencies && !document_open(&latency_document, import, file_of(repository, latencies),
					repository->err))
		return false;
	if (events && (!document_open(&event_document, import, file_of(repository, events),
				      repository->err) ||
		       !read_events(&event_document, events, &core)))
		return false;
	return intel_add_metrics(import, table, document, &latency_document, &core);
}

static bool add_table(const struct repository *repository, const struct csv_row *row)
{
	struct import *import = repository->import;
	SCOPED(cpu_ranges) cpus = { 0 };
	SCOPED(document) document = { 0 };
	SCOPED(event_builder) builder = { 0 };

	vector_for_each(const struct csv_row, other, &repository->rows)
		if (is_same_table(row, other) &&
		    !cpu_ranges_add_pattern(&cpus, other->fields[PATTERN], NULL, &import->arena))
			return error_set(repository->err, 0,
					 "'%s' is damaged at line %zu: '%s' names no CPU",
					 import_shown_path(import, repository->mapfile),
					 other->line, other->fields[PATTERN]);
	if (!cpus.len)
		return true;
	if (!document_open(&document, import, file_of(repository, row), repository->err))
		return false;

	struct cpu_table table = { strcasestr(row->fields[TYPE], "uncore") ? TABLE_UNCORE :
									     TABLE_CORE,
				   name_of(row, &document.arena), .cpus = cpus.at,
				   .pmu = pmu_of(row),
				   .version = *row->fields[VERSION] ? row->fields[VERSION] : NULL };

	table.title = title_of(table.name, table.pmu, &document.arena);
	if (has_type(row, "metrics"))
		return add_metrics(repository, row, &document, table);
	if (!read_events(&document, row, &builder))
		return false;
	event_builder_finish(&builder, import, table);
	return true;
}

static bool is_first_of_table(const struct repository *repository, const struct csv_row *row)
{
	for (const struct csv_row *earlier = repository->rows.at; earlier < row; earlier++)
		if (is_same_table(earlier, row))
			return false;
	return true;
}

bool intel_row_is_needed(const struct csv_row *row)
{
	return has_type(row, "core") || has_type(row, "hybridcore") || has_type(row, "uncore") ||
	       has_type(row, "uncore experimental") || has_type(row, "metrics") ||
	       has_type(row, "retire latency");
}

/* The P-cores' tables go first, so that they stand for a hybrid CPU where only one can. */
static bool add_tables(const struct repository *repository, bool of_small_cores)
{
	vector_for_each(const struct csv_row, row, &repository->rows) {
		bool is_small = pmu_of(row) && !str_equal(pmu_of(row), "cpu_core");
		const char *file = is_small == of_small_cores ? file_of(repository, row) : NULL;

		if (!file || !import_lists(repository->import, file))
			continue;
		intern_string(&repository->import->known, file);
		if (intel_row_is_needed(row) && !has_type(row, "retire latency") &&
		    is_first_of_table(repository, row) && !add_table(repository, row))
			return false;
	}
	return true;
}

static bool import_intel(struct import *import, struct error *err)
{
	vector_for_each(const char *const, path, &import->files) {
		SCOPED(repository) repository = { import, *path, .err = err };

		if (!is_mapfile(*path))
			continue;
		if (!csv_rows_read(&repository.rows, import, *path, err) ||
		    !add_tables(&repository, false) || !add_tables(&repository, true))
			return false;
	}
	return true;
}

const struct importer intel_importer = { "intel", "Intel's perfmon, with its mapfile.csv",
					 import_intel };
