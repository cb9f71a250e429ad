/* Prints CPU tables as text or JSON, and what an import has added. */
#include "cmd/events/print.h"

#include "base/str.h"
#include "base/table/json.h"
#include "pmu/host/host_tables.h"
#include "pmu/host/metric_sets.h"

#define MOST_LEFT_OUT 5

static const struct column columns[] = {
	{ "name", "Model" },
	{ "kind", "Holds" },
	{ "count", "Entries" },
	{ "source", "Source" },
	{ "version", "Version", .optional = true },
	{ "pmu", "PMU", .optional = true },
	{ "title", "For", .cut = CUT_END },
	{ "path" },
	{ "applies" },
};

static const char *const kind_names[] = {
	[TABLE_MODEL] = "events",
	[TABLE_CORE] = "core events",
	[TABLE_UNCORE] = "uncore events",
	[TABLE_METRICS] = "metrics",
};

/* Of pmt's own metric sets for a CPU, only some suit its PMU. */
static bool is_in_use(const struct known_table *table, const struct host_metrics *metrics,
		      struct host *host)
{
	if (table->path || table->entry.kind != TABLE_METRICS)
		return host_table_applies(host, &table->entry, NULL);
	vector_for_each(const struct pmu_metric_set, from, &metrics->sets)
		if (from->table == &table->entry)
			return true;
	return false;
}

static void add_row(struct table *rows, const struct known_table *table, bool applies)
{
	const struct cpu_table *entry = &table->entry;

	table_add_text(rows, entry->name)->style = applies ? STYLE_BOLD : STYLE_PLAIN;
	table_add_text(rows, kind_names[entry->kind]);
	table_add_integer(rows, entry->count);
	table_add_text(rows, entry->source ? entry->source : "built-in");
	table_add_text(rows, entry->version);
	table_add_text(rows, entry->pmu);
	table_add_text(rows, entry->title);
	table_add_text(rows, table->path);
	table_add_flag(rows, applies);
}

static void write_text(struct host *host, const struct table *rows, const struct strings *paths,
		       const struct text_output *out)
{
	const struct cpu_identity *cpu = host_cpu(host);
	const char *advice = host_import_advice(host, TABLE_METRICS);
	SCOPED(strbuf) id = { 0 };

	cpuid_format(cpu, &id);
	if (*cpu->name && !str_equal_nocase(cpu->name, id.at))
		text_printf(out, STYLE_BOLD, "%s (%s)\n", cpu->name, id.at);
	else
		text_printf(out, STYLE_BOLD, "%s\n", id.at);
	text_printf(out, STYLE_PLAIN, "\n");
	table_write_text(rows, out);
	if (paths->len || advice)
		text_printf(out, STYLE_PLAIN, "\n");
	for (size_t i = 0; i < paths->len; i++)
		text_printf(out, STYLE_DIM, "Imported into %s\n", paths->at[i]);
	if (advice)
		text_write_hint(out, advice);
}

void events_write_tables(struct host *host, bool is_for_all, bool as_json,
			 const struct text_output *out)
{
	struct tables *tables = host_tables(host);
	const struct known_tables *all = tables_all(tables);
	struct json json = { .file = out->file };
	SCOPED(host_metrics) metrics = { 0 };
	SCOPED(strings) paths = { 0 };
	SCOPED(table) rows = { 0 };

	host_metrics_find(&metrics, host, NULL, NULL);
	table_add_columns(&rows, columns, ARRAY_SIZE(columns));
	known_tables_for_each(table, all) {
		bool applies = is_in_use(table, &metrics, host);

		if ((!applies && !is_for_all) || !tables_load(tables, table))
			continue;
		add_row(&rows, table, applies);
		if (table->path)
			strings_add_once(&paths, table->path);
	}
	if (!as_json) {
		write_text(host, &rows, &paths, out);
		return;
	}
	json_begin_array(&json, NULL);
	json_rows(&json, &rows);
	json_end_array(&json);
}

static void write_left_out(struct import *import, const struct text_output *out)
{
	size_t count = 0;

	vector_for_each(const char *const, path, &import->files)
		if (import_left_out(import, *path) && count++ < MOST_LEFT_OUT)
			text_printf(out, STYLE_DIM,
				    "Left out %s: pmt cannot tell which CPU it is for\n",
				    import_shown_path(import, *path));
	if (count > MOST_LEFT_OUT)
		text_printf(out, STYLE_DIM, "Left out %zu more such file%s\n",
			    count - MOST_LEFT_OUT, plural(count - MOST_LEFT_OUT));
}

void events_write_import(struct import *import, const char *folder, struct host *host,
			 const struct text_output *out)
{
	SCOPED(strbuf) text = { 0 };
	size_t own = 0;

	vector_for_each(const struct cpu_table, table, &import->tables)
		own += host_table_applies(host, table, NULL);
	strbuf_add_grouped(&text, import->event_count);
	strbuf_printf(&text, " event%s and ", plural(import->event_count));
	strbuf_add_grouped(&text, import->metric_count);
	text_printf(out, STYLE_PLAIN, "Imported %s metric%s into %s\n", text.at,
		    plural(import->metric_count), folder);
	if (import->defect_count)
		text_printf(out, STYLE_PLAIN,
			    "%zu of the formulas cannot be evaluated; 'pmt list metric' says why\n",
			    import->defect_count);
	write_left_out(import, out);
	if (tables_need_root())
		text_write_hint(
			out,
			"pmt has file capabilities, and will not use these tables; " TABLES_AS_ROOT);
	else if (own)
		text_printf(out, STYLE_PLAIN,
			    "%zu of the %zu tables %s for this CPU; 'pmt events' shows them\n", own,
			    import->tables.len, own == 1 ? "is" : "are");
	else
		text_printf(out, STYLE_PLAIN,
			    "No table is for this CPU; 'pmt events --all' shows them\n");
}
