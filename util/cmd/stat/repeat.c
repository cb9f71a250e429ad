/* stat -r: repeats a run, and takes the mean and deviation of its counts. */
#include "cmd/stat/repeat.h"

#include <math.h>

#include "base/cli/command.h"
#include "cmd/stat/statistics.h"
#include "pmu/target/signals.h"

struct row_sums {
	struct counter_value *raw; /* one for each event */
	struct stats *names;
};

/* The first run's counts become the mean, so its arena holds the sums. */
struct series {
	struct counts *mean;
	uint32_t runs;
	struct row_sums *rows;
	struct stats elapsed_ns, user_ns, system_ns;
};

void notes_merge_run(struct notes *notes, const struct notes *run)
{
	/* The note on missing CPU time has a percentage that differs in every run. */
	vector_for_each(const struct note, note, run)
		if (!id_is(note->id, ID_MISSING_CPU_TIME) || !notes_find(notes, note->id))
			notes_add_copy(notes, "", note);
}

void outcome_describe_failure(const struct target_outcome *outcome, struct strbuf *out)
{
	if (outcome->signal)
		strbuf_printf(out, "was killed by signal %d (%s)", outcome->signal,
			      strsignal(outcome->signal));
	else
		strbuf_printf(out, "exited with status %d", outcome->exit_status);
}

static void series_begin(struct series *series, struct counts *first)
{
	const struct event_list *list = first->events;
	struct arena *arena = &first->arena;

	series->mean = first;
	series->rows = arena_alloc(arena, first->rows.len * sizeof(*series->rows));
	for (size_t i = 0; i < first->rows.len; i++)
		series->rows[i] = (struct row_sums){
			arena_alloc(arena, list->events.len * sizeof(struct counter_value)),
			arena_alloc(arena, list->names.len * sizeof(struct stats)),
		};
}

static void add_row(struct series *series, const struct counts *run, size_t index)
{
	const struct event_list *list = run->events;
	const struct aggr_row *row = &run->rows.at[index];
	struct row_sums *sums = &series->rows[index];
	struct counts *mean = series->mean;

	for (size_t i = 0; i < list->names.len; i++)
		stats_add(&sums->names[i],
			  (double)counts_value(run, row, &list->names.at[i]).count);
	for (size_t i = 0; i < list->events.len; i++) {
		struct counter_value *kept = &mean->rows.at[index].raw[i];

		counter_value_add(&sums->raw[i], &row->raw[i]);
		/* A run without a count is not a run with a count of 0. */
		if (kept->status == COUNT_COUNTED && row->raw[i].status != kept->status) {
			kept->status = row->raw[i].status;
			if (!mean->facts[i].reason)
				mean->facts[i].reason = arena_strdup(&mean->arena,
								     run->facts[i].reason);
		}
	}
}

static bool series_add(struct series *series, const struct counts *run, struct error *err)
{
	if (run->rows.len != series->mean->rows.len)
		return error_set(err, 0, "the set of online CPUs changed");
	for (size_t i = 0; i < run->rows.len; i++)
		add_row(series, run, i);
	stats_add(&series->elapsed_ns, (double)run->outcome.elapsed_ns);
	stats_add(&series->user_ns, (double)run->outcome.user_ns);
	stats_add(&series->system_ns, (double)run->outcome.system_ns);
	if (!series->mean->partial)
		series->mean->partial = arena_strdup(&series->mean->arena, run->partial);
	if (run != series->mean)
		notes_merge_run(&series->mean->notes, &run->notes);
	series->runs++;
	return true;
}

static uint64_t divide_rounded(uint64_t sum, uint32_t runs)
{
	return sum / runs + (sum % runs > (runs - 1) / 2);
}

static struct counter_value mean_raw(struct counter_value sum, enum count_status status,
				     uint32_t runs)
{
	struct counter_value mean = {
		.status = status,
		.value = divide_rounded(sum.value, runs),
		.enabled_ns = divide_rounded(sum.enabled_ns, runs),
		.running_ns = divide_rounded(sum.running_ns, runs),
		.elsewhere_ns = divide_rounded(sum.elsewhere_ns, runs),
		.parts = { divide_rounded(sum.parts.estimate, runs),
			   divide_rounded(sum.parts.enabled_ns, runs) },
	};

	/* Rounding must not hide that a run was scaled. */
	if (sum.running_ns < sum.enabled_ns && mean.running_ns == mean.enabled_ns)
		mean.enabled_ns++;
	return mean;
}

