/* pmt script: prints every sample of a recording. */
#include "base/cli/command.h"
#include "base/cli/output.h"
#include "base/str.h"
#include "cmd/common/recordings.h"
#include "cmd/script/print.h"

struct script_options {
	struct recording_options recordings;
	struct strings fields;
	struct script_style style;
};

#define FIELD(name) OPT_FIELD(struct script_options, name)

static const struct option_spec script_option_specs[] = {
	{ OPT_GROUP(struct script_options, recordings, recording_option_specs) },
	{ 'F', "fields", "FIELDS", "print these fields, or with + and - add and drop some",
	  FIELD(fields) },
	{ 0, "ns", NULL, "print times to the nanosecond", FIELD(style.nanoseconds) },
	{ 'G', "hide-call-graph", NULL, "print no stacks", FIELD(style.hide_stacks) },
	{ 0, "max-stack", "N", "print only the innermost N frames", FIELD(style.max_stack),
	  .min = 1, .max = UINT32_MAX },
	{ 0, "inline", NULL, "add inlined functions to every stack", FIELD(style.inlined) },
	{ 0, "no-inline", NULL, "add them to none", FIELD(style.no_inlined) },
	{ 0 },
};

static bool print_samples(struct load_request request, const struct script_style *style,
			  struct error *err)
{
	SCOPED(output) output = { .text = terminal_output(stdout) };
	/* Someone may be watching a recording as it is made. */
	bool live = str_equal(request.path, "-") && output.text.width;

	if (!live)
		output_open_paged(&output);

	OWNED(script) *script = script_new(style, request.filter, fileno(output.text.file), live);

	request.observer = script_observer(script);

	OWNED(profile) *profile = profile_load(&request, err);
	int failure = script_flush(script);

	if (!profile)
		return false;
	if (failure && failure != EPIPE)
		return error_set(err, failure, "cannot write to standard output");
	if (!output_close(&output, err))
		return false;

	script_add_notes(script, profile);
	/* A reader that left early has stopped the loading, so the notes would be of a part. */
	if (!failure)
		terminal_write_notes(&profile->notes);
	return true;
}

static int run_script(const void *parsed, struct operands operands, struct error *err)
{
	const struct script_options *options = parsed;
	struct script_style style = options->style;
	SCOPED(recordings) recordings = { 0 };

	if (!recording_options_resolve(&options->recordings, operands, &recordings, err) ||
	    !recordings_check_single(&recordings, "script", err))
		return EXIT_USAGE;
	for (size_t i = 0; i < options->fields.len; i++)
		if (!script_fields_parse(&style.fields, options->fields.at[i], err))
			return EXIT_USAGE;

	struct load_request request = { .path = recordings.paths.at[0],
					.filter = &recordings.filter,
					.search = recordings.search };

	return print_samples(request, &style, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command script_command = {
	.name = "script",
	.summary = "print every sample of a recording",
	.usage = "[OPTIONS] [FILE]",
	.operand = "FILE",
	.examples = "pmt script\n"
		    "pmt script -F tid,time,ip,sym --ns old.data\n"
		    "pmt script | stackcollapse-perf.pl | flamegraph.pl >flame.svg",
	.options = script_option_specs,
	.options_size = sizeof(struct script_options),
	.perf_only =
		"-a --all-cpus -D --dump-raw-trace -g --gen-script -I --show-info -k --vmlinux "
		"-L --Latency -l --list -s --script -v --verbose --addr-range --call-trace "
		"--call-ret-trace --deltatime --demangle --demangle-kernel --dlfilter "
		"--full-source-path --header --header-only --insn-trace --itrace "
		"--kallsyms --per-event-dump --reltime --show-kernel-path --show-lost-events "
		"--show-mmap-events --show-round-events --show-switch-events "
		"--show-task-events --stitch-lbr --switch-off --switch-on --xed",
	.usage_status = EXIT_USAGE,
	.run = run_script,
};
