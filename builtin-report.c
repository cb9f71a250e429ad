/* pmt report: shows where the samples of a recording fell. */
#include "base/cli/command.h"
#include "base/cli/output.h"
#include "base/str.h"
#include "cmd/common/recordings.h"
#include "cmd/report/input_spread.h"
#include "cmd/report/print.h"
#include "cmd/report/print_header.h"
#include "cmd/report/tui/browser.h"
#include "data/reader.h"

struct report_options {
	struct recording_options recordings;
	const char *sort;
	struct report_style style;
	struct strings metrics;
	const char *call_graph, *separator;
	bool group;
	bool inverted, children, no_children, inlined, no_inlined;
	bool header_only;
	bool json, stdio, tui;
};

static bool parse_separator(void *parsed, const char *text, struct error *err)
{
	struct report_options *options = parsed;

	options->separator = str_equal(text, "\\t") ? "\t" : text;
	return (*text && !strpbrk(text, "\"\r\n")) ||
	       error_set(err, 0, "the separator cannot be empty, or hold a quote or a line break");
}

#define FIELD(name) OPT_FIELD(struct report_options, name)

static const struct option_spec report_option_specs[] = {
	{ OPT_GROUP(struct report_options, recordings, recording_option_specs) },
	{ 's', "sort", "KEYS", "group by", FIELD(sort), .add_names = sort_key_add_names,
	  .preset = DEFAULT_SORT },
	{ 'n', "show-nr-samples", NULL, "show each row's samples", FIELD(style.samples) },
	{ 0, "show-total-period", NULL, "show each row's events, or nanoseconds",
	  FIELD(style.period) },
	{ 0, "percent-limit", "PERCENT", "leave out smaller rows and branches; 0 shows every row",
	  FIELD(style.percent_limit), .max = 100 },
	{ 0, "group", NULL, "show the events side by side", FIELD(group) },
	{ 'M', "metrics", "METRICS", "add columns for these metrics, or NAME=FORMULA",
	  FIELD(metrics) },
	{ 0, "children", NULL, "order rows by their total, with all that they call",
	  FIELD(children) },
	{ 0, "no-children", NULL, "show only each row's own cost", FIELD(no_children) },
	{ 'g', "call-graph", "STYLE", "draw call graphs, as in graph,0.5,caller; the words are",
	  FIELD(call_graph), .implied = DEFAULT_GRAPH, .recognises = graph_style_recognises,
	  .add_names = graph_style_add_names },
	{ 'G', "inverted", NULL, "draw call graphs with the caller first", FIELD(inverted) },
	{ 0, "inline", NULL, "show inlined functions, even without stacks", FIELD(inlined) },
	{ 0, "no-inline", NULL, "count inlined code as the function that holds it",
	  FIELD(no_inlined) },
	{ 0, "header-only", NULL, "show only the machine, command and events", FIELD(header_only) },
	{ 0, "json", NULL, "print one JSON document", FIELD(json) },
	{ 't', "field-separator", "SEP", "print CSV with SEP between fields",
	  OPT_CALLBACK(parse_separator) },
	{ 0, "stdio", NULL, "print text, even on a terminal", FIELD(stdio) },
	{ 0, "tui", NULL, "open the browser, as by default on a terminal", FIELD(tui) },
	OPT_VERBOSE,
	/* clang-format off */
	OPT_REFUSED('D', "dump-raw-trace", .instead = "'pmt script' prints every sample"),
	OPT_REFUSED('I', "show-info", .instead = "use --header-only"),
	OPT_REFUSED(0, "disassembler-style", .instead = "'pmt annotate' has it"),
	OPT_REFUSED(0, "header", .instead = "use --header-only"),
	OPT_REFUSED(0, "objdump", .instead = "'pmt annotate' has it"),
	OPT_REFUSED(0, "stdio-color", .instead = "NO_COLOR=1 turns colour off"),
	OPT_REFUSED(0, "symbol-filter", .instead = "--symbols chooses functions"),
	OPT_REFUSED('b', "branch-stack"), OPT_REFUSED('F', "fields"), OPT_REFUSED('k', "vmlinux"),
	OPT_REFUSED('m', "modules"), OPT_REFUSED('p', "parent"), OPT_REFUSED('q', "quiet"),
	OPT_REFUSED('T', "threads"), OPT_REFUSED('U', "hide-unresolved"),
	OPT_REFUSED('w', "column-widths"),
	OPT_REFUSED('x', "exclude-other"), OPT_REFUSED(0, "asm-raw"),
	OPT_REFUSED(0, "branch-history"), OPT_REFUSED(0, "demangle"),
	OPT_REFUSED(0, "demangle-kernel"), OPT_REFUSED(0, "disable-order"),
	OPT_REFUSED(0, "full-source-path"),
	OPT_REFUSED(0, "group-sort-idx"), OPT_REFUSED(0, "gtk"), OPT_REFUSED(0, "hierarchy"),
	OPT_REFUSED(0, "ignore-callees"), OPT_REFUSED(0, "ignore-vmlinux"),
	OPT_REFUSED(0, "itrace"), OPT_REFUSED(0, "kallsyms"), OPT_REFUSED(0, "max-stack"),
	OPT_REFUSED(0, "mem-mode"), OPT_REFUSED(0, "mmaps"), OPT_REFUSED(0, "ns"),
	OPT_REFUSED(0, "percent-type"), OPT_REFUSED(0, "prefix"), OPT_REFUSED(0, "prefix-strip"),
	OPT_REFUSED(0, "pretty"), OPT_REFUSED(0, "raw-trace"), OPT_REFUSED(0, "samples"),
	OPT_REFUSED(0, "show-cpu-utilization"), OPT_REFUSED(0, "show-on-off-events"),
	OPT_REFUSED(0, "show-ref-call-graph"), OPT_REFUSED(0, "skip-empty"),
	OPT_REFUSED(0, "socket-filter"), OPT_REFUSED(0, "source"), OPT_REFUSED(0, "stats"),
	OPT_REFUSED(0, "stitch-lbr"), OPT_REFUSED(0, "switch-off"), OPT_REFUSED(0, "switch-on"),
	OPT_REFUSED(0, "tasks"), OPT_REFUSED(0, "time-quantum"), OPT_REFUSED(0, "total-cycles"),
	/* clang-format on */
	{ 0 },
};