static struct spread spread_of(const struct stats *stats)
{
	return (struct spread){ stats_mean(stats), stats_deviation(stats) };
}

static void series_finish(const struct series *series)
{
	struct counts *mean = series->mean;
	const struct event_list *list = mean->events;

	mean->runs = series->runs;
	for (size_t index = 0; index < mean->rows.len; index++) {
		struct aggr_row *row = &mean->rows.at[index];
		const struct row_sums *sums = &series->rows[index];

		row->spreads = arena_alloc(&mean->arena, list->names.len * sizeof(struct spread));
		for (size_t i = 0; i < list->names.len; i++)
			row->spreads[i] = spread_of(&sums->names[i]);
		for (size_t i = 0; i < list->events.len; i++)
			row->raw[i] = mean_raw(sums->raw[i], row->raw[i].status, mean->runs);
	}
	mean->elapsed_ns = spread_of(&series->elapsed_ns);
	mean->user_ns = spread_of(&series->user_ns);
	mean->system_ns = spread_of(&series->system_ns);
	mean->outcome.elapsed_ns = (uint64_t)llround(mean->elapsed_ns.mean);
	mean->outcome.user_ns = (uint64_t)llround(mean->user_ns.mean);
	mean->outcome.system_ns = (uint64_t)llround(mean->system_ns.mean);
}

static bool ends_series(const struct run_result *run)
{
	return run->stop_signal || run->counts.outcome.exit_status;
}

/* `failure` is set if the run that ended the series gave no counts at all. */
static void note_early_end(const struct series *series, uint32_t times,
			   const struct run_result *last, const struct error *failure)
{
	struct counts *mean = series->mean;
	SCOPED(strbuf) text = { 0 };
	int status = last->counts.outcome.exit_status;

	strbuf_printf(&text, "run %u ", series->runs + 1);
	if (times)
		strbuf_printf(&text, "of %u ", times);
	if (last->stop_signal) {
		strbuf_add_text(&text, "was interrupted");
		status = status_after_signal(last->stop_signal);
	} else if (error_is_set(failure)) {
		strbuf_add_text(&text, "could not be made");
		status = last->launch_status ? last->launch_status : EXIT_OWN_FAILURE;
	} else {
		outcome_describe_failure(&last->counts.outcome, &text);
	}
	if (series->runs)
		notes_add(&mean->notes, NOTE_WRONG, "stopped early",
			  "%s: the counts are of the %u before it", text.at, series->runs);
	else
		notes_add(&mean->notes, NOTE_WRONG, "stopped early",
			  "%s: the counts are of that run alone", text.at);
	if (error_is_set(failure) && !last->stop_signal)
		notes_add_error(&mean->notes, "failed run", failure);
	mean->outcome.exit_status = status;
}

static bool check_repeatable(const struct run_request *request, struct error *err)
{
	if (!request->target.argv) {
		error_set(err, 0, "-r needs a command to repeat");
		return error_hint(err, "add one that sets the length of a run, such as 'sleep 1'");
	}
	return true;
}

bool run_repeatedly(const struct run_request *request, uint32_t times, struct host *host,
		    struct run_result *result, struct error *err)
{
	if (times == 1)
		return run_count(request, host, result, err);

	SCOPED(signals) signals = { .fd = -1 };
	SCOPED(run_result) next = { 0 };
	struct run_request each = *request;
	const struct run_result *last = result;
	struct series series = { 0 };
	struct error failure = { 0 };

	each.keeps_input = true;
	each.target.signals = &signals;
	if (!check_repeatable(request, err) || !signals_capture(&signals, err) ||
	    !run_count(&each, host, result, err))
		return false;
	series_begin(&series, &result->counts);
	while (!ends_series(last) && series_add(&series, &last->counts, &failure) &&
	       series.runs != times) {
		last = &next;
		if (!run_count(&each, host, &next, &failure))
			break;
	}
	if (series.runs > 1)
		series_finish(&series);
	if (!times || series.runs < times)
		note_early_end(&series, times, last, &failure);
	return true;
}
