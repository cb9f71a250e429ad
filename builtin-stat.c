/* pmt stat: runs a command and counts its events. */
#include "base/cli/command.h"
#include "base/cli/output.h"
#include "base/str.h"
#include "cmd/common/event_options.h"
#include "cmd/common/output_path.h"
#include "cmd/common/target_options.h"
#include "cmd/simulate/hint.h"
#include "cmd/simulate/options.h"
#include "cmd/stat/cpu_options.h"
#include "cmd/stat/metric_options.h"
#include "cmd/stat/metrics.h"
#include "cmd/stat/print.h"
#include "cmd/stat/repeat.h"
#include "cmd/stat/simulate.h"
#include "cmd/stat/task_options.h"
#include "cmd/stat/timing_options.h"
#include "cmd/stat/warnings.h"

struct stat_options {
	struct event_options events;
	struct metric_options metrics;
	struct target_options target;
	struct task_options tasks;
	struct cpu_options cpus;
	struct timing_options timing;
	struct simulate_options simulate;
	const char *separator;
	const char *output;
	bool no_merge, json, append, null, strict;
	uint32_t runs;
	int verbosity;
};

static bool parse_separator(void *parsed, const char *text, struct error *err)
{
	struct stat_options *options = parsed;

	if (!text[0] || strpbrk(text, "\"\r\n")) {
		error_set(err, 0, "the separator cannot be empty, or hold a quote or a line break");
		return error_hint(err, "try -x, or -x '\\t'");
	}
	options->separator = str_equal(text, "\\t") ? "\t" : text;
	return true;
}

#define FIELD(name) OPT_FIELD(struct stat_options, name)

static const struct option_spec stat_option_specs[] = {
	{ OPT_GROUP(struct stat_options, events, event_option_specs) },
	{ 0, "cputype", "KIND", "on a hybrid CPU, count only on this kind of core",
	  FIELD(events.cputype) },
	{ 0, "no-merge", NULL, "a row for each uncore box and each kind of core", FIELD(no_merge) },
	{ OPT_GROUP(struct stat_options, metrics, metric_option_specs) },
	{ OPT_GROUP(struct stat_options, target, target_option_specs) },
	{ OPT_GROUP(struct stat_options, tasks, task_option_specs) },
	{ OPT_GROUP(struct stat_options, cpus, cpu_option_specs) },
	{ 'r', "repeat", "N", "run the command N times, and show the mean", FIELD(runs),
	  .preset = "1" },
	{ OPT_GROUP(struct stat_options, timing, timing_option_specs) },
	{ OPT_GROUP(struct stat_options, simulate, simulate_option_specs) },
	{ 'n', "null", NULL, "leave out the default events, and only time the run", FIELD(null) },
	{ 'x', "field-separator", "SEP", "print CSV, with SEP between fields",
	  OPT_CALLBACK(parse_separator) },
	{ 'j', "json-output", NULL, "print one JSON object per line", FIELD(json) },
	{ 0, "json", OPT_ALIAS },
	{ 'o', "output", "FILE", "write the counts to FILE, not to stderr", FIELD(output) },
	{ 0, "append", NULL, "add to the end of the file of -o", FIELD(append) },
	{ 'v', "verbose", NULL, "show every note, and each event's encoding and reading",
	  FIELD(verbosity) },
	{ 0, "strict", NULL, "fail if an event cannot be counted", FIELD(strict) },
	{ 'B', "big-num", OPT_IGNORED },
	/* clang-format off */
	OPT_REFUSED('g', "group", .instead = "write a group as -e '{cycles,instructions}'"),
	OPT_REFUSED(0, "all-kernel", .instead = "add :k to each event, as in -e cycles:k"),
	OPT_REFUSED(0, "all-user", .instead = "add :u to each event, as in -e cycles:u"),
	OPT_REFUSED(0, "log-fd", .instead = "use -o /dev/fd/N"),
	OPT_REFUSED(0, "no-big-num", .instead = "-x and -j print plain numbers"),
	OPT_REFUSED(0, "pfm-events", .instead = "-e takes libpfm4's names"),
	OPT_REFUSED(0, "table", .instead = "'pmt compare --json' gives every run's values"),
	OPT_REFUSED('b', "bpf-prog"), OPT_REFUSED('G', "cgroup"), OPT_REFUSED('S', "sync"),
	OPT_REFUSED('T', "transaction"), OPT_REFUSED(0, "bpf-counters"),
	OPT_REFUSED(0, "for-each-cgroup"), OPT_REFUSED(0, "hybrid-merge"),
	OPT_REFUSED(0, "interval-clear"), OPT_REFUSED(0, "iostat"),
	OPT_REFUSED(0, "metric-no-group"), OPT_REFUSED(0, "metric-no-merge"),
	OPT_REFUSED(0, "metric-only"), OPT_REFUSED(0, "no-csv-summary"),
	OPT_REFUSED(0, "no-scale"), OPT_REFUSED(0, "per-cache"), OPT_REFUSED(0, "per-cluster"),
	OPT_REFUSED(0, "per-die"), OPT_REFUSED(0, "percore-show-thread"), OPT_REFUSED(0, "post"),
	OPT_REFUSED(0, "pre"), OPT_REFUSED(0, "quiet"), OPT_REFUSED(0, "scale"),
	OPT_REFUSED(0, "smi-cost"),
	/* clang-format on */
	{ 0 },
};

