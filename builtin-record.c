/* pmt record: samples a command into perf.data. */
#include "base/cli/command.h"
#include "base/cli/output.h"
#include "base/file.h"
#include "base/str.h"
#include "cmd/common/event_options.h"
#include "cmd/common/output_path.h"
#include "cmd/common/target_options.h"
#include "cmd/record/messages.h"
#include "cmd/record/metric_events.h"
#include "cmd/record/recorder.h"
#include "cmd/record/simulate.h"
#include "cmd/record/write_source.h"
#include "cmd/simulate/hint.h"
#include "cmd/simulate/options.h"
#include "cmd/simulate/run.h"
#include "data/compress.h"
#include "data/tracing.h"
#include "pmu/target/signals.h"

#define WALL_TIME_CLOCK "cpu-clock"

struct record_options {
	struct event_options events;
	struct target_options target;
	struct sampling_options sampling;
	struct simulate_options simulation;
	struct strings metrics;
	const char *output, *follow_exec;
	uint32_t compressor_level;
	bool quiet, off_cpu;
	int verbosity;
};

/* What sample() and simulate() are given. */
struct record_job {
	const struct record_options *options;
	const struct sampler_request *request;
	const struct pattern *pattern;
	char *const *argv;
	struct host *host;
	struct data_writer **stream; /* the writer of -o -, until open_writer(); else NULL */
	struct recording recording;
};

#define FIELD(name) OPT_FIELD(struct record_options, name)

static const struct option_spec record_option_specs[] = {
	{ OPT_GROUP(struct record_options, events, event_option_specs) },
	{ OPT_GROUP(struct record_options, target, target_option_specs) },
	{ OPT_GROUP(struct record_options, sampling, sampling_option_specs) },
	{ OPT_GROUP(struct record_options, simulation, simulate_option_specs) },
	{ 'M', "metrics", "METRICS", "sample the events that 'pmt report -M' needs for these",
	  FIELD(metrics) },
	{ 0, "off-cpu", NULL, "profile wall time: add where threads wait; implies -g",
	  FIELD(off_cpu) },
	{ 0, "follow-exec", "REGEX", "keep only the samples of programs that match",
	  FIELD(follow_exec) },
	{ 'o', "output", "FILE", "write the recording to FILE, or stream it to '-'", FIELD(output),
	  .preset = DEFAULT_RECORDING },
	{ 'z', "compression-level", "N", "compress with zstd, at level 1 or N",
	  FIELD(compressor_level), .implied = "1", .max = MAX_COMPRESSION_LEVEL },
	{ 'q', "quiet", NULL, "print only errors, and a substitution for -e", FIELD(quiet) },
	{ 'v', "verbose", NULL, "show every note, and how each event is sampled",
	  FIELD(verbosity) },
	{ 'f', "force", OPT_IGNORED },
	/* clang-format off */
	OPT_REFUSED(0, "all-kernel", .instead = "add :k to each event, as in -e cycles:k"),
	OPT_REFUSED(0, "all-user", .instead = "add :u to each event, as in -e cycles:u"),
	OPT_REFUSED(0, "dry-run",
		    .instead = "'pmt list --explain --record' shows what would be opened"),
	OPT_REFUSED(0, "group", .instead = "write a group as -e '{cycles,instructions}'"),
	OPT_REFUSED(0, "switch-events", .instead = "--off-cpu shows where threads wait"),
	OPT_REFUSED('b', "branch-any"), OPT_REFUSED('B', "no-buildid"), OPT_REFUSED('d', "data"),
	OPT_REFUSED('D', "delay"), OPT_REFUSED('G', "cgroup"), OPT_REFUSED('I', "intr-regs"),
	OPT_REFUSED('j', "branch-filter"), OPT_REFUSED('k', "clockid"),
	OPT_REFUSED('N', "no-buildid-cache"), OPT_REFUSED('n', "no-samples"),
	OPT_REFUSED('P', "period"), OPT_REFUSED('R', "raw-samples"), OPT_REFUSED('r', "realtime"),
	OPT_REFUSED('S', "snapshot"), OPT_REFUSED('s', "stat"), OPT_REFUSED('T', "timestamp"),
	OPT_REFUSED('u', "uid"), OPT_REFUSED('W', "weight"), OPT_REFUSED(0, "affinity"),
	OPT_REFUSED(0, "aio"), OPT_REFUSED(0, "all-cgroups"), OPT_REFUSED(0, "aux-sample"),
	OPT_REFUSED(0, "buildid-all"), OPT_REFUSED(0, "buildid-mmap"),
	OPT_REFUSED(0, "code-page-size"), OPT_REFUSED(0, "control"),
	OPT_REFUSED(0, "data-page-size"), OPT_REFUSED(0, "debuginfod"),
	OPT_REFUSED(0, "exclude-perf"), OPT_REFUSED(0, "kcore"),
	OPT_REFUSED(0, "kernel-callchains"), OPT_REFUSED(0, "max-size"),
	OPT_REFUSED(0, "mmap-flush"), OPT_REFUSED(0, "namespaces"), OPT_REFUSED(0, "no-bpf-event"),
	OPT_REFUSED(0, "no-buffering"), OPT_REFUSED(0, "num-thread-synthesize"),
	OPT_REFUSED(0, "overwrite"), OPT_REFUSED(0, "per-thread"), OPT_REFUSED(0, "phys-data"),
	OPT_REFUSED(0, "proc-map-timeout"), OPT_REFUSED(0, "running-time"),
	OPT_REFUSED(0, "sample-cpu"), OPT_REFUSED(0, "sample-identifier"),
	OPT_REFUSED(0, "strict-freq"), OPT_REFUSED(0, "switch-max-files"),
	OPT_REFUSED(0, "switch-output"), OPT_REFUSED(0, "switch-output-event"),
	OPT_REFUSED(0, "synth"), OPT_REFUSED(0, "tail-synthesize"), OPT_REFUSED(0, "threads"),
	OPT_REFUSED(0, "timestamp-boundary"), OPT_REFUSED(0, "timestamp-filename"),
	OPT_REFUSED(0, "transaction"), OPT_REFUSED(0, "user-callchains"),
	OPT_REFUSED(0, "user-regs"), OPT_REFUSED(0, "vmlinux"),
	/* clang-format on */
	{ 0 },
};

