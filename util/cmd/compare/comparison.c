/* Runs the commands of pmt compare in turn, and checks their changes against the limits. */
#include "cmd/compare/comparison.h"

#include <inttypes.h>
#include <math.h>

#include "cmd/stat/repeat.h"
#include "pmu/target/signals.h"

/* The child faults in code, 64 KiB at a time, between recording its RSS and its exec. */
#define INHERITED_MEMORY_SLACK_BYTES (512 * UINT64_C(1024))

void comparison_add_command(struct comparison *comparison, const char *text, char *const *argv)
{
	size_t index = comparison->commands.len;
	const char *label = index < 26 ? arena_printf(&comparison->arena, "%c", 'A' + (int)index) :
					 arena_printf(&comparison->arena, "%zu", index + 1);

	vector_push(&comparison->commands, (struct compared_command){ label, text, argv });
}

static void add_metric(struct comparison *comparison, struct compare_metric metric)
{
	metric.measurements = arena_alloc(&comparison->arena,
					  comparison->commands.len * sizeof(struct measurement));
	vector_push(&comparison->metrics, metric);
}

void comparison_add_usage(struct comparison *comparison)
{
	add_metric(comparison, (struct compare_metric){ COMPARE_WALL_TIME, "wall-time", "msec",
							1.0 / NS_PER_MS });
	add_metric(comparison, (struct compare_metric){ COMPARE_PEAK_MEMORY, "peak-memory", "KiB",
							1.0 / 1024 });
}

void comparison_add_events(struct comparison *comparison, const struct event_list *events,
			   size_t first)
{
	for (size_t i = first; i < events->names.len; i++) {
		const struct event_name *name = &events->names.at[i];

		add_metric(comparison, (struct compare_metric){ COMPARE_EVENT, name->text,
								name->unit, name->scale, i });
	}
}

void comparison_release(struct comparison *comparison)
{
	vector_for_each(struct compare_metric, metric, &comparison->metrics)
		for (size_t i = 0; i < comparison->commands.len; i++)
			vector_release(&metric->measurements[i].values);
	vector_release(&comparison->metrics);
	vector_release(&comparison->commands);
	notes_release(&comparison->notes);
	arena_release(&comparison->arena);
}

static void keep_first(const char **kept, const char *text, struct arena *arena)
{
	if (!*kept)
		*kept = arena_strdup(arena, text);
}

static double read_event(const struct counts *counts, size_t name, struct measurement *measurement,
			 struct arena *arena)
{
	struct stat_value value = counts_total_value(counts, &counts->events->names.at[name]);

	if (value.status != COUNT_COUNTED) {
		keep_first(&measurement->missing,
			   value.facts.reason ? value.facts.reason : "it was not counted", arena);
		return NAN;
	}
	measurement->is_partial |= counts->partial != NULL;
	measurement->scaled |= value.scaled;
	measurement->user_only |= value.facts.user_only;
	keep_first(&measurement->source, value.facts.source, arena);
	keep_first(&measurement->covers, value.facts.covers, arena);
	return (double)value.count;
}

static double read_metric(const struct compare_metric *metric, const struct counts *counts,
			  struct measurement *measurement, struct arena *arena)
{
	const struct target_outcome *outcome = &counts->outcome;

	if (metric->kind == COMPARE_EVENT)
		return read_event(counts, metric->event_name, measurement, arena);
	if (metric->kind == COMPARE_WALL_TIME)
		return (double)outcome->elapsed_ns;
	measurement->is_upper_bound |= outcome->peak_memory_bytes <=
				       outcome->inherited_memory_bytes +
					       INHERITED_MEMORY_SLACK_BYTES;
	return (double)outcome->peak_memory_bytes;
}

/* A limit that cannot be checked must never pass. */
static bool check_limit(const struct compare_metric *metric, const struct measurement *measurement,
			const struct counts *counts, struct error *err)
{
	const char *partial = measurement->is_partial ? counts->partial : NULL;
	const char *reason = measurement->missing ? measurement->missing : partial;

	if (!metric->has_limit || !reason)
		return true;
	error_set(err, 0, "cannot check the limit on '%s': %s", metric->name, reason);
	if (metric->kind == COMPARE_EVENT)
		err->id = counts_total_value(counts, &counts->events->names.at[metric->event_name])
				  .facts.reason_id;
	return !counts->simulation && measurement->missing &&
	       error_hint(err, "limit an event that can be counted here: see 'pmt test'");
}

/* Fails if the baseline is only an upper bound and no rise shows: that proves nothing. */
static bool check_bounded_limit(const struct comparison *comparison,
				const struct compare_metric *metric, struct error *err)
{
	if (!metric->has_limit || !metric->measurements[BASELINE].is_upper_bound ||
	    comparison_verdict(comparison) == LIMIT_EXCEEDED)
		return true;
	error_set(err, 0, "cannot check the limit on '%s': command A is too small to measure it",
		  metric->name);
	return error_hint(err, "limit page-faults instead");
}

static bool record_run(struct comparison *comparison, size_t command, const struct counts *counts,
		       struct error *err)
{
	keep_first(&comparison->simulation, counts->simulation, &comparison->arena);
	notes_merge_run(&comparison->notes, &counts->notes);
	vector_for_each(const struct compare_metric, metric, &comparison->metrics) {
		struct measurement *measurement = &metric->measurements[command];
		double value = read_metric(metric, counts, measurement, &comparison->arena);

		vector_push(&measurement->values, value);
		if (!check_limit(metric, measurement, counts, err))
			return false;
	}
	return true;
}

