/* pmt compare: runs commands in turn, and says how they differ. */
#include "base/cli/command.h"
#include "base/cli/output.h"
#include "base/cli/progress.h"
#include "base/file.h"
#include "base/str.h"
#include "cmd/common/event_options.h"
#include "cmd/compare/print.h"
#include "cmd/compare/split_cmdline.h"
#include "cmd/simulate/hint.h"
#include "cmd/simulate/options.h"
#include "cmd/stat/repeat.h"
#include "cmd/stat/simulate.h"
#include "pmu/event/parse_events.h"
#include "pmu/event/slots.h"

#define EXIT_UNDECIDED 3
/* Without --max-runs, an undecided limit doubles the runs three times. */
#define MOST_RUNS_FACTOR 8

struct compare_options {
	struct event_options events;
	struct simulate_options simulate;
	uint32_t runs, most_runs; /* 0 if not given */
	const char *warmups;
	struct strings limits;
	const char *output;
	bool shell, show_output, json, markdown, csv;
};

#define FIELD(name) OPT_FIELD(struct compare_options, name)

static const struct option_spec compare_option_specs[] = {
	{ OPT_GROUP(struct compare_options, events, event_option_specs) },
	{ 'r', "repeat", "N", "measure each command N times (10; if simulated, 3)", FIELD(runs),
	  .min = 2 },
	{ 0, "runs", OPT_ALIAS },
	{ 0, "max-runs", "N", "while a limit is undecided, add runs up to N (8 times -r)",
	  FIELD(most_runs), .min = 2 },
	{ 'w', "warmup", "N", "first run each N times unmeasured (1; if simulated, 0)",
	  FIELD(warmups) },
	{ OPT_GROUP(struct compare_options, simulate, simulate_option_specs) },
	{ 0, "fail-above", "EVENT=PERCENT", "exit with 1 if EVENT rose by more, 3 if undecided",
	  FIELD(limits) },
	{ 0, "shell", NULL, "run each command through /bin/sh", FIELD(shell) },
	{ 0, "show-output", NULL, "do not discard the commands' output", FIELD(show_output) },
	{ 'j', "json", NULL, "print JSON, with every run's values", FIELD(json) },
	{ 0, "markdown", NULL, "print Markdown", FIELD(markdown) },
	{ 0, "csv", NULL, "print CSV", FIELD(csv) },
	{ 'o', "output", "FILE", "write the results to FILE, not to stdout", FIELD(output) },
	OPT_VERBOSE,
	{ 0 },
};

/* The defaults for measured or for simulated runs. */
struct method {
	const char *events;
	uint32_t runs, warmups;
	bool has_usage; /* wall time and peak memory are the command's own */
};

static const struct method measuring = {
	"task-clock,page-faults,cycles,instructions,cache-misses,branch-misses", 10, 1, true
};
/* Simulated counts should repeat exactly, so a few runs are enough to show if they do not. */
static const struct method simulating = {
	"instructions,L1-dcache-load-misses,cache-misses,branch-misses", 3, 0, false
};

struct compare_plan {
	struct event_list events;
	size_t own_names; /* how many names were not added for a limit */
	struct cache_config caches;
	struct run_request request;
};

static void compare_plan_release(struct compare_plan *plan)
{
	event_list_release(&plan->events);
}

static bool add_commands(const struct compare_options *options, struct operands operands,
			 struct comparison *comparison, struct error *err)
{
	if (operands.len < 2) {
		error_set(err, 0, "a comparison needs at least two commands");
		return error_hint(err,
				  "quote each, as in: pmt compare './old input' './new input'");
	}
	for (size_t i = 0; i < operands.len; i++) {
		const char *text = operands.at[i];
		char **argv = options->shell ? shell_argv(text, &comparison->arena) :
					       split_cmdline(text, &comparison->arena, err);

		comparison_add_command(comparison, text, argv);
		if (!argv)
			return error_prefix(err, "command %s", comparison->commands.at[i].label);
	}
	return true;
}

/* Splits at the last '=', because an event's name may hold others. */
static const char *parse_limit(const char *text, double *percent, struct arena *arena,
			       struct error *err)
{
	char *name = arena_strdup(arena, text), *number = strrchr(name, '=');

