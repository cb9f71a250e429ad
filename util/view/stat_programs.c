/* Counts for programs, in perf's CSV columns and under perf's JSON keys. */
#include "table/csv.h"
#include "table/json.h"
#include "view/stat_row.h"

#define INTERVAL_DECIMALS 9

static const char *const scope_keys[] = {
	[SCOPE_THREAD] = "thread", [SCOPE_PROCESS] = "process", [SCOPE_CPU] = "cpu",
	[SCOPE_CORE] = "core",	   [SCOPE_SOCKET] = "socket",	[SCOPE_NODE] = "node",
};

/* What the scopes beside the total are, or SCOPE_TOTAL if there are none. */
static enum scope_kind division_of(const struct counts *counts)
{
	return counts->scopes.at[counts->scopes.len > 1].kind;
}

/* Tasks are followed by their total. CPUs are not, because scripts for perf add them up. */
const struct scope *stat_shown_scope(const struct counts *counts, size_t index)
{
	if (index + 1 < counts->scopes.len)
		return &counts->scopes.at[index + 1];
	if (index + 1 > counts->scopes.len || scope_is_of_cpus(division_of(counts)))
		return NULL;
	return counts_total(counts);
}

static bool groups_cpus(enum scope_kind kind)
{
	return scope_is_of_cpus(kind) && kind != SCOPE_CPU;
}

void stat_csv_add_place(struct table *table, const struct counts *counts, const struct scope *scope)
{
	if (counts->interval_end_ns)
		table_add_real(table, (double)counts->interval_end_ns / NS_PER_SECOND,
			       INTERVAL_DECIMALS);
	else if (counts->is_summary)
		table_add_text(table, "summary");
	if (scope->kind == SCOPE_CPU)
		table_add_text(table, arena_printf(&table->arena, "CPU%s", scope->label));
	else if (scope->kind == SCOPE_UNATTRIBUTED)
		table_add_text(table, "<unattributed>");
	else if (counts->scopes.len > 1)
		table_add_text(table, scope->label);
	if (groups_cpus(scope->kind))
		table_add_integer(table, scope->cpu_count);
}

/* Which fields there are depends on the options, and none has a name. */
void stat_csv_end_row(struct table *table)
{
	for (bool first = !table->columns.len; first && table->columns.len < table->cells.len;)
		table_add_columns(table, &(struct column){ .key = "" }, 1);
}

static void add_csv_row(struct table *table, const struct counts *counts,
			const struct stat_row *row)
{
	const struct tally *tally = &row->tally;

	stat_add_value(table, tally, 2);
	table_add_text(table, tally->name->unit);
	table_add_text(table, tally->name->text);
	if (tally->spread)
		table_add_text(table,
			       arena_printf(&table->arena, "%.2f%%",
					    stat_error_percent(tally->spread, counts->runs)));
	else if (counts->runs > 1)
		table_add_empty(table);
	table_add_integer(table, tally->running_ns);
	table_add_real(table,
		       tally->status == READING_UNSUPPORTED ? 100 : stat_running_percent(tally), 2);
	if (row->figure.unit)
		table_add_real(table, row->figure.value, row->figure.decimals);
	else
		table_add_empty(table);
	table_add_text(table, row->figure.unit);
}

void stat_write_csv(const struct stat_view *view, const struct counts *counts)
{
	SCOPED(table) table = { 0 };
	const struct scope *scope;
	struct stat_row row;

	for (size_t i = 0; (scope = stat_shown_scope(counts, i)); i++) {
		vector_for_each(const struct event_name, name, &counts->events->names) {
			if (!stat_row_init(&row, counts, scope, name))
				continue;
			stat_csv_add_place(&table, counts, scope);
			add_csv_row(&table, counts, &row);
			stat_csv_end_row(&table);
		}
	}
	csv_write_rows(view->out->file, &table, view->separator);
}

void stat_json_add_place(struct json *json, const struct counts *counts, const struct scope *scope)
{
	if (counts->interval_end_ns)
		json_real(json, "interval", (double)counts->interval_end_ns / NS_PER_SECOND,
			  INTERVAL_DECIMALS);
	if (scope->kind == SCOPE_UNATTRIBUTED)
		json_flag(json, "unattributed", true);
	else if (scope->kind != SCOPE_TOTAL)
		json_string(json, scope_keys[scope->kind], scope->label);
	if (groups_cpus(scope->kind))
		json_integer(json, "aggregate-number", scope->cpu_count);
	json_flag_if_set(json, "simulated", counts->simulation);
	json_flag_if_set(json, "partial", counts->partial);
}

/* perf's "counter-value" is a string even when it holds a number. */
static void write_value(struct json *json, const struct tally *tally)
{
	SCOPED(table) scratch = { 0 };
	SCOPED(strbuf) text = { 0 };

	cell_format_for_programs(stat_add_value(&scratch, tally, 6), UNIT_NONE, &text);
	json_string(json, "counter-value", strbuf_text(&text));
}

static void write_spread(struct json *json, const struct spread *spread, uint32_t runs,
			 double scale)
{
	if (!spread || runs < 2)
		return;
	json_real(json, "variance", stat_error_percent(spread, runs), 2);
	json_real(json, "stddev", spread->deviation * scale, 9);
	json_integer(json, "runs", runs);
}

static void write_json_row(struct json *json, const struct counts *counts,
			   const struct scope *scope, const struct stat_row *row)
{
	const struct tally *tally = &row->tally;

	json_begin_object(json, NULL);
	stat_json_add_place(json, counts, scope);
	write_value(json, tally);
	json_string(json, "unit", tally->name->unit);
	json_string(json, "event", tally->name->text);
	write_spread(json, tally->spread, counts->runs, tally->name->scale);
	if (tally->status == READING_COUNTED || tally->status == READING_NOT_COUNTED) {
		json_integer(json, "event-runtime", tally->running_ns);
		json_real(json, "pcnt-running", stat_running_percent(tally), 2);
	}
	if (row->figure.unit) {
		json_real(json, "metric-value", row->figure.value, 6);
		json_string(json, "metric-unit", row->figure.unit);
	}
	json_flag_if_set(json, "scaled", tally->scaled);
	json_flag_if_set(json, "user-only", tally->facts.user_only);
	json_string_if_set(json, "source", tally->facts.source);
	json_string_if_set(json, "reason", tally->facts.reason);
	json_string_if_set(json, "covers", tally->facts.covers);
	json_string_if_set(json, "meaning", tally->name->meaning);
	json_string_if_set(json, "remark", scope->remark);
	json_end_object(json);
}

void stat_write_json(const struct stat_view *view, const struct counts *counts)
{
	struct json json = { .file = view->out->file };
	struct run_time times[RUN_TIME_COUNT];
	size_t time_count = stat_run_times(counts, times);
	const struct scope *scope;
	struct stat_row row;

	for (size_t i = 0; (scope = stat_shown_scope(counts, i)); i++)
		vector_for_each(const struct event_name, name, &counts->events->names)
			if (stat_row_init(&row, counts, scope, name))
				write_json_row(&json, counts, scope, &row);
	for (size_t i = 0; i < time_count; i++) {
		json_begin_object(&json, NULL);
		json_string(&json, "metric", times[i].metric);
		json_real(&json, "metric-value", times[i].seconds.mean, 9);
		json_string(&json, "metric-unit", "seconds");
		write_spread(&json, &times[i].seconds, counts->runs, 1);
		json_end_object(&json);
	}
}