static void conclude_metric(struct comparison *comparison, const struct compare_metric *metric)
{
	const struct measurement *baseline = &metric->measurements[BASELINE];

	for (size_t i = 0; i < comparison->commands.len; i++) {
		struct measurement *own = &metric->measurements[i];

		own->values.len = comparison->runs;
		own->is_compared = false;
		own->verdict = LIMIT_KEPT;
		if (own->missing)
			continue;
		own->stats = (struct stats){ 0 };
		vector_for_each(const double, value, &own->values)
			stats_add(&own->stats, *value);
		if (own->is_upper_bound)
			notes_add(&comparison->notes, NOTE_INFO, "peak memory",
				  "%s marked 'at most' may be {that of the copy of pmt that became "
				  "the command: the kernel keeps the peak across exec|pmt's own, "
				  "from before exec}",
				  metric->name);
		own->is_compared = own != baseline && !baseline->missing &&
				   !(own->is_upper_bound && baseline->is_upper_bound);
		if (!own->is_compared)
			continue;
		own->change = change_between(&baseline->stats, &own->stats, comparison->confidence);
		if (metric->has_limit)
			own->verdict = change_against_limit(&baseline->stats, &own->stats,
							    metric->limit_percent,
							    comparison->confidence);
	}
}

/* Computes changes and verdicts from the first `comparison->runs` runs of each command. */
static void look(struct comparison *comparison)
{
	size_t tests = 0;

	vector_for_each(const struct compare_metric, metric, &comparison->metrics)
		tests += metric->has_limit ? comparison->commands.len - 1 : 0;
	comparison->confidence = look_confidence(comparison->first_runs, comparison->most_runs,
						 MAX(tests, 1));
	vector_for_each(const struct compare_metric, metric, &comparison->metrics)
		conclude_metric(comparison, metric);
}

static uint64_t planned_runs(const struct comparison *comparison)
{
	return ((uint64_t)comparison->warmups + comparison->runs) * comparison->commands.len;
}

/* After the planned runs, plans more if a limit is undecided and none is exceeded. */
static void plan_more_runs(struct comparison *comparison)
{
	look(comparison);
	if (comparison_verdict(comparison) == LIMIT_UNDECIDED)
		comparison->runs = next_look(comparison->runs, comparison->most_runs);
}

static bool conclude(struct comparison *comparison, uint64_t rounds, struct error *err)
{
	if (rounds < (uint64_t)comparison->warmups + 2)
		return error_set(err, 0, "interrupted before each command had been measured twice");
	if (comparison->stop_signal)
		notes_add(&comparison->notes, NOTE_PARTIAL, "interrupted",
			  "interrupted after %" PRIu64 " of %u runs of each",
			  rounds - comparison->warmups, comparison->runs);
	comparison->runs = (uint32_t)(rounds - comparison->warmups);
	look(comparison);
	vector_for_each(const struct compare_metric, metric, &comparison->metrics)
		if (!check_bounded_limit(comparison, metric, err))
			return false;
	return true;
}

static bool fail_run(const struct comparison *comparison, const struct compared_command *command,
		     uint64_t round, const struct target_outcome *outcome, struct error *err)
{
	bool is_warmup = round < comparison->warmups;
	SCOPED(strbuf) failure = { 0 };

	outcome_describe_failure(outcome, &failure);
	return error_set(err, 0, "command %s %s in %s %" PRIu64 ": %s", command->label, failure.at,
			 is_warmup ? "warm-up run" : "run",
			 1 + round - (is_warmup ? 0 : comparison->warmups), command->text);
}

bool comparison_run(struct comparison *comparison, const struct run_request *request,
		    struct host *host, struct comparison_observer observer, struct error *err)
{
	size_t count = comparison->commands.len;
	uint64_t done = 0;
	SCOPED(signals) signals = { .fd = -1 };
	SCOPED(run_result) run = { 0 };
	struct run_request each = *request;

	each.target.signals = &signals;
	if (!signals_capture(&signals, err))
		return false;
	for (comparison->runs = comparison->first_runs; done < planned_runs(comparison); done++) {
		/* Each round starts one command later, so none is always first, or always last. */
		uint64_t round = done / count;
		size_t index = (done + round) % count;
		const struct compared_command *command = &comparison->commands.at[index];

		observer.before_run(observer.context, done, planned_runs(comparison));
		each.target.argv = command->argv;

		bool counted = run_count(&each, host, &run, err);

		comparison->stop_signal = run.stop_signal;
		if (run.stop_signal)
			break;
		if (!counted)
			return run.launch_status && error_prefix(err, "command %s", command->label);
		if (run.counts.outcome.exit_status) {
			fail_run(comparison, command, round, &run.counts.outcome, err);
			return each.target.is_silenced &&
			       error_hint(err, "--show-output lets you see what it prints");
		}
		if (round >= comparison->warmups &&
		    !record_run(comparison, index, &run.counts, err))
			return false;
		if (done + 1 == planned_runs(comparison))
			plan_more_runs(comparison);
	}
	error_clear(err);
	return conclude(comparison, done / count, err);
}

bool compare_metric_is_measured(const struct comparison *comparison,
				const struct compare_metric *metric)
{
	for (size_t i = 0; i < comparison->commands.len; i++)
		if (!metric->measurements[i].missing)
			return true;
	return false;
}

enum limit_verdict comparison_verdict(const struct comparison *comparison)
{
	enum limit_verdict worst = LIMIT_KEPT;

	vector_for_each(const struct compare_metric, metric, &comparison->metrics)
		for (size_t i = 0; i < comparison->commands.len; i++)
			worst = MAX(worst, metric->measurements[i].verdict);
	return worst;
}
