/* Counts in perf's CSV columns, and metrics as rows that follow them. */
#include "base/table/csv.h"
#include "cmd/stat/metrics.h"
#include "cmd/stat/print_private.h"

/* The value, unit, event, time running and share running, which only a counter has. */
#define COUNTER_FIELDS 5

static void add_prefix(struct table *table, const struct counts *counts, const struct aggr_row *row)
{
	if (counts->interval_end_ns)
		table_add_real(table, (double)counts->interval_end_ns / NS_PER_SECOND,
			       STAT_INTERVAL_DECIMALS);
	else if (counts->is_summary)
		table_add_text(table, "summary");
	if (row->mode == AGGR_CPU)
		table_add_text(table, arena_printf(&table->arena, "CPU%s", row->label));
	else if (row->mode == AGGR_UNATTRIBUTED)
		table_add_text(table, "<unattributed>");
	else if (counts->rows.len > 1)
		table_add_text(table, row->label);
	if (aggr_groups_cpus(row->mode))
		table_add_integer(table, row->cpu_count);
}

/* Adds unnamed columns to fit the first row, whose fields depend on the options. */
static void end_row(struct table *table)
{
	for (bool first = !table->columns.len; first && table->columns.len < table->cells.len;)
		table_add_columns(table, &(struct column){ .key = "" }, 1);
}

static void add_counter(struct table *table, const struct counts *counts,
			const struct stat_line *line)
{
	const struct stat_value *value = &line->value;

	stat_add_value(table, value, 2);
	table_add_text(table, value->name->unit);
	table_add_text(table, value->name->text);
	if (value->spread)
		table_add_text(table,
			       arena_printf(&table->arena, "%.2f%%",
					    stat_error_percent(value->spread, counts->runs)));
	else if (counts->runs > 1)
		table_add_empty(table);
	table_add_integer(table, value->running_ns);
	table_add_real(table,
		       value->status == COUNT_UNSUPPORTED ? 100 : stat_running_percent(value), 2);
	if (line->derived.unit)
		table_add_real(table, line->derived.value, line->derived.decimals);
	else
		table_add_empty(table);
	table_add_text(table, line->derived.unit);
}

void stat_write_csv(const struct stat_view *view, const struct counts *counts)
{
	SCOPED(table) table = { 0 };
	const struct aggr_row *row;
	struct stat_line line;

	for (size_t i = 0; (row = stat_shown_row(counts, i)); i++) {
		vector_for_each(const struct event_name, name, &counts->events->names) {
			if (!stat_line_init(&line, counts, row, name))
				continue;
			add_prefix(&table, counts, row);
			add_counter(&table, counts, &line);
			end_row(&table);
		}
	}
	csv_write_rows(view->out->file, &table, view->separator);
}

/* `value` is NULL if there is none. */
static void add_metric(struct table *table, const struct counts *counts, const double *value,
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
	const struct aggr_row *row;

	for (size_t i = 0; (row = stat_shown_row(counts, i)); i++) {
		metric_results_compute(&results, view->metrics, counts, row);
		vector_for_each(const struct metric_result, result, &results) {
			const struct metric *metric = result->chosen->metric;

			if (result->share_of && (result == results.at ||
						 result[-1].chosen->pmu != result->chosen->pmu)) {
				add_prefix(&table, counts, row);
				add_metric(&table, counts, &result->share, "%",
					   arena_printf(&table.arena, "share_of_%s",
							result->share_of),
					   result->cores);
			}
			add_prefix(&table, counts, row);
			add_metric(&table, counts,
				   result->value.is_available ? &result->value.value : NULL,
				   metric->unit, chosen_metric_name(result->chosen), result->cores);
		}
	}
	csv_write_rows(view->out->file, &table, view->separator);
}