static bool is_grouped(const struct report_options *options)
{
	return options->group || options->metrics.len;
}

static bool check_csv(const struct report_options *options, struct error *err)
{
	if (!options->separator)
		return true;
	if (options->json)
		return options_conflict("-t", "--json", "choose one format", err);
	if (options->call_graph || options->inverted || options->header_only)
		return options_conflict("-t", options->header_only ? "--header-only" : "-g",
					"CSV holds only rows", err);
	return true;
}

static bool choose_view(const struct report_options *options, struct query_request *request,
			struct report_style *style, struct error *err)
{
	if (options->children || options->no_children)
		request->totals = options->no_children ? TOTALS_NONE : TOTALS_FIRST;
	else if (is_grouped(options) && !options->json && !options->call_graph &&
		 !options->inverted)
		request->totals = TOTALS_NONE;
	if (options->inlined || options->no_inlined)
		request->inlining = options->no_inlined ? INLINE_NEVER : INLINE_ALWAYS;

	*style = options->style;
	style->graph = (struct graph_style){
		.shape = options->inverted ? GRAPH_TREE : GRAPH_NONE,
		.order = options->inverted || request->totals == TOTALS_FIRST ? ORDER_CALLER :
										ORDER_CALLEE,
		.threshold_percent = MAX(style->percent_limit.value, DEFAULT_THRESHOLD_PERCENT),
		.is_custom = options->inverted,
	};
	if (options->call_graph && !graph_style_parse(&style->graph, options->call_graph, err))
		return false;
	request->graphs = style->graph.shape != GRAPH_NONE;
	request->graph_lines = request->graphs && style->graph.source_lines;
	return sort_order_parse(&request->order, options->sort, err);
}

static bool print_text(const struct query *query, const struct report_style *style,
		       struct error *err)
{
	SCOPED(output) output = { 0 };

	output_open_paged(&output);
	output_write_notes(&output, &query->notes);
	report_write_text(query, style, &output.text);
	return output_close(&output, err);
}