/* Option parsing reorders argv, so the words as they were typed come from the kernel. */
static void describe_command_line(struct recording *recording)
{
	SCOPED(strbuf) words = { 0 };

	if (!file_read("/proc/self/cmdline", &words))
		return;
	for (size_t at = 0; at < words.len; at += strlen(words.at + at) + 1)
		vector_push(&recording->command_line,
			    arena_strdup(&recording->arena, words.at + at));
}

/* Call once signals are captured, so that a limit on file size is an error. */
static struct data_writer *open_writer(struct record_job *job, struct error *err)
{
	struct data_writer *writer = *job->stream ? take(job->stream) :
						    data_writer_new(job->options->output, err);

	if (writer)
		data_writer_compress(writer, (int)job->options->compressor_level);
	return writer;
}

/* Suggests --simulate in the sampler's advice, or in the error if there is no sampler. */
static void suggest_simulation(const struct record_job *job, struct sampler *sampler,
			       struct error *err)
{
	const struct record_options *options = job->options;
	const struct event_list *events = job->request->events;
	SCOPED(strbuf) kept = { 0 };
	struct error ignored;

	/* A metric needs all of its events. */
	if (options->metrics.len && !replay_check_events(events, &ignored))
		return;
	vector_for_each(const char *, list, &options->metrics)
		simulate_hint_add_option(&kept, "-M", *list);
	if (options->follow_exec)
		simulate_hint_add_option(&kept, "--follow-exec", options->follow_exec);
	if (!str_equal(options->output, DEFAULT_RECORDING))
		simulate_hint_add_option(&kept, "-o", options->output);

	struct simulate_hint hint = { "record", events,
				      options->events.lists.len ? events->names.len : 0, kept.at,
				      target_options_given(&options->target) ? NULL : job->argv };

	if (sampler)
		simulate_hint_note(&hint, job->host, &sampler->advice);
	else
		simulate_hint_error(&hint, job->host, err);
}

