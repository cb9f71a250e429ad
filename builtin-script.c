/* pmt script: prints every sample of a recording. */
#include "base/str.h"
#include "cli/command.h"
#include "cli/output.h"
#include "command/filter.h"
#include "command/symbols.h"
#include "view/script.h"

#define DEFAULT_INPUT "perf.data"

struct script_options {
	struct strings inputs, fields;
	struct script_style style;
	struct filter_options filter;
	struct symbol_search search;
};

#define FIELD(name) OPT_FIELD(struct script_options, name)

static const struct option_spec script_option_specs[] = {
	{ 'i', "input", "FILE", "read this recording, not " DEFAULT_INPUT, FIELD(inputs) },
	{ 'F', "fields", "LIST", "print these fields, or with + and - add and drop some",
	  FIELD(fields) },
	{ 0, "ns", NULL, "print times to the nanosecond", FIELD(style.nanoseconds) },
	{ 'G', "hide-call-graph", NULL, "print no stacks", FIELD(style.hide_stacks) },
	{ 0, "max-stack", "N", "print only the innermost N frames", FIELD(style.max_stack),
	  .min = 1, .max = UINT32_MAX },
	{ 0, "inline", NULL, "add inlined functions to every stack", FIELD(style.inlined) },
	{ 0, "no-inline", NULL, "add them to none", FIELD(style.no_inlined) },
	{ OPT_GROUP(struct script_options, filter, filter_option_specs) },
	{ OPT_GROUP(struct script_options, search, symbol_option_specs) },
	{ 'f', "force", NULL, "ignored: any file that can be read is printed", OPT_IGNORED },
	{ 0 },
};

static const char *choose_input(const struct script_options *options, struct operands operands,
				struct error *err)
{
	size_t count = options->inputs.len + operands.len;

	if (count > 1) {
		error_set(err, 0, "script reads one recording, but %zu were given", count);
		error_hint(err, "run it once for each: pmt script FILE");
		return NULL;
	}
	if (operands.len)
		return operands.at[0];
	return options->inputs.len ? options->inputs.at[0] : DEFAULT_INPUT;
}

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

	struct text_output notes = terminal_output(stderr);

	script_explain(script, profile);
	/* A reader that left early has stopped the loading, so the notes would be of a part. */
	if (!failure)
		text_write_notes(&notes, &profile->notes);
	return true;
}

static int run_script(const void *parsed, struct operands operands, struct error *err)
{
	const struct script_options *options = parsed;
	const char *path = choose_input(options, operands, err);
	struct script_style style = options->style;
	SCOPED(filter) filter = { 0 };

	if (!path || !filter_options_resolve(&options->filter, &filter, err) ||
	    !symbol_options_check(&options->search, err))
		return EXIT_USAGE;
	for (size_t i = 0; i < options->fields.len; i++)
		if (!script_fields_parse(&style.fields, options->fields.at[i], err))
			return EXIT_USAGE;

	struct load_request request = { .path = path,
					.filter = &filter,
					.search = options->search };

	return print_samples(request, &style, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command script_command = {
	.name = "script",
	.summary = "print every sample of a recording",
	.usage = "[OPTIONS] [FILE]",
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