static int print_header(const char *path, bool json, struct error *err)
{
	OWNED(data_reader) *reader = data_reader_open(path, err);
	struct text_output out = terminal_output(stdout);

	if (!reader)
		return EXIT_FAILURE;

	const struct recording *recording = data_reader_recording(reader);
	SCOPED(notes) notes = { 0 };

	notes_append(&notes, data_reader_notes(reader));
	notes_append(&notes, &recording->notes);
	if (json)
		header_write_json(recording, &notes, stdout);
	else
		header_write_text(recording, &notes, &out);
	return EXIT_SUCCESS;
}

static bool wants_browser(const struct report_options *options)
{
	struct error why;

	if (options->stdio || options->json || options->separator)
		return false;
	if (screen_is_available(&why))
		return true;
	if (options->tui) {
		SCOPED(notes) notes = { 0 };

		notes_add(&notes, NOTE_INFO, "no browser", "printing text, because %s",
			  why.message);
		terminal_write_early_notes(&notes);
	}
	return false;
}

static bool browse(struct profile *profile, const struct strings *paths,
		   const struct query_request *query, const struct report_style *style,
		   const struct strings *metrics, struct error *err)
{
	SCOPED(strbuf) title = { 0 };

	if (style->graph.shape != GRAPH_NONE && style->graph.is_custom)
		note_hint(
			notes_add(&profile->notes, NOTE_INFO, "graph options",
				  "the browser unfolds whole trees, without -g's{ shape, order or} "
				  "limits"),
			"add --stdio to print the graph as it was asked for");

	strbuf_printf(&title, "pmt report: %s", paths->at[0]);
	if (paths->len > 1)
		strbuf_printf(&title, " and %zu more", paths->len - 1);
	return browser_run(&(struct browser_request){ title.at, profile, *query, *style,
						      .metrics = metrics },
			   err);
}

static int run_report(const void *parsed, struct operands operands, struct error *err)
{
	const struct report_options *options = parsed;
	struct report_style style;
	SCOPED(recordings) recordings = { 0 };
	struct query_request request = { .filter = &recordings.filter };

	if (!recording_options_resolve(&options->recordings, operands, &recordings, err) ||
	    (options->header_only &&
	     !recordings_check_single(&recordings, "report --header-only", err)) ||
	    !check_csv(options, err) || !choose_view(options, &request, &style, err))
		return EXIT_USAGE;
	if (options->header_only)
		return print_header(recordings.paths.at[0], options->json, err);
	recordings.filter.ignores_inlined = options->no_inlined;

	bool browsing = wants_browser(options);
	bool has_parts = options->json && !is_grouped(options);
	unsigned details = query_details(&request) | DETAIL_RANGE |
			   (browsing ? BROWSER_DETAILS : 0) | (has_parts ? DETAIL_PARTS : 0);
	OWNED(profile) *profile = recordings_load(&recordings, details, err);
	if (!profile)
		return EXIT_FAILURE;
	/* With nothing to browse, the notes are the answer. */
	if (browsing && profile->entries.len) {
		const struct strings *metrics = is_grouped(options) ? &options->metrics : NULL;

		return browse(profile, &recordings.paths, &request, &style, metrics, err) ?
			       EXIT_SUCCESS :
			       EXIT_FAILURE;
	}

	SCOPED(query) query = { 0 };
	SCOPED(report_group) group = { 0 };

	query_run(&query, profile, &request);
	query_find_ranges(&query);
	if (is_grouped(options)) {
		if (!report_group_init(&group, &query, 0, &options->metrics, err))
			return EXIT_FAILURE;
		style.group = &group;
	}
	if (options->json)
		report_write_json(&query, &style, stdout);
	else if (options->separator)
		report_write_csv(&query, &style, options->separator, stdout);
	else if (!print_text(&query, &style, err))
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

const struct command report_command = {
	.name = "report",
	.summary = "show where the samples of a recording fell",
	.usage = "[OPTIONS] [FILE...]",
	.operand = "FILE",
	.examples = "pmt report\n"
		    "pmt report -n --sort dso old.data\n"
		    "pmt report --children -g graph,2\n"
		    "pmt report --group --sort sym\n"
		    "pmt report --sort tid,sym --json",
	.options = report_option_specs,
	.options_size = sizeof(struct report_options),
	.usage_status = EXIT_USAGE,
	.run = run_report,
};
