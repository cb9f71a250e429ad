/* Counts under perf's JSON keys, one object a line, and metrics as objects that follow them. */
#include "base/table/json.h"
#include "cmd/stat/metrics.h"
#include "cmd/stat/print_private.h"

static const char *const row_keys[] = {
	[AGGR_THREAD] = "thread", [AGGR_PROCESS] = "process", [AGGR_CPU] = "cpu",
	[AGGR_CORE] = "core",	  [AGGR_SOCKET] = "socket",   [AGGR_NODE] = "node",
};

static void write_prefix(struct json *json, const struct counts *counts, const struct aggr_row *row)
{
	if (counts->interval_end_ns)
		json_real(json, "interval", (double)counts->interval_end_ns / NS_PER_SECOND,
			  STAT_INTERVAL_DECIMALS);
	if (row->mode == AGGR_UNATTRIBUTED)
		json_flag(json, "unattributed", true);
	else if (row->mode != AGGR_GLOBAL)
		json_string(json, row_keys[row->mode], row->label);
	if (aggr_groups_cpus(row->mode))
		json_integer(json, "aggregate-number", row->cpu_count);
	json_flag_if_set(json, "simulated", counts->simulation);
	json_flag_if_set(json, "partial", counts->partial);
}

/* perf's "counter-value" is a string even when it holds a number. */
static void write_value(struct json *json, const struct stat_value *value)
{
	SCOPED(table) scratch = { 0 };
	SCOPED(strbuf) text = { 0 };

	cell_format_for_programs(stat_add_value(&scratch, value, 6), UNIT_NONE, &text);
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

static void write_counter(struct json *json, const struct counts *counts,
			  const struct aggr_row *row, const struct stat_line *line)
{
	const struct stat_value *value = &line->value;

	json_begin_object(json, NULL);
	write_prefix(json, counts, row);
	write_value(json, value);
	json_string(json, "unit", value->name->unit);
	json_string(json, "event", value->name->text);
	write_spread(json, value->spread, counts->runs, value->name->scale);
	if (value->status == COUNT_COUNTED || value->status == COUNT_NOT_COUNTED) {
		json_integer(json, "event-runtime", value->running_ns);
		json_real(json, "pcnt-running", stat_running_percent(value), 2);
	}
	if (line->derived.unit) {
		json_real(json, "metric-value", line->derived.value, 6);
		json_string(json, "metric-unit", line->derived.unit);
	}
	json_flag_if_set(json, "scaled", value->scaled);
	json_flag_if_set(json, "user-only", value->facts.user_only);
	json_string_if_set(json, "source", value->facts.source);
	json_string_if_set(json, "reason", value->facts.reason);
	json_string_if_set(json, "covers", value->facts.covers);
	json_string_if_set(json, "meaning", value->name->meaning);
	json_string_if_set(json, "remark", row->remark);
	json_end_object(json);
}

void stat_write_json(const struct stat_view *view, const struct counts *counts)
{
	struct json json = { .file = view->out->file };
	struct run_time times[RUN_TIME_COUNT];
	size_t time_count = stat_run_times(counts, times);
	const struct aggr_row *row;
	struct stat_line line;

	for (size_t i = 0; (row = stat_shown_row(counts, i)); i++)
		vector_for_each(const struct event_name, name, &counts->events->names)
			if (stat_line_init(&line, counts, row, name))
				write_counter(&json, counts, row, &line);
	for (size_t i = 0; i < time_count; i++) {
		json_begin_object(&json, NULL);
		json_string(&json, "metric", times[i].metric);
		json_real(&json, "metric-value", times[i].seconds.mean, 9);
		json_string(&json, "metric-unit", "seconds");
		write_spread(&json, &times[i].seconds, counts->runs, 1);
		json_end_object(&json);
	}
}

static void write_marks(struct json *json, const struct metric_result *result)
{
	json_flag_if_set(json, "scaled", result->value.scaled);
	json_flag_if_set(json, "user-only", result->value.user_only);
	json_flag_if_set(json, "approximate", metric_is_approximate(result));
	json_flag_if_set(json, "mismeasured", result->value.is_mismeasured);
	json_string_if_set(json, "covers", result->value.covers);
}

/* Writes a TopDown node's part of the total as a metric, such as "lsu.cpi". */
static void write_part(struct json *json, const struct metric_result *node)
{
	const struct metric *total = node->total->chosen->metric;
	OWNED_MEMORY char *name = xasprintf("%s.%s", node->chosen->metric->name, total->name);
	double part = metric_part_of_total(node);

	json_string(json, "metric", name);
	json_real(json, "metric-value", part, stat_metric_decimals(part, 6));
	json_string(json, "metric-unit", total->unit ? total->unit : "");
	write_marks(json, node);
}

static void write_metric(struct json *json, const struct metric_result *result)
{
	const struct chosen_metric *chosen = result->chosen;
	const struct metric *metric = chosen->metric;
	const struct metric_value *value = &result->value;

	json_string(json, "metric", chosen_metric_name(chosen));
	if (value->is_available)
		json_real(json, "metric-value", value->value,
			  stat_metric_decimals(value->value, 6));
	json_string(json, "metric-unit", metric->unit ? metric->unit : "");
	json_string_if_set(json, "pmu", *result->cores ? result->cores : NULL);
	if (result->share_of) {
		json_real(json, "share", result->share, 2);
		json_string(json, "share-of", result->share_of);
	}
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
	if (value->has_verdict)
		json_flag(json, "flagged", value->is_flagged);
	json_flag_if_set(json, "bottleneck", result->is_bottleneck);
	if (result->is_bottleneck)
		json_string_if_set(json, "meaning", metric->meaning);
	write_marks(json, result);
}

void stat_write_metrics_json(const struct stat_view *view, const struct counts *counts)
{
	struct json json = { .file = view->out->file };
	SCOPED(metric_results) results = { 0 };
	const struct aggr_row *row;

	for (size_t i = 0; (row = stat_shown_row(counts, i)); i++) {
		metric_results_compute(&results, view->metrics, counts, row);
		vector_for_each(const struct metric_result, result, &results) {
			json_begin_object(&json, NULL);
			write_prefix(&json, counts, row);
			write_metric(&json, result);
			json_end_object(&json);
			if (!result->total || !result->value.is_available)
				continue;
			json_begin_object(&json, NULL);
			write_prefix(&json, counts, row);
			write_part(&json, result);
			json_end_object(&json);
		}
	}
}
