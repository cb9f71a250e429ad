/* pmt record: samples a command into perf.data. */
#include <inttypes.h>

#include "base/file.h"
#include "base/str.h"
#include "cli/command.h"
#include "cli/output.h"
#include "command/events.h"
#include "command/target.h"
#include "data/tracing.h"
#include "data/zip.h"
#include "sample/recorder.h"

#define DEFAULT_OUTPUT "perf.data"
#define LARGEST_RING_BYTES (UINT64_C(1) << 30)

struct record_options {
	struct event_options events;
	struct target_options target;
	const char *frequency, *ring_size, *output, *call_graph, *follow_exec;
	uint64_t period;
	uint32_t zip_level;
	bool stacks, strict, quiet;
	int verbosity;
};

#define FIELD(name) OPT_FIELD(struct record_options, name)

static const struct option_spec record_option_specs[] = {
	{ OPT_GROUP(struct record_options, events, event_option_specs) },
	{ OPT_GROUP(struct record_options, target, target_option_specs) },
	{ 'F', "freq", "HZ", "take HZ samples a second, or 'max' (default: 4000)",
	  FIELD(frequency) },
	{ 'c', "count", "N", "take a sample every N events instead", FIELD(period), .min = 1,
	  .max = INT64_MAX },
	{ 'g', NULL, NULL, "record whole stacks, with or without frame pointers", FIELD(stacks) },
	{ 0, "call-graph", "METHOD", "record stacks by fp, or by dwarf[,SIZE] as -g does",
	  FIELD(call_graph) },
	{ 0, "follow-exec", "REGEX", "keep only the samples of programs that match",
	  FIELD(follow_exec) },
	{ 'm', "mmap-pages", "SIZE", "size of each CPU's ring: pages, or such as 4M",
	  FIELD(ring_size) },
	{ 'o', "output", "FILE", "write the recording to FILE, or stream it to '-'", FIELD(output),
	  .preset = DEFAULT_OUTPUT },
	{ 'z', "compression-level", "N", "compress with zstd, at level 1 or N", FIELD(zip_level),
	  .implied = "1", .max = HIGHEST_ZIP_LEVEL },
	{ 0, "strict", NULL, "fail instead of substituting cpu-clock", FIELD(strict) },
	{ 'q', "quiet", NULL, "print nothing but errors", FIELD(quiet) },
	{ 'v', "verbose", NULL, "show how each event is sampled", FIELD(verbosity) },
	{ 'f', "force", NULL, "accepted for old scripts; has no effect", OPT_IGNORED },
	{ 0 },
};

static bool parse_rate(const struct record_options *options, struct sample_rate *rate,
		       struct error *err)
{
	const char *text = options->frequency;

	if (text && options->period) {
		error_set(err, 0, "-F and -c cannot be used together");
		return error_hint(err, "-F takes samples at a steady rate, and -c every N events");
	}
	if (options->period)
		rate->period = options->period;
	else if (!text)
		return true;
	else if (str_equal_nocase(text, "max"))
		rate->frequency_hz = HIGHEST_FREQUENCY;
	else if (!parse_count(text, &rate->frequency_hz) || !rate->frequency_hz) {
		error_set(err, 0, "'%s' is not a frequency", text);
		return error_hint(err, "-F takes samples a second, such as 997, 10k or max");
	}
	return true;
}

static bool parse_stacks(const struct record_options *options, struct stack_method *method,
			 struct error *err)
{
	if (!options->call_graph && !options->stacks)
		return true;
	return stack_method_parse(options->call_graph ? options->call_graph : "dwarf", method, err);
}

static bool parse_ring_size(const char *text, uint64_t *bytes, struct error *err)
{
	uint64_t unit = 1, count;

	if (!text)
		return true;
	if (parse_u64(text, &count))
		unit = (uint64_t)sysconf(_SC_PAGESIZE);
	else if (!parse_size(text, &count))
		count = 0;
	if (!count || count > LARGEST_RING_BYTES / unit) {
		error_set(err, 0, "'%s' is not a size for a ring", text);
		return error_hint(err,
				  "-m takes a number of pages, or a size such as 4M, up to 1G");
	}
	*bytes = count * unit;
	return true;
}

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

