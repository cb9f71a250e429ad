/* pmt list: the events that have names, and whether each opens here. */
#include "cli/command.h"
#include "cli/output.h"
#include "target/diagnosis.h"
#include "view/explain.h"
#include "view/list.h"

struct list_options {
	const char *model;
	bool json, explain, sampling;
};

#define FIELD(name) OPT_FIELD(struct list_options, name)

static const struct option_spec list_option_specs[] = {
	{ 'j', "json", NULL, "print a JSON array", FIELD(json) },
	{ 0, "explain", NULL, "show what each SPEC would open, and decode raw codes",
	  FIELD(explain) },
	{ 0, "record", NULL, "with --explain, read each SPEC as 'pmt record' does",
	  FIELD(sampling) },
	{ 0, "model", "CPU", "use the events of this CPU, such as haswell", FIELD(model) },
	{ 0 },
};

/* Entry i of the catalog is event i, which probe i has tried. */
struct listing {
	struct catalog catalog;
	struct event_list events;
	VECTOR(struct counter) probes;
	struct notes notes;
};

static void listing_release(struct listing *listing)
{
	vector_for_each(struct counter, probe, &listing->probes)
		counter_release(probe);
	vector_release(&listing->probes);
	event_list_release(&listing->events);
	catalog_release(&listing->catalog);
	notes_release(&listing->notes);
}

static void probe_event(struct counter *probe, const struct event *event, struct machine *machine)
{
	counter_probe(probe, event, machine);
	/* It opened, but could never count anything. */
	if (probe->fell_back_to_user && event_is_kernel_only(event)) {
		struct permissions permissions = permissions_read();
		struct obstacle obstacle = diagnose_user_only(&permissions);

		probe->fell_back_to_user = false;
		probe->state = obstacle.state;
		probe->reason = obstacle.reason;
		probe->remedy = obstacle.remedy;
	}
	/* That advice is for other commands: this user has already taken it. */
	if (probe->remedy && strstr(probe->remedy, "'pmt list'"))
		free(take(&probe->remedy));
}

static bool probe_catalog(struct listing *listing, struct machine *machine, struct error *err)
{
	vector_for_each(const struct catalog_entry, entry, &listing->catalog)
		if (!event_list_parse(&listing->events, machine, entry->event->name, err))
			return false;
	vector_for_each(const struct event_name, name, &listing->events.names)
		probe_event(vector_add(&listing->probes), &listing->events.events.at[name->first],
			    machine);
	counters_explain(listing->probes.at, listing->probes.len, machine, &listing->notes);
	return true;
}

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

static bool explain(const struct list_options *options, struct operands specs,
		    struct machine *machine, struct error *err)
{
	SCOPED(event_list) events = { .sampling = options->sampling };
	SCOPED(output) output = { .text = terminal_output(stdout) };

	for (size_t i = 0; i < specs.len; i++)
		if (!event_list_parse(&events, machine, specs.at[i], err))
			return false;
	if (options->json) {
		explain_write_json(&events, machine, stdout);
	} else {
		output_open_paged(&output);
		explain_write_text(&events, machine, &output.text);
	}
	return finish(&output, &events.notes, err);
}

static bool browse(const struct list_options *options, struct operands patterns,
		   struct machine *machine, struct error *err)
{
	SCOPED(listing) listing = { 0 };
	SCOPED(output) output = { .text = terminal_output(stdout) };

	if (!catalog_search(&listing.catalog, patterns.at, patterns.len, &listing.notes, err) ||
	    !probe_catalog(&listing, machine, err))
		return false;
	if (options->json) {
		list_write_json(&listing.catalog, listing.probes.at, stdout);
	} else {
		output_open_paged(&output);
		list_write_text(&listing.catalog, listing.probes.at, &output.text);
		if (!patterns.len)
			list_write_syntax(&output.text);
	}
	return finish(&output, &listing.notes, err);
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
	return true;
}

static int run_list(const void *parsed, struct operands operands, struct error *err)
{
	const struct list_options *options = parsed;
	OWNED(machine) *machine = machine_new_host();

	if (!check_usage(options, operands, err) ||
	    (options->model && !machine_set_model(machine, options->model, NULL, err)))
		return EXIT_USAGE;
	if (options->explain)
		return explain(options, operands, machine, err) ? EXIT_SUCCESS : EXIT_FAILURE;
	return browse(options, operands, machine, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command list_command = {
	.name = "list",
	.summary = "show the events, and whether each opens here",
	.usage =
		"[OPTIONS] [hardware | software | cache | WORD | GLOB]...\n[OPTIONS] --explain SPEC...",
	.examples = "pmt list\npmt list software\npmt list 'L1-*-misses' tlb",
	.options = list_option_specs,
	.options_size = sizeof(struct list_options),
	.perf_only = "-d --desc --no-desc -v --long-desc --details --deprecated --raw-dump "
		     "--cputype --unit --debug -o --output",
	.usage_status = EXIT_USAGE,
	.run = run_list,
};