struct printer {
	const struct stat_view *view;
	struct output *output;
	struct notes shown;
};

static void printer_release(struct printer *printer)
{
	notes_release(&printer->shown);
}

static bool print_counts(struct printer *printer, const struct counts *counts, struct error *err)
{
	stat_write_counts(printer->view, counts);
	return output_flush(printer->output, err);
}

/* Prints the notes not yet shown: with `write_text`, unless they go among CSV or JSON rows. */
static void print_notes(struct printer *printer, const struct notes *notes,
			void (*write_text)(const struct notes *notes))
{
	const struct stat_view *view = printer->view;
	struct notes *shown = &printer->shown;
	size_t old = shown->len;

	notes_append(shown, notes);
	if (shown->len == old)
		return;

	struct notes news = { shown->at + old, shown->len - old };

	if (view->format != STAT_TEXT && view->out->file == stderr)
		stat_write_notes(view, &news);
	else
		write_text(&news);
}

static bool print_interval(void *context, struct counts *delta, struct error *err)
{
	struct printer *printer = context;

	if (!print_counts(printer, delta, err))
		return false;
	/* In a stream of CSV or JSON rows, notes wait for the end. */
	if (printer->view->format == STAT_TEXT || printer->view->out->file != stderr)
		print_notes(printer, &delta->notes, terminal_write_early_notes);
	return true;
}

static bool print_results(struct printer *printer, const struct counts *counts, bool with_counts,
			  struct error *err)
{
	if (with_counts && !print_counts(printer, counts, err))
		return false;
	/* A file of measured counts in CSV holds nothing but rows. */
	if (printer->view->out->file != stderr &&
	    (printer->view->format != STAT_CSV || counts->simulation))
		stat_write_essential_notes(printer->view, counts);
	print_notes(printer, &counts->notes, terminal_write_notes);
	return output_close(printer->output, err);
}

/* What the options ask for. It owns the request's target, timing and task_aggr. */
struct stat_plan {
	struct event_list events;
	struct metric_plan metrics;
	struct run_request request;
	struct cache_config caches;
	size_t own_names; /* how many names were not added for a metric */
};

static void stat_plan_release(struct stat_plan *plan)
{
	run_timing_release(&plan->request.timing);
	task_aggr_release(&plan->request.counters.task_aggr);
	target_request_release(&plan->request.target);
	metric_plan_release(&plan->metrics);
	event_list_release(&plan->events);
}

