/* Counts in perf's CSV columns, and metrics as rows that follow them. */
#include "base/table/csv.h"
#include "cmd/stat/metrics.h"
#include "cmd/stat/print_private.h"

/* The value, unit, event, time running and share running, which only a counter has. */
#define COUNTER_FIELDS 5

static void add_place(struct table *table, const struct counts *counts,
		      const struct aggr_row *scope)
{
	if (counts->interval_end_ns)
		table_add_real(table, (double)counts->interval_end_ns / NS_PER_SECOND,
			       STAT_INTERVAL_DECIMALS);
	else if (counts->is_summary)
		table_add_text(table, "summary");
	if (scope->kind == AGGR_CPU)
		table_add_text(table, arena_printf(&table->arena, "CPU%s", scope->label));
	else if (scope->kind == AGGR_UNATTRIBUTED)
		table_add_text(table, "<unattributed>");
	else if (counts->scopes.len > 1)
		table_add_text(table, scope->label);
	if (stat_scope_groups_cpus(scope->kind))
		table_add_integer(table, scope->cpu_count);
}

/* Which fields there are depends on the options, and none has a name. */
static void end_row(struct table *table)
{
	for (bool first = !table->columns.len; first && table->columns.len < table->cells.len;)
		table_add_columns(table, &(struct column){ .key = "" }, 1);
}

static void add_counter(struct table *table, const struct counts *counts,
			const struct stat_row *row)
{
	const struct stat_value *tally = &row->tally;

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
		       tally->status == COUNT_UNSUPPORTED ? 100 : stat_running_percent(tally), 2);
	if (row->figure.unit)
		table_add_real(table, row->figure.value, row->figure.decimals);
	else
		table_add_empty(table);
	table_add_text(table, row->figure.unit);
}

void stat_write_csv(const struct stat_view *view, const struct counts *counts)
{
	SCOPED(table) table = { 0 };
	const struct aggr_row *scope;
	struct stat_row row;

	for (size_t i = 0; (scope = stat_shown_scope(counts, i)); i++) {
		vector_for_each(const struct event_name, name, &counts->events->names) {
			if (!stat_row_init(&row, counts, scope, name))
				continue;
			add_place(&table, counts, scope);
			add_counter(&table, counts, &row);
			end_row(&table);
		}
	}
	csv_write_rows(view->out->file, &table, view->separator);
}

/* `value` is NULL if there is none. */
static void add_figure(struct table *table, const struct counts *counts, const double *value,
		       const char *unit, const char *name, const char *cores)
{
	SCOPED(strbuf) label = { 0 };

	for (int i = 0; i < COUNTER_FIELDS + (counts->runs > 1); i++)
		table_add_empty(table);
	if (value)
		table_add_real(table, *value, stat_metric_decimals(*value, 3));
	else
		table_add_empty(table);
	if (unit)
		strbuf_add_text(&label, unit);
	strbuf_add_item(&label, "  ", name);
	if (*cores)
		strbuf_printf(&label, " (%s)", cores);
	table_add_text(table, label.at);
	end_row(table);
}

void stat_write_metrics_csv(const struct stat_view *view, const struct counts *counts)
{
	SCOPED(metric_results) results = { 0 };
	SCOPED(table) table = { 0 };
	const struct aggr_row *scope;

	for (size_t i = 0; (scope = stat_shown_scope(counts, i)); i++) {
		metric_results_compute(&results, view->metrics, counts, scope);
		vector_for_each(const struct metric_result, result, &results) {
			const struct metric *metric = result->chosen->metric;

			if (result->share_of && (result == results.at ||
						 result[-1].chosen->pmu != result->chosen->pmu)) {
				add_place(&table, counts, scope);
				add_figure(&table, counts, &result->share, "%",
					   arena_printf(&table.arena, "share_of_%s",
							result->share_of),
					   result->cores);
			}
			add_place(&table, counts, scope);
			add_figure(&table, counts,
				   result->value.is_available ? &result->value.value : NULL,
				   metric->unit, metric->name, result->cores);
		}
	}
	csv_write_rows(view->out->file, &table, view->separator);
}
