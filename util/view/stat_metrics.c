/* Metrics for programs, as rows that follow those of the counters. */
#include <math.h>

#include "count/metrics.h"
#include "table/csv.h"
#include "view/stat_row.h"

/* The value, unit, event, time running and share running, which only a counter has. */
#define COUNTER_FIELDS 5

int stat_metric_decimals(double value, int digits)
{
	if (value == 0 || fabs(value) >= 0.1)
		return digits;
	return MIN(digits - 1 - (int)floor(log10(fabs(value))), 15);
}

static void add_csv_row(struct table *table, const struct counts *counts,
			const struct metric_result *result)
{
	const struct chosen_metric *chosen = result->chosen;
	SCOPED(strbuf) label = { 0 };

	for (int i = 0; i < COUNTER_FIELDS + (counts->runs > 1); i++)
		table_add_empty(table);
	if (result->value.is_available)
		table_add_real(table, result->value.value,
			       stat_metric_decimals(result->value.value, 3));
	else
		table_add_empty(table);
	if (chosen->metric->unit)
		strbuf_add_text(&label, chosen->metric->unit);
	strbuf_add_item(&label, "  ", chosen->metric->name);
	if (chosen->pmu)
		strbuf_printf(&label, " (%s)", chosen->pmu);
	table_add_text(table, label.at);
}

void stat_write_metrics_csv(const struct stat_view *view, const struct counts *counts)
{
	SCOPED(metric_results) results = { 0 };
	SCOPED(table) table = { 0 };
	const struct scope *scope;

	for (size_t i = 0; (scope = stat_shown_scope(counts, i)); i++) {
		metric_results_compute(&results, view->metrics, counts, scope);
		vector_for_each(const struct metric_result, result, &results) {
			stat_csv_add_place(&table, counts, scope);
			add_csv_row(&table, counts, result);
			stat_csv_end_row(&table);
		}
	}
	csv_write_rows(view->out->file, &table, view->separator);
}

static void write_json_doubts(struct json *json, const struct metric_result *result)
{
	json_flag_if_set(json, "scaled", result->value.scaled);
	json_flag_if_set(json, "user-only", result->value.user_only);
	json_flag_if_set(json, "approximate", result->chosen->is_approximate);
}

/* Such as "lsu.cpi". */
static void write_json_part(struct json *json, const struct metric_result *node)
{
	const struct metric *total = node->total->chosen->metric;
	OWNED_MEMORY char *name = xasprintf("%s.%s", node->chosen->metric->name, total->name);
	double part = metric_part_of_total(node);

	json_string(json, "metric", name);
	json_real(json, "metric-value", part, stat_metric_decimals(part, 6));
	json_string(json, "metric-unit", total->unit ? total->unit : "");
	write_json_doubts(json, node);
}

static void write_json_fields(struct json *json, const struct metric_result *result)
{
	const struct chosen_metric *chosen = result->chosen;
	const struct metric *metric = chosen->metric;
	const struct metric_value *value = &result->value;

	json_string(json, "metric", metric->name);
	if (value->is_available)
		json_real(json, "metric-value", value->value,
			  stat_metric_decimals(value->value, 6));
	json_string(json, "metric-unit", metric->unit ? metric->unit : "");
	json_string_if_set(json, "pmu", chosen->pmu);
	if (metric->level)
		json_integer(json, "level", metric->level);
	json_string_if_set(json, "parent", metric->parent);
	if (metric->record) {
		SCOPED(strbuf) event = { 0 };

		metric_add_record_event(chosen, &event);
		json_string(json, "record", event.at);
	}
	if (!value->is_available) {
		json_string(json, "reason", value->reason);
		return;
	}
	if (metric->flag)
		json_flag(json, "flagged", value->is_flagged);
	json_flag_if_set(json, "bottleneck", result->is_bottleneck);
	write_json_doubts(json, result);
}

void stat_write_metrics_json(const struct stat_view *view, const struct counts *counts)
{
	struct json json = { .file = view->out->file };
	SCOPED(metric_results) results = { 0 };
	const struct scope *scope;

	for (size_t i = 0; (scope = stat_shown_scope(counts, i)); i++) {
		metric_results_compute(&results, view->metrics, counts, scope);
		vector_for_each(const struct metric_result, result, &results) {
			json_begin_object(&json, NULL);
			stat_json_add_place(&json, counts, scope);
			write_json_fields(&json, result);
			json_end_object(&json);
			if (!result->total || !result->value.is_available)
				continue;
			json_begin_object(&json, NULL);
			stat_json_add_place(&json, counts, scope);
			write_json_part(&json, result);
			json_end_object(&json);
		}
	}
}