/* A model sees one whole run of a command, and has no clock and no pipeline. */
static bool check_simulation(const struct stat_options *options, struct error *err)
{
	static const char only_commands[] = "sees only a command that it starts";
	const struct target_options *target = &options->target;
	const struct timing_options *timing = &options->timing;
	const struct {
		bool is_given;
		const char *name, *reason;
	} conflicts[] = {
		{ target->all_cpus, "-a", only_commands },
		{ target->cpus.len, "-C", only_commands },
		{ target->pids.len, "-p", only_commands },
		{ target->tids.len, "-t", only_commands },
		{ timing->interval_ms, "-I", "has no clock" },
		{ timing->delay_ns, "-D", "has no clock" },
		{ timing->timeout_ms, "--timeout", "has no clock" },
		{ timing->control, "--control", "counts the whole run" },
		{ options->tasks.ptrace, "--ptrace", "has exact rows already" },
		{ target->no_inherit, "-i", "counts every thread and child" },
		{ metric_options_want_tree(&options->metrics), "--topdown", "has no pipeline" },
		{ options->metrics.no_multiplex, "--no-multiplex", "counts all events in one run" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(conflicts); i++) {
		if (!conflicts[i].is_given)
			continue;
		error_set(err, 0, "%s and --simulate cannot be used together", conflicts[i].name);
		return error_hint(err, "a simulation %s: leave out one of the two",
				  conflicts[i].reason);
	}
	return true;
}

static bool make_plan(const struct stat_options *options, char *const *argv, struct host *host,
		      struct stat_plan *plan, struct error *err)
{
	struct run_request *request = &plan->request;
	struct target_request *target = &request->target;
	const struct stat_events *defaults = &measured_stat_events;

	if (simulate_options_given(&options->simulate)) {
		if (!check_simulation(options, err) ||
		    !simulate_options_resolve(&options->simulate, host, &plan->caches, err))
			return false;
		plan->events.simulated = true;
		request->producer = simulated_counting(&plan->caches);
		defaults = &simulated_stat_events;
	}
	plan->events.splits_boxes = options->no_merge;
	request->counters.events = &plan->events;
	request->counters.strict = options->strict;
	if (!metric_options_resolve_events(&options->metrics, &options->events, defaults,
					   options->null, host, &plan->events, err))
		return simulate_hint_unknown_event("stat", &options->events, argv, host, err);
	if (!target_options_resolve(&options->target, argv, target, err) ||
	    !task_options_resolve(&options->tasks, target, &request->counters.task_aggr, err) ||
	    !task_options_check(&options->tasks, target, options->runs, options->timing.interval_ms,
				err) ||
	    !timing_options_resolve(&options->timing, &request->timing, err) ||
	    !cpu_options_resolve(&options->cpus, target, &request->counters.cpu_aggr, err))
		return false;
	plan->own_names = plan->events.names.len;
	return metric_options_apply(&options->metrics, &options->events, host, &plan->events,
				    &plan->metrics, request, err);
}

/* Suggests --simulate in a note, or in the error if the run has failed. */
static void suggest_simulation(const struct stat_options *options, const struct stat_plan *plan,
			       struct host *host, struct notes *notes, struct error *err)
{
	const struct target_request *target = &plan->request.target;
	SCOPED(strbuf) kept = { 0 };
	struct event_list wanted = plan->events; /* borrowed */
	bool keeps_metrics = true;

	if (plan->events.simulated)
		return;
	for (size_t i = plan->own_names; i < plan->events.names.len; i++)
		keeps_metrics &= name_can_be_simulated(&plan->events, &plan->events.names.at[i]);
	if (!keeps_metrics)
		wanted.names.len = plan->own_names;
	for (size_t i = 0; keeps_metrics && i < options->metrics.lists.len; i++)
		simulate_hint_add_option(&kept, "-M", options->metrics.lists.at[i]);
	if (options->tasks.per_thread || options->tasks.per_process)
		simulate_hint_add_option(
			&kept, options->tasks.per_thread ? "--per-thread" : "--per-process", NULL);
	if (options->tasks.follow_exec)
		simulate_hint_add_option(&kept, "--follow-exec", options->tasks.follow_exec);

	struct simulate_hint hint = { "stat", &wanted,
				      options->events.lists.len ? plan->own_names : 0, kept.at,
				      target->kind == TARGET_COMMAND ? target->argv : NULL };

	if (error_is_set(err))
		simulate_hint_error(&hint, host, err);
	else
		simulate_hint_note(&hint, host, notes);
}

static int count_command(const struct stat_options *options, char *const *argv,
			 struct stat_view view, struct host *host, struct error *err)
{
	SCOPED(stat_plan) plan = { 0 };
	OWNED_MEMORY char *path = options->output ? output_path_expand(options->output, err) : NULL;
	SCOPED(output) output = { 0 };
	SCOPED(run_result) result = { 0 };
	SCOPED(printer) printer = { &view, &output };
	struct run_timing *timing = &plan.request.timing;
	struct counts *counts = &result.counts;

	if ((options->output && !path) || !make_plan(options, argv, host, &plan, err) ||
	    !output_open(&output, path, stderr,
			 (options->append ? RESULT_APPEND : RESULT_REPLACE) |
				 (timing->interval_ns ? RESULT_LIVE : 0),
			 err))
		return EXIT_OWN_FAILURE;
	timing->show_interval = print_interval;
	timing->context = &printer;
	view.out = &output.text;
	view.metrics = &plan.metrics;
	view.target = &plan.request.target;
	view.model = options->events.model;
	if (metric_options_want_tree(&options->metrics) && !options->verbosity)
		view.hidden_names = plan.events.names.len - plan.own_names;
	if (!run_repeatedly(&plan.request, options->runs, host, &result, err)) {
		suggest_simulation(options, &plan, host, NULL, err);
		return result.launch_status ? result.launch_status : EXIT_OWN_FAILURE;
	}
	metrics_add_notes(&plan.metrics, counts, &counts->notes);
	if (options->separator)
		metrics_note_path(&plan.metrics, counts);
	suggest_simulation(options, &plan, host, &counts->notes, err);
	if (options->verbosity)
		stat_describe_events(counts, &counts->notes);
	view.subject = result.subject.at;
	if (!print_results(&printer, counts, !timing->interval_ns || options->timing.summary,
			   err) ||
	    (options->strict && !counts_check_complete(counts, err)))
		return EXIT_OWN_FAILURE;
	return counts->outcome.exit_status;
}

static bool check_usage(const struct stat_options *options, struct operands operands,
			struct error *err)
{
	if (!target_options_require(&options->target, operands.at, "stat", err))
		return false;
	if (options->timing.interval_ms && options->runs != 1)
		return options_conflict(
			"-I", "-r", "-I follows one run through time, and -r averages whole runs",
			err);
	if (options->separator && options->json)
		return options_conflict("-x", "-j", "choose -x SEP for CSV, or -j for JSON", err);
	return true;
}

static int run_stat(const void *parsed, struct operands operands, struct error *err)
{
	const struct stat_options *options = parsed;
	struct stat_view view = {
		.format = options->separator ? STAT_CSV :
			  options->json	     ? STAT_JSON :
					       STAT_TEXT,
		.separator = options->separator,
		.in_blocks = options->tasks.follow_exec != NULL,
	};

	if (options->verbosity)
		terminal_show_all_notes();
	if (!check_usage(options, operands, err))
		return EXIT_OWN_FAILURE;

	OWNED(host) *host = host_new_described(err);
	if (!host)
		return EXIT_OWN_FAILURE;

	int status = count_command(options, operands.at, view, host, err);

	read_error_hint(host_read_error(host), err);
	return status;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "run a command and count its events",
	.usage = "[OPTIONS] [--] [COMMAND [ARGUMENT...]]",
	.examples = "pmt stat ./app\n"
		    "pmt stat -e cycles,instructions:u,r1000ffe0 ./app\n"
		    "pmt stat --per-thread -e task-clock,page-faults ./app\n"
		    "pmt stat --topdown ./app\n"
		    "pmt stat --simulate ./app\n"
		    "pmt stat -p 1200 sleep 5\n"
		    "pmt stat -j -o counts.json make",
	.options = stat_option_specs,
	.options_size = sizeof(struct stat_options),
	.takes_workload = true,
	.usage_status = EXIT_OWN_FAILURE,
	.run = run_stat,
};
