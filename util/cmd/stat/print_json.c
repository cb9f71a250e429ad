/* Counts under perf's JSON keys, one object a line, and metrics as objects that follow them. */
#include "base/table/json.h"
#include "cmd/stat/metrics.h"
#include "cmd/stat/print_private.h"

static const char *const scope_keys[] = {
	[AGGR_THREAD] = "thread", [AGGR_PROCESS] = "process", [AGGR_CPU] = "cpu",
	[AGGR_CORE] = "core",	  [AGGR_SOCKET] = "socket",   [AGGR_NODE] = "node",
};

static void write_place(struct json *json, const struct counts *counts,
			const struct aggr_row *scope)
{
	if (counts->interval_end_ns)
		json_real(json, "interval", (double)counts->interval_end_ns / NS_PER_SECOND,
			  STAT_INTERVAL_DECIMALS);
	if (scope->kind == AGGR_UNATTRIBUTED)
		json_flag(json, "unattributed", true);
	else if (scope->kind != AGGR_GLOBAL)
		json_string(json, scope_keys[scope->kind], scope->label);
	if (stat_scope_groups_cpus(scope->kind))
		json_integer(json, "aggregate-number", scope->cpu_count);
	json_flag_if_set(json, "simulated", counts->simulation);
	json_flag_if_set(json, "partial", counts->partial);
}

/* perf's "counter-value" is a string even when it holds a number. */
static void write_value(struct json *json, const struct stat_value *tally)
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

static void write_counter(struct json *json, const struct counts *counts,
			  const struct aggr_row *scope, const struct stat_row *row)
{
	const struct stat_value *tally = &row->tally;

	json_begin_object(json, NULL);
	write_place(json, counts, scope);
	write_value(json, tally);
	json_string(json, "unit", tally->name->unit);
	json_string(json, "event", tally->name->text);
	write_spread(json, tally->spread, counts->runs, tally->name->scale);
	if (tally->status == COUNT_COUNTED || tally->status == COUNT_NOT_COUNTED) {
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
	const struct aggr_row *scope;
	struct stat_row row;

	for (size_t i = 0; (scope = stat_shown_scope(counts, i)); i++)
		vector_for_each(const struct event_name, name, &counts->events->names)
			if (stat_row_init(&row, counts, scope, name))
				write_counter(&json, counts, scope, &row);
	for (size_t i = 0; i < time_count; i++) {
		json_begin_object(&json, NULL);
		json_string(&json, "metric", times[i].metric);
		json_real(&json, "metric-value", times[i].seconds.mean, 9);
		json_string(&json, "metric-unit", "seconds");
		write_spread(&json, &times[i].seconds, counts->runs, 1);
		json_end_object(&json);
	}
}

static void write_doubts(struct json *json, const struct metric_result *result)
{
	json_flag_if_set(json, "scaled", result->value.scaled);
	json_flag_if_set(json, "user-only", result->value.user_only);
	json_flag_if_set(json, "approximate", metric_is_approximate(result));
}

/* Such as "lsu.cpi". */
static void write_part(struct json *json, const struct metric_result *node)
{
	const struct metric *total = node->total->chosen->metric;
	OWNED_MEMORY char *name = xasprintf("%s.%s", node->chosen->metric->name, total->name);
	double part = metric_part_of_total(node);

	json_string(json, "metric", name);
	json_real(json, "metric-value", part, stat_metric_decimals(part, 6));
	json_string(json, "metric-unit", total->unit ? total->unit : "");
	write_doubts(json, node);
}

static void write_metric(struct json *json, const struct metric_result *result)
{
	const struct chosen_metric *chosen = result->chosen;
	const struct metric *metric = chosen->metric;
	const struct metric_value *value = &result->value;

	json_string(json, "metric", metric->name);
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
	if (metric->flag)
		json_flag(json, "flagged", value->is_flagged);
	json_flag_if_set(json, "bottleneck", result->is_bottleneck);
	write_doubts(json, result);
}

void stat_write_metrics_json(const struct stat_view *view, const struct counts *counts)
{
	struct json json = { .file = view->out->file };
	SCOPED(metric_results) results = { 0 };
	const struct aggr_row *scope;

	for (size_t i = 0; (scope = stat_shown_scope(counts, i)); i++) {
		metric_results_compute(&results, view->metrics, counts, scope);
		vector_for_each(const struct metric_result, result, &results) {
			json_begin_object(&json, NULL);
			write_place(&json, counts, scope);
			write_metric(&json, result);
			json_end_object(&json);
			if (!result->total || !result->value.is_available)
				continue;
			json_begin_object(&json, NULL);
			write_place(&json, counts, scope);
			write_part(&json, result);
			json_end_object(&json);
		}
	}
}
