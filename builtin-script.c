/* pmt script: prints every sample of a recording. */
#include "base/cli/command.h"
#include "base/cli/output.h"
#include "base/str.h"
#include "cmd/common/recordings.h"
#include "cmd/script/print.h"

struct script_options {
	struct recording_options recordings;
	struct script_style style;
};

static bool parse_fields(void *parsed, const char *text, struct error *err)
{
	struct script_options *options = parsed;

	return script_fields_parse(&options->style.fields, text, err);
}

#define FIELD(name) OPT_FIELD(struct script_options, name)

static const struct option_spec script_option_specs[] = {
	{ OPT_GROUP(struct script_options, recordings, recording_option_specs) },
	{ 'F', "fields", "FIELDS", "print these fields, or with + and - add and drop some",
	  OPT_CALLBACK(parse_fields), .add_names = script_field_add_names },
	{ 0, "ns", NULL, "print times to the nanosecond", FIELD(style.nanoseconds) },
	{ 'G', "hide-call-graph", NULL, "print no stacks", FIELD(style.hide_stacks) },
	{ 0, "max-stack", "N", "print only the innermost N frames", FIELD(style.max_stack),
	  .min = 1, .max = UINT32_MAX },
	{ 0, "inline", NULL, "add inlined functions to every stack", FIELD(style.inlined) },
	{ 0, "no-inline", NULL, "add them to none", FIELD(style.no_inlined) },
	OPT_VERBOSE,
	/* clang-format off */
	OPT_REFUSED(0, "header", .instead = "'pmt report --header-only' shows the header"),
	OPT_REFUSED(0, "header-only", .instead = "'pmt report --header-only' shows the header"),
	OPT_REFUSED('a', "all-cpus"), OPT_REFUSED('D', "dump-raw-trace"),
	OPT_REFUSED('g', "gen-script"), OPT_REFUSED('I', "show-info"), OPT_REFUSED('k', "vmlinux"),
	OPT_REFUSED('L', "Latency"), OPT_REFUSED('l', "list"), OPT_REFUSED('s', "script"),
	OPT_REFUSED(0, "addr-range"), OPT_REFUSED(0, "call-trace"),
	OPT_REFUSED(0, "call-ret-trace"), OPT_REFUSED(0, "deltatime"), OPT_REFUSED(0, "demangle"),
	OPT_REFUSED(0, "demangle-kernel"), OPT_REFUSED(0, "dlfilter"),
	OPT_REFUSED(0, "full-source-path"), OPT_REFUSED(0, "insn-trace"), OPT_REFUSED(0, "itrace"),
	OPT_REFUSED(0, "kallsyms"), OPT_REFUSED(0, "per-event-dump"), OPT_REFUSED(0, "reltime"),
	OPT_REFUSED(0, "show-kernel-path"), OPT_REFUSED(0, "show-lost-events"),
	OPT_REFUSED(0, "show-mmap-events"), OPT_REFUSED(0, "show-round-events"),
	OPT_REFUSED(0, "show-switch-events"), OPT_REFUSED(0, "show-task-events"),
	OPT_REFUSED(0, "stitch-lbr"), OPT_REFUSED(0, "switch-off"), OPT_REFUSED(0, "switch-on"),
	OPT_REFUSED(0, "xed"),
	/* clang-format on */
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
	SCOPED(recordings) recordings = { 0 };

	if (!recording_options_resolve(&options->recordings, operands, &recordings, err) ||
	    !recordings_check_single(&recordings, "script", err))
		return EXIT_USAGE;

	struct load_request request = { .path = recordings.paths.at[0],
					.filter = &recordings.filter,
					.search = recordings.search };

	return print_samples(request, &options->style, err) ? EXIT_SUCCESS : EXIT_FAILURE;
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
	.usage_status = EXIT_USAGE,
	.run = run_script,
};
