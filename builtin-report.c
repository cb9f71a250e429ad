#include "cli/command.h"
#include "cli/output.h"
#include "command/filter.h"
#include "profile/load.h"
#include "view/report.h"

#define DEFAULT_INPUT "perf.data"

struct report_options {
	struct strings inputs;
	const char *sort;
	struct filter_options filter;
	struct report_columns columns;
	bool json;
};

#define FIELD(name) OPT_FIELD(struct report_options, name)

static const struct option_spec report_option_specs[] = {
	{ 'i', "input", "FILE", "read this recording, not " DEFAULT_INPUT, FIELD(inputs) },
	{ 's', "sort", "KEYS", "group by comm, pid, tid, cpu, dso or sym", FIELD(sort),
	  .preset = DEFAULT_SORT },
	{ 'n', "show-nr-samples", NULL, "show each row's samples", FIELD(columns.samples) },
	{ 0, "show-total-period", NULL, "show each row's events, or nanoseconds",
	  FIELD(columns.period) },
	{ OPT_GROUP(struct report_options, filter, filter_option_specs) },
	{ 0, "json", NULL, "print one JSON document", FIELD(json) },
	{ 0, "stdio", NULL, "print text, as by default", OPT_IGNORED },
	{ 0, "no-children", NULL, "show each row's own cost, as by default", OPT_IGNORED },
	{ 'f', "force", NULL, "ignored: any file that can be read is reported", OPT_IGNORED },
	{ 0 },
};

static const char *choose_input(const struct report_options *options, struct operands operands,
				struct error *err)
{
	size_t count = options->inputs.len + operands.len;

	if (count > 1) {
		error_set(err, 0, "report reads one recording, but %zu were given", count);
		error_hint(err, "run it once for each: pmt report FILE");
		return NULL;
	}
	if (operands.len)
		return operands.at[0];
	return options->inputs.len ? options->inputs.at[0] : DEFAULT_INPUT;
}

static bool print_text(const struct query *query, const struct report_columns *columns,
		       struct error *err)
{
	SCOPED(output) output = { 0 };

	output_open_paged(&output);

	/* A pager would push what is on stderr off the screen. */
	struct text_output notes = output.pager && isatty(STDERR_FILENO) ? output.text :
									   terminal_output(stderr);

	text_write_notes(&notes, &query->notes);
	if (query->notes.len && notes.width && output.text.width)
		fputc('\n', notes.file);
	report_write_text(query, columns, &output.text);
	return output_close(&output, err);
}

static int run_report(const void *parsed, struct operands operands, struct error *err)
{
	const struct report_options *options = parsed;
	const char *path = choose_input(options, operands, err);
	struct sort_order order;
	SCOPED(filter) filter = { 0 };

	if (!path || !sort_order_parse(&order, options->sort, err) ||
	    !filter_options_resolve(&options->filter, &filter, err))
		return EXIT_USAGE;

	OWNED(profile) *profile = profile_load(
		&(struct load_request){ path, sort_order_details(&order), &filter }, err);
	if (!profile)
		return EXIT_FAILURE;

	SCOPED(query) query = { 0 };
	query_run(&query, profile, &order);
	if (options->json)
		report_write_json(&query, stdout);
	else if (!print_text(&query, &options->columns, err))
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

const struct command report_command = {
	.name = "report",
	.summary = "show where the samples of a recording fell",
	.usage = "[OPTIONS] [FILE]",
	.examples = "pmt report\n"
		    "pmt report -n --sort dso old.data\n"
		    "pmt report --sort tid,sym --json",
	.options = report_option_specs,
	.options_size = sizeof(struct report_options),
	.perf_only =
		"-b --branch-stack -D --dump-raw-trace -F --fields "
		"-g --call-graph -G --inverted -I --show-info -k --vmlinux -M --disassembler-style "
		"-m --modules -p --parent -q --quiet -t --field-separator "
		"-T --threads -U --hide-unresolved -v --verbose -w --column-widths "
		"-x --exclude-other --asm-raw --branch-history --children --demangle "
		"--demangle-kernel --disable-order --full-source-path --group --group-sort-idx "
		"--gtk --header --header-only --hierarchy --ignore-callees --ignore-vmlinux "
		"--inline --itrace --kallsyms --max-stack --mem-mode --mmaps --ns --objdump "
		"--percent-limit --percent-type --prefix --prefix-strip "
		"--pretty --raw-trace --samples --show-cpu-utilization --show-on-off-events "
		"--show-ref-call-graph --skip-empty --socket-filter --source --stats "
		"--stdio-color --stitch-lbr --switch-off --switch-on --symbol-filter --symfs "
		"--tasks --time-quantum --total-cycles --tui",
	.usage_status = EXIT_USAGE,
	.run = run_report,
};