	if (number && number != name) {
		*number++ = '\0';
		if (str_ends_with(number, "%"))
			number[strlen(number) - 1] = '\0';
		if (parse_real(number, percent) && *percent >= 0)
			return name;
	}
	error_set(err, 0, "--fail-above takes EVENT=PERCENT, with 0 or more, not '%s'", text);
	error_hint(err, "as in instructions=2, wall-time=5%% or peak-memory=10");
	return NULL;
}

static void set_limit(struct compare_metric *metric, double percent)
{
	metric->has_limit = true;
	metric->limit_percent = percent;
}

static bool add_limit(const char *text, struct host *host, struct event_list *events,
		      struct comparison *comparison, struct error *err)
{
	double percent;
	const char *name = parse_limit(text, &percent, &comparison->arena, err);
	size_t first_name = events->names.len, first_metric = comparison->metrics.len;

	if (!name)
		return false;
	vector_for_each(struct compare_metric, metric, &comparison->metrics) {
		if (str_equal(metric->name, name)) {
			set_limit(metric, percent);
			return true;
		}
	}
	if (str_equal(name, "wall-time") || str_equal(name, "peak-memory")) {
		error_set(err, 0, "%s cannot be simulated: it would be valgrind's", name);
		return error_hint(err, "limit instructions instead, or leave out --simulate");
	}
	if (!event_list_parse(events, host, name, err))
		return error_hint(err, "--fail-above also takes wall-time and peak-memory");

	size_t typed_names = events->names.len;

	/* A slots leader that is added comes first, and has no limit. */
	event_list_lead_with_slots(events, first_name, host);
	comparison_add_events(comparison, events, first_name + events->names.len - typed_names);
	for (size_t i = first_metric; i < comparison->metrics.len; i++)
		set_limit(&comparison->metrics.at[i], percent);
	return true;
}

static bool choose_runs(const struct compare_options *options, const struct method *method,
			struct comparison *comparison, struct error *err)
{
	static const struct option_spec warmups = { .type = OPTION_U32 };

	if (options->most_runs && !options->limits.len) {
		error_set(err, 0,
			  "--max-runs needs --fail-above: runs are added only to decide a limit");
		return error_hint(err, "set the number of runs with -r");
	}
	if (options->most_runs && options->most_runs < options->runs)
		return error_set(err, 0, "--max-runs %u is less than -r %u", options->most_runs,
				 options->runs);
	comparison->first_runs = comparison->most_runs = options->runs ? options->runs :
									 method->runs;
	if (options->most_runs)
		comparison->most_runs = options->most_runs;
	else if (options->limits.len)
		comparison->most_runs = (uint32_t)MIN(
			(uint64_t)comparison->first_runs * MOST_RUNS_FACTOR, UINT32_MAX);
	comparison->first_runs = MIN(comparison->first_runs, comparison->most_runs);
	comparison->warmups = method->warmups;
	return !options->warmups ||
	       option_set(&warmups, &comparison->warmups, "--warmup", options->warmups, err);
}

static bool make_plan(const struct compare_options *options, struct operands operands,
		      struct host *host, struct compare_plan *plan, struct comparison *comparison,
		      struct error *err)
{
	const struct method *method = &measuring;
	struct event_list *events = &plan->events;

	if (options->json + options->markdown + options->csv > 1)
		return options_conflict(options->json ? "--json" : "--markdown",
					options->csv ? "--csv" : "--markdown", "choose one format",
					err);
	plan->request.target.is_silenced = !options->show_output;
	plan->request.counters.events = events;
	if (simulate_options_given(&options->simulate)) {
		if (!simulate_options_resolve(&options->simulate, host, &plan->caches, err))
			return false;
		events->simulated = true;
		plan->request.producer = simulated_counting(&plan->caches);
		method = &simulating;
	}
	if (!choose_runs(options, method, comparison, err) ||
	    !add_commands(options, operands, comparison, err))
		return false;
	if (!event_options_resolve(&options->events, method->events, host, events, err))
		return simulate_hint_unknown_event("compare", &options->events, operands.at, host,
						   err);
	plan->own_names = events->names.len;
	if (method->has_usage)
		comparison_add_usage(comparison);
	comparison_add_events(comparison, events, 0);
	for (size_t i = 0; i < options->limits.len; i++)
		if (!add_limit(options->limits.at[i], host, events, comparison, err))
			return false;
	return true;
}

/* Suggests --simulate in a note, or in the error if the comparison has failed. */
static void suggest_simulation(const struct compare_options *options, struct operands operands,
			       const struct compare_plan *plan, struct host *host,
			       struct comparison *comparison, struct error *err)
{
	const struct event_list *events = &plan->events;
	SCOPED(strbuf) kept = { 0 };