static int sample(struct record_job *job, struct error *err)
{
	const struct record_options *options = job->options;
	struct recording *recording = &job->recording;
	OWNED(target) *target = target_options_open(&options->target, job->argv, job->host, err);
	OWNED(data_writer) *writer = target ? open_writer(job, err) : NULL;
	if (!writer)
		return EXIT_OWN_FAILURE;

	OWNED(sampler) *sampler = sampler_open(job->request, target, job->host, &recording->evlist,
					       err);
	suggest_simulation(job, sampler, err);
	if (!sampler) {
		read_error_hint(host_read_error(job->host), err);
		return EXIT_OWN_FAILURE;
	}

	recording_describe_tracepoints(recording, job->host);
	recording_describe_cputypes(recording, job->host);
	if (!sampler_start(sampler, err))
		return EXIT_OWN_FAILURE;

	struct recorder_request run = { sampler, job->pattern, recording, writer };
	OWNED(recorder) *recorder = recorder_new(&run, err);
	if (!recorder)
		return EXIT_OWN_FAILURE;

	/* Only now, because reading what already runs may add to the notes. */
	if (!options->quiet)
		record_print_opening(sampler, options->verbosity);
	else if (options->events.lists.len)
		record_print_substitution(sampler);
	if (!target_start(target, err))
		return target_outcome(target)->exit_status;
	if (!recorder_run(recorder, err))
		return EXIT_OWN_FAILURE;
	record_print_file_notes(writer);
	if (!options->quiet)
		record_print_sampled(options->output, &run, recorder_pipeline(recorder),
				     &options->metrics);
	return target_outcome(target)->exit_status;
}

static int write_simulation(struct record_job *job, const struct simulation_request *request,
			    struct error *err)
{
	struct recording *recording = &job->recording;
	SCOPED(simulation) simulation = { 0 };
	struct replay_request wanted = { &simulation, job->request->events, job->pattern,
					 clock_read_ns(CLOCK_REALTIME) };
	OWNED(data_writer) *writer = open_writer(job, err);
	if (!writer)
		return EXIT_OWN_FAILURE;

	if (!job->options->quiet)
		record_print_unused_options(&job->options->sampling);
	if (!simulation_run(&simulation, request, job->host, err))
		return simulation.launch_status ? simulation.launch_status : EXIT_OWN_FAILURE;

	OWNED(replay) *replay = replay_new(&wanted, &recording->evlist, &recording->notes);

	if (!write_source(replay_source(replay), recording, writer, err))
		return EXIT_OWN_FAILURE;
	record_print_file_notes(writer);
	if (!job->options->quiet)
		record_print_simulated(job->options->output, recording, writer, replay,
				       &job->options->metrics);
	return simulation.outcome.exit_status;
}

static int simulate(struct record_job *job, struct error *err)
{
	const struct record_options *options = job->options;
	SCOPED(target_request) target = { 0 };
	struct simulation_request request = { &target, .with_sites = true, .with_threads = true };
	SCOPED(signals) signals = { .fd = -1 };

	if (target_options_given(&options->target)) {
		error_set(err, 0, "--simulate cannot be used with -a, -C, -p or -t");
		error_hint(err, "a simulation must start its command: pmt record --simulate ./app");
		return EXIT_OWN_FAILURE;
	}
	if (!replay_check_events(job->request->events, err) ||
	    !simulate_options_resolve(&options->simulation, job->host, &request.caches, err) ||
	    !target_options_resolve(&options->target, job->argv, &target, err) ||
	    !signals_capture(&signals, err))
		return EXIT_OWN_FAILURE;
	/* They stay captured until the file is whole, so that a slow run is not lost at its end. */
	target.signals = &signals;
	return write_simulation(job, &request, err);
}

static int record(struct record_job *job, struct error *err)
{
	const char *regex = job->options->follow_exec;
	OWNED(pattern) *pattern = regex ? pattern_compile(regex, err) : NULL;
	if (regex && !pattern) {
		error_prefix(err, "--follow-exec");
		return EXIT_OWN_FAILURE;
	}

	job->pattern = pattern;
	recording_describe_host(&job->recording, host_cpu(job->host));
	describe_command_line(&job->recording);

	int status = job->request->events->simulated ? simulate(job, err) : sample(job, err);

	recording_release(&job->recording);
	return status;
}

