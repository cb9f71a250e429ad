/* pmt list: the events that have names, whether they open here, and what a spec means. */
#include "base/cli/command.h"
#include "base/cli/output.h"
#include "cmd/list/print.h"
#include "cmd/list/print_explanation.h"
#include "cmd/simulate/hint.h"
#include "pmu/event/parse_events.h"

struct list_options {
	const char *model, *pmu, *topic;
	bool json, explain, sampling, deprecated;
};

#define FIELD(name) OPT_FIELD(struct list_options, name)

static const struct option_spec list_option_specs[] = {
	{ 'j', "json", NULL, "print a JSON array", FIELD(json) },
	{ 0, "explain", NULL, "show what each SPEC would open, and decode raw codes",
	  FIELD(explain) },
	{ 0, "record", NULL, "with --explain, read each SPEC as 'pmt record' does",
	  FIELD(sampling) },
	{ 0, "model", "MODEL", "use the event names of this CPU, such as haswell", FIELD(model) },
	{ 0, "pmu", "PMU", "list only the events of this PMU", FIELD(pmu) },
	{ 0, "unit", OPT_ALIAS },
	{ 0, "topic", "TOPIC", "list only this topic, or subsystem of tracepoints", FIELD(topic) },
	{ 0, "deprecated", NULL, "list deprecated events too", FIELD(deprecated) },
	OPT_VERBOSE,
	/* clang-format off */
	OPT_REFUSED(0, "details", .instead = "--explain shows the encoding"),
	OPT_REFUSED(0, "raw-dump", .instead = "--json prints for programs"),
	OPT_REFUSED(0, "cputype", .instead = "--pmu chooses a PMU, such as cpu_atom"),
	OPT_REFUSED('d', "desc"), OPT_REFUSED(0, "no-desc"), OPT_REFUSED(0, "long-desc"),
	OPT_REFUSED(0, "debug"), OPT_REFUSED('o', "output"),
	/* clang-format on */
	{ 0 },
};

static bool finish(struct output *output, const struct notes *notes, struct error *err)
{
	/* A pager would draw over what goes to stderr. */
	struct text_output aside = output->pager ? output->text : terminal_output(stderr);

	if (!output_flush(output, err))
		return false;
	if (notes->len && aside.width)
		text_printf(&aside, STYLE_PLAIN, "\n");
	text_write_notes(&aside, notes);
	return output_close(output, err);
}

static bool explain(const struct list_options *options, struct operands specs, struct host *host,
		    struct error *err)
{
	SCOPED(event_list) events = { .sampling = options->sampling };
	SCOPED(output) output = { .text = terminal_output(stdout) };

	for (size_t i = 0; i < specs.len; i++)
		if (!event_list_parse(&events, host, specs.at[i], err))
			return false;
	if (options->json) {
		explain_write_json(&events, host, stdout);
	} else {
		output_open_paged(&output);
		explain_write_text(&events, host, &output.text);
	}
	return finish(&output, &events.notes, err);
}

static bool browse(const struct list_options *options, struct operands patterns, struct host *host,
		   const struct notes *model_notes, struct error *err)
{
	struct catalog_query query = { patterns.at, patterns.len, options->pmu, options->topic,
				       options->deprecated };
	SCOPED(probed_catalog) probed = { .folded = catalog_query_is_empty(&query) &&
						    !options->json };
	SCOPED(output) output = { .text = terminal_output(stdout) };

	notes_append(&probed.notes, model_notes);
	if (!catalog_search(&probed.catalog, &query, host, &probed.notes, err))
		return false;
	notes_append(&probed.notes, &host_tables(host)->notes);
	probed_catalog_probe(&probed, host);
	vector_for_each(const struct event_list, events, &probed.lists)
		simulate_hint_note(
			&(struct simulate_hint){
				"stat", events,
				.operands = (char *[]){ (char[]){ "COMMAND" }, NULL } },
			host, &probed.notes);
	if (options->json) {
		list_write_json(&probed, host, stdout);
	} else {
		output_open_paged(&output);
		list_write_text(&probed, &output.text);
	}
	return finish(&output, &probed.notes, err);
}

static bool check_usage(const struct list_options *options, struct operands operands,
			struct error *err)
{
	if (options->explain && !operands.len) {
		error_set(err, 0, "--explain needs an event");
		return error_hint(err, "try 'pmt list --explain cycles:u'");
	}
	if (options->sampling && !options->explain)
		return error_set(err, 0, "--record applies only to --explain");
	if (options->explain && (options->pmu || options->topic))
		return error_set(err, 0, "--pmu and --topic do not apply to --explain");
	return true;
}

static int run_list(const void *parsed, struct operands operands, struct error *err)
{
	const struct list_options *options = parsed;
	OWNED(host) *host = host_new_described(err);
	SCOPED(notes) notes = { 0 };

	if (!host || !check_usage(options, operands, err) ||
	    (options->model && !host_set_model(host, options->model, &notes, err)))
		return EXIT_USAGE;
	if (options->explain)
		return explain(options, operands, host, err) ? EXIT_SUCCESS : EXIT_FAILURE;
	return browse(options, operands, host, &notes, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command list_command = {
	.name = "list",
	.summary = "find events, and explain what a name or code means",
	.usage = "[OPTIONS] [KIND | PMU | TOPIC | WORD | GLOB]...\n[OPTIONS] --explain SPEC...",
	.operand = "PATTERN",
	.examples = "pmt list software pmu tracepoint\npmt list 'L1-*-misses' tlb\n"
		    "pmt list --model haswell --topic branch\n"
		    "pmt list --model barcelona --explain r10000ffe0",
	.options = list_option_specs,
	.options_size = sizeof(struct list_options),
	.usage_status = EXIT_USAGE,
	.run = run_list,
};