static size_t count_cpus(const struct counter *counter)
{
	SCOPED(cpuset) cpus = { 0 };

	vector_for_each(const struct descriptor, descriptor, &counter->descriptors)
		cpuset_add(&cpus, descriptor->place.cpu);
	return cpus.len;
}

static void print_events(const struct text_output *out, const struct sampler *sampler)
{
	SCOPED(strbuf) size = { 0 };

	for (size_t i = 0; i < sampler_sampled_count(sampler); i++) {
		const struct counter *counter = &sampler->counters.at[i];
		const struct perf_event_attr *attr = &counter->attr;
		size_t cpus = count_cpus(counter);

		text_printf(out, STYLE_DIM,
			    "%s: type %u, config 0x%" PRIx64 ", %s %" PRIu64 "%s%s, on %zu CPU%s\n",
			    counter->event->name, attr->type, (uint64_t)attr->config,
			    attr->freq ? "frequency" : "period", (uint64_t)attr->sample_period,
			    attr->exclude_user ? "" : ", user",
			    attr->exclude_kernel ? "" : ", kernel", cpus, plural(cpus));
	}
	strbuf_add_size(&size, rings_sample_bytes(sampler->rings));
	text_printf(out, STYLE_DIM, "each CPU's ring holds %s\n", size.at);
}

static void print_how_to_stop(const struct text_output *out, const struct target *target)
{
	SCOPED(strbuf) name = { 0 };

	target_describe(target, &name);
	text_printf(out, STYLE_PLAIN, "recording %s; Ctrl-C stops\n", name.at);
}

/* Notes belong before the command's own output, but not before an error that makes them moot. */
static bool is_sure_to_fail(const struct target *target)
{
	const char *program = target_program(target);

	return target_kind(target) == TARGET_COMMAND && (!program || access(program, X_OK) != 0);
}

static void print_opening(const struct record_options *options, const struct sampler *sampler)
{
	struct text_output out = terminal_output(stderr);

	if (options->verbosity)
		print_events(&out, sampler);
	text_write_notes(&out, &sampler->advice);
	text_write_notes(&out, &sampler->caveats);
	if (!target_pid(sampler->target) && isatty(STDERR_FILENO))
		print_how_to_stop(&out, sampler->target);
}

