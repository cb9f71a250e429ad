/* pmt top: a live profile of a command, of running tasks, or of the whole system. */
#include "base/cli/command.h"
#include "base/cli/output.h"
#include "cmd/common/event_options.h"
#include "cmd/common/target_options.h"
#include "cmd/record/options.h"
#include "cmd/report/tui/browser.h"
#include "cmd/top/display.h"

#define SHORTEST_SECONDS 0.1
#define LONGEST_SECONDS 3600

struct top_options {
	struct event_options events;
	struct target_options target;
	struct sampling_options sampling;
	double delay_seconds, window_seconds;
	uint64_t refreshes;
	const char *sort;
	struct report_style style;
	bool stdio;
};

#define FIELD(name) OPT_FIELD(struct top_options, name)

static const struct option_spec top_option_specs[] = {
	{ OPT_GROUP(struct top_options, events, event_option_specs) },
	{ OPT_GROUP(struct top_options, target, target_option_specs) },
	{ OPT_GROUP(struct top_options, sampling, sampling_option_specs) },
	{ 'd', "delay", "SECONDS", "time between refreshes", FIELD(delay_seconds), .preset = "1",
	  .max = LONGEST_SECONDS },
	{ 0, "window", "SECONDS", "how long a sample stays in view", FIELD(window_seconds),
	  .preset = "10", .max = LONGEST_SECONDS },
	{ 'n', "iterations", "N", "stop after N refreshes", FIELD(refreshes), .min = 1 },
	{ 's', "sort", "KEYS", "group by", FIELD(sort), .add_names = sort_key_add_names,
	  .preset = DEFAULT_SORT },
	{ 'E', "entries", "N", "rows in a printed table", FIELD(style.row_limit), .preset = "15",
	  .min = 1 },
	{ 0, "stdio", NULL, "print a table at each refresh, even on a terminal", FIELD(stdio) },
	OPT_VERBOSE,
	/* clang-format off */
	OPT_REFUSED('K', "hide_kernel_symbols",
		    .instead = "add :u to each event, as in -e cycles:u"),
	OPT_REFUSED('U', "hide_user_symbols", .instead = "add :k to each event, as in -e cycles:k"),
	OPT_REFUSED('z', "zero", .instead = "--window sets how long a sample stays in view"),
	OPT_REFUSED(0, "group", .instead = "write a group as -e '{cycles,instructions}'"),
	OPT_REFUSED('b', "branch-any"), OPT_REFUSED('D', "dump-symtab"),
	OPT_REFUSED('f', "count-filter"), OPT_REFUSED('G', "cgroup"),
	OPT_REFUSED('j', "branch-filter"), OPT_REFUSED('k', "vmlinux"),
	OPT_REFUSED('r', "realtime"), OPT_REFUSED('u', "uid"),
	OPT_REFUSED('w', "column-widths"), OPT_REFUSED(0, "children"), OPT_REFUSED(0, "comms"),
	OPT_REFUSED(0, "dsos"), OPT_REFUSED(0, "fields"), OPT_REFUSED(0, "hierarchy"),
	OPT_REFUSED(0, "max-stack"), OPT_REFUSED(0, "overwrite"), OPT_REFUSED(0, "percent-limit"),
	OPT_REFUSED(0, "show-nr-samples"), OPT_REFUSED(0, "show-total-period"),
	OPT_REFUSED(0, "sym-annotate"), OPT_REFUSED(0, "symbols"), OPT_REFUSED(0, "tui"),
	/* clang-format on */
	{ 0 },
};

static bool to_ns(const char *option, double seconds, uint64_t *ns, struct error *err)
{
	if (seconds < SHORTEST_SECONDS) {
		error_set(err, 0, "%s %g is too short", option, seconds);
		return error_hint(err, "give %g seconds or more", SHORTEST_SECONDS);
	}
	*ns = (uint64_t)(seconds * NS_PER_SECOND);
	return true;
}

static int show(const struct collector_request *request, struct display *display, struct error *err)
{
	struct target *target = request->sampler->target;
	OWNED(collector) *collector = collector_new(request, err);

	if (!collector)
		return EXIT_OWN_FAILURE;
	if (!target_start(target, err))
		return target_outcome(target)->exit_status;
	display->collector = collector;
	if (!display_run(display, err))
		return EXIT_OWN_FAILURE;
	/* The signal with which pmt ends a command is no failure of the command. */
	return collector->was_stopped ? EXIT_SUCCESS : target_outcome(target)->exit_status;
}

static int sample(const struct top_options *options, const struct target_request *wanted,
		  struct collector_request request, struct display *display, struct error *err)
{
	OWNED(host) *host = host_new_described(err);
	SCOPED(event_list) events = { .sampling = true };
	SCOPED(recording) recording = { 0 };
	struct sampler_request sampling = { .events = &events };

	if (!host || !sampling_options_resolve(&options->sampling, &sampling, err) ||
	    !event_options_resolve(&options->events, "cycles", host, &events, err))
		return EXIT_OWN_FAILURE;
	recording_describe_host(&recording, host_cpu(host));
	recording_describe_cputypes(&recording, host);

	OWNED(target) *target = target_new(wanted, host, err);
	OWNED(sampler) *sampler =
		target ? sampler_open(&sampling, target, host, &recording.evlist, err) : NULL;

	if (!sampler && wanted->kind == TARGET_CPUS && !target_options_given(&options->target))
		error_hint(err,
			   "or watch a program of your own: 'pmt top COMMAND' or 'pmt top -p PID'");
	if (!sampler || !sampler_start(sampler, err))
		return EXIT_OWN_FAILURE;
	request.sampler = sampler;
	request.recording = &recording;
	return show(&request, display, err);
}

static int run_top(const void *parsed, struct operands operands, struct error *err)
{
	const struct top_options *options = parsed;
	SCOPED(target_request) wanted = { 0 };
	SCOPED(capture) capture = { 0 };
	SCOPED(filter) everything = { 0 };
	struct collector_request request = { 0 };
	struct error no_screen;
	struct display display = {
		.capture = &capture,
		.query.filter = &everything,
		.style = options->style,
		.refreshes = options->refreshes,
		.on_screen = !options->stdio && screen_is_available(&no_screen),
		.out = terminal_output(stdout),
		.notes_out = terminal_output(stderr),
	};

	if (!to_ns("--delay", options->delay_seconds, &display.delay_ns, err) ||
	    !to_ns("--window", options->window_seconds, &request.window_ns, err) ||
	    !sort_order_parse(&display.query.order, options->sort, err) ||
	    !target_options_resolve(&options->target, operands.at, &wanted, err) ||
	    (display.on_screen && operands.len && !capture_open(&capture, err)))
		return EXIT_OWN_FAILURE;
	if (!operands.len && !target_options_given(&options->target))
		wanted.kind = TARGET_CPUS;
	wanted.streams = capture.is_open ? capture.streams : NULL;
	request.window_ns = MAX(request.window_ns, display.delay_ns);
	request.details = query_details(&display.query) | (display.on_screen ? BROWSER_DETAILS : 0);
	return sample(options, &wanted, request, &display, err);
}

const struct command top_command = {
	.name = "top",
	.summary = "watch where the time goes, live",
	.usage = "[OPTIONS] [--] [COMMAND [ARGUMENT...]]",
	.examples = "pmt top ./app\n"
		    "pmt top -g -p 1200\n"
		    "pmt top --stdio -d 5 -n 1 --sort comm",
	.options = top_option_specs,
	.options_size = sizeof(struct top_options),
	.takes_workload = true,
	.usage_status = EXIT_OWN_FAILURE,
	.run = run_top,
};