static bool check_off_cpu(const struct record_options *options, struct error *err)
{
	const struct strings *lists = &options->events.lists;

	if (simulate_options_given(&options->simulation))
		return options_conflict("--off-cpu", "--simulate",
					"a simulation counts events, and knows nothing of time",
					err);
	if (lists->len > 1 || (lists->len && !str_equal(lists->at[0], WALL_TIME_CLOCK)))
		return options_conflict(
			"--off-cpu", "-e",
			"it profiles wall time alone; record other events in a run of their own",
			err);
	if (options->metrics.len)
		return options_conflict("--off-cpu", "-M", "it profiles wall time alone", err);
	if (options->sampling.period)
		return options_conflict(
			"--off-cpu", "-c",
			"every wait is recorded, and -F sets how often running code is sampled",
			err);
	if (options->target.cpus.len)
		return options_conflict("--off-cpu", "-C",
					"a thread may wake on any CPU; use -a, -p or a command",
					err);
	return true;
}

/* Call this first: a reader of the pipe that gets nothing soon opens an old perf.data instead. */
static bool open_stream(struct data_writer **stream, struct error *err)
{
	int fd = output_take_stdout(err);

	if (fd < 0)
		return false;
	*stream = data_writer_new_stream(fd);
	data_writer_announce(*stream);
	return true;
}

static int run_record(const void *parsed, struct operands operands, struct error *err)
{
	struct record_options expanded = *(const struct record_options *)parsed,
			      *options = &expanded;

	if (options->verbosity)
		terminal_show_all_notes();

	OWNED_MEMORY char *path = output_path_expand(options->output, err);
	if (!path)
		return EXIT_OWN_FAILURE;
	expanded.output = path;

	OWNED(data_writer) *stream = NULL;
	if (str_equal(path, "-") && !open_stream(&stream, err))
		return EXIT_OWN_FAILURE;

	OWNED(host) *host = host_new_described(err);
	if (!host)
		return EXIT_OWN_FAILURE;

	bool simulated = simulate_options_given(&options->simulation);
	SCOPED(event_list) events = { .sampling = true, .simulated = simulated };
	struct sampler_request request = { .events = &events, .off_cpu = options->off_cpu };
	const char *default_event = options->metrics.len ? NULL :
				    options->off_cpu	 ? WALL_TIME_CLOCK :
				    simulated		 ? "instructions" :
							   "cycles";

	if (options->off_cpu && !check_off_cpu(options, err))
		return EXIT_OWN_FAILURE;
	if (!sampling_options_resolve(&options->sampling, &request, err))
		return EXIT_OWN_FAILURE;
	if (!event_options_resolve(&options->events, default_event, host, &events, err)) {
		simulate_hint_unknown_event("record", &options->events, operands.at, host, err);
		read_error_hint(host_read_error(host), err);
		return EXIT_OWN_FAILURE;
	}
	if (!metric_events_add(&options->metrics, host, &events, err))
		return EXIT_OWN_FAILURE;
	/* No metric can use a clock in place of its event. */
	request.strict |= options->metrics.len > 0;
	if (!target_options_require(&options->target, operands.at, "record", err))
		return EXIT_OWN_FAILURE;

	struct record_job job = { options, &request, .argv = operands.at, .host = host,
				  .stream = &stream };

	return record(&job, err);
}

/* After a usage error, -o - still writes a header, or its reader would open an old perf.data. */
static void start_stream_anyway(const void *parsed)
{
	const struct record_options *options = parsed;
	OWNED(data_writer) *stream = NULL;
	struct error ignored;

	if (str_equal(options->output, "-"))
		open_stream(&stream, &ignored);
}

const struct command record_command = {
	.name = "record",
	.summary = "sample a command into perf.data",
	.usage = "[OPTIONS] [--] [COMMAND [ARGUMENT...]]",
	.examples = "pmt record ./app\n"
		    "pmt record -g ./app\n"
		    "pmt record -M ipc ./app\n"
		    "pmt record --off-cpu ./app\n"
		    "pmt record -F 10k -e cache-misses ./app\n"
		    "pmt record --simulate -e cache-misses ./app\n"
		    "pmt record -e page-faults -c 1 -o faults.data ./app",
	.options = record_option_specs,
	.options_size = sizeof(struct record_options),
	.takes_workload = true,
	.usage_status = EXIT_OWN_FAILURE,
	.run = run_record,
	.on_usage_error = start_stream_anyway,
};