static void print_closing(const char *path, const struct recorder_request *run,
			  const struct live *live)
{
	struct text_output out = terminal_output(stderr);
	SCOPED(notes) notes = { 0 };
	SCOPED(strbuf) line = { 0 };
	uint64_t samples = 0;
	struct stat status;

	for (size_t i = 0; i < sampler_sampled_count(run->sampler); i++)
		samples += live_tallies(live)->at[i].samples;
	strbuf_add_grouped(&line, samples);
	strbuf_printf(&line, " sample%s in %s (", plural(samples),
		      str_equal(path, "-") ? "the stream" : path);
	strbuf_add_size(&line, data_writer_size(run->writer));
	text_printf(&out, STYLE_BOLD, "pmt record: %s)\n", line.at);

	live_explain(live, &notes);
	text_write_notes(&out, &notes);
	if (!samples || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return;
	strbuf_truncate(&line, 0);
	if (!str_equal(path, DEFAULT_OUTPUT)) {
		strbuf_add_text(&line, " -i ");
		strbuf_add_shell_word(&line, path);
	}
	text_printf(&out, STYLE_PLAIN, "next: pmt report%s\n", line.at);
}

static int record(const struct record_options *options, const struct sampler_request *request,
		  char *const *argv, struct machine *machine, struct error *err)
{
	const char *regex = options->follow_exec;
	OWNED(pattern) *pattern = regex ? pattern_compile(regex, err) : NULL;
	if (regex && !pattern) {
		error_prefix(err, "--follow-exec");
		return EXIT_OWN_FAILURE;
	}

	bool streams = str_equal(options->output, "-");
	OWNED_FD int stream_fd = streams ? output_take_stdout(err) : -1;
	if (streams && stream_fd < 0)
		return EXIT_OWN_FAILURE;

	OWNED(target) *target = target_options_open(&options->target, argv, machine, err);
	if (!target)
		return EXIT_OWN_FAILURE;

	OWNED(data_writer) *writer = streams ? data_writer_new_stream(take_fd(&stream_fd)) :
					       data_writer_new(options->output, err);
	if (!writer)
		return EXIT_OWN_FAILURE;
	data_writer_compress(writer, (int)options->zip_level);

	SCOPED(recording) recording = { 0 };
	OWNED(sampler) *sampler = sampler_open(request, target, machine, &recording.codec, err);
	if (!sampler)
		return EXIT_OWN_FAILURE;

	recording_describe_host(&recording, machine_cpu(machine));
	recording_describe_tracepoints(&recording, machine);
	describe_command_line(&recording);
	if (!sampler_start(sampler, err))
		return EXIT_OWN_FAILURE;

	struct recorder_request run = { sampler, pattern, &recording, writer };
	OWNED(recorder) *recorder = recorder_new(&run, err);
	if (!recorder)
		return EXIT_OWN_FAILURE;

	/* Only now, because reading what already runs may add to the notes. */
	if (!options->quiet && !is_sure_to_fail(target))
		print_opening(options, sampler);
	if (!target_start(target, err))
		return target_outcome(target)->exit_status;
	if (!recorder_run(recorder, err))
		return EXIT_OWN_FAILURE;
	if (!options->quiet)
		print_closing(options->output, &run, recorder_live(recorder));
	return target_outcome(target)->exit_status;
}

static int run_record(const void *parsed, struct operands operands, struct error *err)
{
	const struct record_options *options = parsed;
	OWNED(machine) *machine = machine_new_host();
	SCOPED(event_list) events = { .sampling = true };
	struct sampler_request request = { .events = &events, .strict = options->strict };

	if (!parse_rate(options, &request.rate, err) ||
	    !parse_stacks(options, &request.stacks, err) ||
	    !parse_ring_size(options->ring_size, &request.ring_bytes, err) ||
	    !event_options_resolve(&options->events, "cycles", machine, &events, err))
		return EXIT_OWN_FAILURE;
	if (!operands.len && !target_options_given(&options->target)) {
		error_set(err, 0, "no command to record");
		error_hint(
			err,
			"name one, as in 'pmt record ./app', or choose a target with -p, -t, -a or -C");
		return EXIT_OWN_FAILURE;
	}
	return record(options, &request, operands.at, machine, err);
}

const struct command record_command = {
	.name = "record",
	.summary = "sample a command into perf.data",
	.usage = "[OPTIONS] [--] [COMMAND [ARGUMENT...]]",
	.examples = "pmt record ./app\n"
		    "pmt record -g ./app\n"
		    "pmt record -F 10k -e cache-misses ./app\n"
		    "pmt record -e page-faults -c 1 -o faults.data ./app",
	.options = record_option_specs,
	.options_size = sizeof(struct record_options),
	.perf_only =
		"-b --branch-any -B --no-buildid -d --data -D --delay "
		"-G --cgroup -I --intr-regs -j --branch-filter -k "
		"--clockid -N --no-buildid-cache -n --no-samples -P --period -R "
		"--raw-samples -r --realtime -S --snapshot -s --stat -T --timestamp -u "
		"--uid -W --weight --affinity --aio --all-cgroups "
		"--all-kernel --all-user --aux-sample --buildid-all --buildid-mmap "
		"--code-page-size --control --data-page-size --debuginfod --dry-run "
		"--exclude-perf --group --kcore --kernel-callchains --max-size "
		"--mmap-flush --namespaces --no-bpf-event --no-buffering --num-thread-synthesize "
		"--off-cpu --overwrite --per-thread --phys-data --proc-map-timeout "
		"--running-time --sample-cpu --sample-identifier --strict-freq --switch-events "
		"--switch-max-files --switch-output --switch-output-event --synth "
		"--tail-synthesize --threads --timestamp-boundary --timestamp-filename "
		"--transaction --user-callchains --user-regs --vmlinux",
	.takes_workload = true,
	.usage_status = EXIT_OWN_FAILURE,
	.run = run_record,
};