	if (plan->request.producer.count)
		return;
	vector_for_each(const struct compare_metric, metric, &comparison->metrics)
		if (metric->has_limit && metric->kind == COMPARE_EVENT &&
		    name_can_be_simulated(events, &events->names.at[metric->event_name]))
			simulate_hint_add_option(&kept, "--fail-above",
						 arena_printf(&comparison->arena, "%s=%g%%",
							      metric->name, metric->limit_percent));
	if (options->shell)
		simulate_hint_add_option(&kept, "--shell", NULL);

	struct simulate_hint hint = { "compare", events,
				      options->events.lists.len ? plan->own_names : 0, kept.at,
				      operands.at };

	if (error_is_set(err))
		simulate_hint_error(&hint, host, err);
	else
		simulate_hint_note(&hint, host, &comparison->notes);
}

static void show_progress(void *progress, uint64_t done, uint64_t total)
{
	progress_update(progress, done, total);
}

static bool measure(const struct compare_options *options, const struct run_request *request,
		    struct host *host, struct comparison *comparison, struct error *err)
{
	SCOPED(progress) progress = { 0 };

	if (!options->show_output)
		progress_init(&progress, "comparing", 0);
	return comparison_run(comparison, request, host,
			      (struct comparison_observer){ show_progress, &progress }, err);
}

static bool streams_are_joined(void)
{
	struct stat out, errors;

	return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
	       file_is_same(&out, &errors);
}

static bool print_results(const struct compare_options *options,
			  const struct comparison *comparison, struct output *output,
			  struct error *err)
{
	struct text_output aside = terminal_output(stderr);

	/* Text starts with the same lines, and a terminal or a log need not show them twice. */
	if (options->json || options->markdown || options->csv || output->path ||
	    !streams_are_joined())
		compare_write_undecided(comparison, &aside);
	if (options->json)
		compare_write_json(comparison, output->text.file);
	else if (options->markdown)
		compare_write_markdown(comparison, output->text.file);
	else if (options->csv)
		compare_write_csv(comparison, output->text.file);
	else
		compare_write_text(comparison, &output->text);
	if (!output_close(output, err))
		return false;
	if (!options->json && !options->markdown)
		compare_write_notes(comparison, &aside);
	compare_write_regressions(comparison, &aside);
	return true;
}

static int run_compare(const void *parsed, struct operands operands, struct error *err)
{
	static const int statuses[] = { [LIMIT_KEPT] = EXIT_SUCCESS,
					[LIMIT_UNDECIDED] = EXIT_UNDECIDED,
					[LIMIT_EXCEEDED] = EXIT_FAILURE };
	const struct compare_options *options = parsed;
	OWNED(host) *host = host_new_described(err);
	SCOPED(compare_plan) plan = { 0 };
	SCOPED(comparison) comparison = { 0 };
	SCOPED(output) output = { 0 };

	if (!host || !make_plan(options, operands, host, &plan, &comparison, err) ||
	    !output_open(&output, options->output, stdout, RESULT_REPLACE, err))
		return EXIT_OWN_FAILURE;

	bool measured = measure(options, &plan.request, host, &comparison, err);

	suggest_simulation(options, operands, &plan, host, &comparison, err);
	if (measured && !print_results(options, &comparison, &output, err))
		return EXIT_OWN_FAILURE;
	if (comparison.stop_signal)
		return status_after_signal(comparison.stop_signal);
	if (!measured)
		return EXIT_OWN_FAILURE;
	return statuses[comparison_verdict(&comparison)];
}

const struct command compare_command = {
	.name = "compare",
	.summary = "tell whether one command is faster than another",
	.usage = "[OPTIONS] 'COMMAND A' 'COMMAND B'...",
	.operand = "PROGRAM",
	.examples = "pmt compare './old input' './new input'\n"
		    "pmt compare -e instructions --fail-above instructions=2 ./old ./new\n"
		    "pmt compare --simulate --fail-above instructions=1% ./old ./new\n"
		    "pmt compare --shell --markdown 'sort big | uniq' 'sort -u big'",
	.options = compare_option_specs,
	.options_size = sizeof(struct compare_options),
	.usage_status = EXIT_OWN_FAILURE,
	.run = run_compare,
};
