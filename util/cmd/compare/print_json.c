/* Prints a comparison as JSON. */
#include "base/table/json.h"
#include "cmd/compare/print.h"

static void write_estimate(struct json *json, const char *key, struct estimate estimate,
			   double scale)
{
	json_begin_object(json, key);
	json_exact_real(json, "value", estimate.value * scale);
	json_exact_real(json, "low", estimate.low * scale);
	json_exact_real(json, "high", estimate.high * scale);
	json_end_object(json);
}

static void write_change(struct json *json, const struct compare_metric *metric,
			 const struct measurement *measurement)
{
	const struct change *change = &measurement->change;

	json_string(json, "verdict", compare_direction_name(change));
	write_estimate(json, "difference", change->difference, metric->scale);
	if (change->has_percent)
		write_estimate(json, "percent", change->percent, 1);
	if (metric->has_limit) {
		json_exact_real(json, "limit-percent", metric->limit_percent);
		json_flag(json, "regression", measurement->verdict == LIMIT_EXCEEDED);
		json_flag(json, "undecided", measurement->verdict == LIMIT_UNDECIDED);
	}
}

static void write_measurement(struct json *json, const struct comparison *comparison,
			      const struct compare_metric *metric,
			      const struct measurement *measurement)
{
	json_begin_object(json, NULL);
	json_string(json, "name", metric->name);
	json_string(json, "unit", metric->unit);
	json_flag_if_set(json, "simulated", comparison->simulation);
	if (measurement->missing) {
		json_string(json, "reason", measurement->missing);
	} else {
		json_exact_real(json, "mean", stats_mean(&measurement->stats) * metric->scale);
		json_exact_real(json, "stddev",
				stats_deviation(&measurement->stats) * metric->scale);
	}
	if (measurement->is_compared)
		write_change(json, metric, measurement);
	json_flag_if_set(json, "partial", measurement->is_partial);
	json_flag_if_set(json, "scaled", measurement->scaled);
	json_flag_if_set(json, "user-only", measurement->user_only);
	json_flag_if_set(json, "upper-bound", measurement->is_upper_bound);
	json_string_if_set(json, "source", measurement->source);
	json_string_if_set(json, "covers", measurement->covers);
	json_begin_array(json, "values");
	vector_for_each(const double, value, &measurement->values)
		json_exact_real(json, NULL, *value * metric->scale);
	json_end_array(json);
	json_end_object(json);
}

void compare_write_json(const struct comparison *comparison, FILE *file)
{
	struct json json = { .file = file };

	json_begin_object(&json, NULL);
	json_flag(&json, "undecided", comparison_verdict(comparison) == LIMIT_UNDECIDED);
	json_flag(&json, "regression", comparison_verdict(comparison) == LIMIT_EXCEEDED);
	json_integer(&json, "runs", comparison->runs);
	json_integer(&json, "max-runs", comparison->most_runs);
	json_integer(&json, "warmups", comparison->warmups);
	json_integer(&json, "confidence-percent", CONFIDENCE_PERCENT);
	json_real(&json, "interval-confidence-percent", 100 * comparison->confidence, 4);
	json_flag_if_set(&json, "simulated", comparison->simulation);
	json_flag_if_set(&json, "interrupted", comparison->stop_signal);
	json_begin_array(&json, "commands");
	for (size_t i = 0; i < comparison->commands.len; i++) {
		json_begin_object(&json, NULL);
		json_string(&json, "label", comparison->commands.at[i].label);
		json_string(&json, "command", comparison->commands.at[i].text);
		json_begin_array(&json, "results");
		vector_for_each(const struct compare_metric, metric, &comparison->metrics)
			write_measurement(&json, comparison, metric, &metric->measurements[i]);
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_note_strings(&json, "notes", &comparison->notes);
	json_end_object(&json);
}
