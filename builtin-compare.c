/* pmt compare: runs commands in turn, and says how they differ. */
#include "base/str.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "command/events.h"
#include "command/words.h"
#include "count/repeat.h"
#include "view/compare.h"

struct compare_options {
	struct event_options events;
	uint32_t runs, warmups;
	struct strings limits;
	const char *output;
	bool shell, show_output, json, markdown;
};

#define FIELD(name) OPT_FIELD(struct compare_options, name)

static const struct option_spec compare_option_specs[] = {
	{ OPT_GROUP(struct compare_options, events, event_option_specs) },
	{ 'r', "repeat", "N", "measure each command N times", FIELD(runs), .preset = "10", .min = 2,
	  .alias = "runs" },
	{ 'w', "warmup", "N", "first run each N times unmeasured", FIELD(warmups), .preset = "1" },
	{ 0, "fail-above", "EVENT=PERCENT", "exit with 1 if EVENT clearly rose by more",
	  FIELD(limits) },
	{ 0, "shell", NULL, "run each command through /bin/sh", FIELD(shell) },
	{ 0, "show-output", NULL, "do not discard the commands' output", FIELD(show_output) },
	{ 'j', "json", NULL, "print JSON, with every run's values", FIELD(json) },
	{ 0, "markdown", NULL, "print Markdown", FIELD(markdown) },
	{ 'o', "output", "FILE", "write the results to FILE, not to stdout", FIELD(output) },
	{ 0 },
};

static const char default_events[] = "task-clock,page-faults,cycles,instructions,cache-misses,"
				     "branch-misses";

static bool add_commands(const struct compare_options *options, struct operands operands,
			 struct comparison *comparison, struct error *err)
{
	if (operands.len < 2) {
		error_set(err, 0, "a comparison needs at least two commands");
		return error_hint(err,
				  "quote each, as in: pmt compare './old input' './new input'");
	}
	for (size_t i = 0; i < operands.len; i++) {
		const char *text = operands.at[i];
		char **argv = options->shell ? words_for_shell(text, &comparison->arena) :
					       words_split(text, &comparison->arena, err);

		comparison_add_command(comparison, text, argv);
		if (!argv)
			return error_prefix(err, "command %s", comparison->contenders.at[i].label);
	}
	return true;
}

/* The last '=' divides them, because an event's name may hold others. */
static const char *parse_limit(const char *text, double *percent, struct arena *arena,
			       struct error *err)
{
	char *name = arena_strdup(arena, text), *number = strrchr(name, '=');

	if (number && number != name) {
		*number++ = '\0';
		if (str_ends_with(number, "%"))
			number[strlen(number) - 1] = '\0';
		if (parse_real(number, percent) && *percent >= 0)
			return name;
	}
	error_set(err, 0, "--fail-above takes EVENT=PERCENT, with 0 or more, not '%s'", text);
	error_hint(err, "as in instructions=2, wall-time=5%% or peak-memory=10");
	return NULL;
}

static void set_limit(struct quantity *quantity, double percent)
{
	quantity->has_limit = true;
	quantity->limit_percent = percent;
}

static bool add_limit(const char *text, struct machine *machine, struct event_list *events,
		      struct comparison *comparison, struct error *err)
{
	double percent;
	const char *name = parse_limit(text, &percent, &comparison->arena, err);
	size_t first_name = events->names.len, first_quantity = comparison->quantities.len;

	if (!name)
		return false;
	vector_for_each(struct quantity, quantity, &comparison->quantities) {
		if (str_equal(quantity->name, name)) {
			set_limit(quantity, percent);
			return true;
		}
	}
	if (!event_list_parse(events, machine, name, err))
		return error_hint(err, "--fail-above also takes wall-time and peak-memory");
	comparison_add_events(comparison, events, first_name);
	for (size_t i = first_quantity; i < comparison->quantities.len; i++)
		set_limit(&comparison->quantities.at[i], percent);
	return true;
}

static bool plan(const struct compare_options *options, struct operands operands,
		 struct machine *machine, struct event_list *events, struct comparison *comparison,
		 struct error *err)
{
	if (options->json && options->markdown) {
		error_set(err, 0, "--json and --markdown cannot be used together");
		return error_hint(err, "choose one");
	}
	if (!add_commands(options, operands, comparison, err) ||
	    !event_options_resolve(&options->events, default_events, machine, events, err))
		return false;
	comparison_add_usage(comparison);
	comparison_add_events(comparison, events, 0);
	for (size_t i = 0; i < options->limits.len; i++)
		if (!add_limit(options->limits.at[i], machine, events, comparison, err))
			return false;
	return true;
}

static void show_progress(void *progress, uint64_t done, uint64_t total)
{
	progress_update(progress, done, total);
}

static bool measure(const struct compare_options *options, const struct event_list *events,
		    struct machine *machine, struct comparison *comparison, struct error *err)
{
	SCOPED(progress) progress = { 0 };
	struct run_request request = {
		.target = { .kind = TARGET_COMMAND, .is_silenced = !options->show_output },
		.meter = { .events = events },
	};

	if (!options->show_output)
		progress_init(&progress, "comparing", 0);
	return comparison_run(comparison, &request, machine,
			      (struct comparison_observer){ show_progress, &progress }, err);
}

static bool print_results(const struct compare_options *options,
			  const struct comparison *comparison, struct output *output,
			  struct error *err)
{
	struct text_output aside = terminal_output(stderr);

	if (!output_begin(output, err))
		return false;
	if (options->json)
		compare_write_json(comparison, output->text.file);
	else if (options->markdown)
		compare_write_markdown(comparison, output->text.file);
	else
		compare_write_text(comparison, &output->text);
	if (!output_close(output, err))
		return false;
	if (!options->json && !options->markdown)
		text_write_notes(&aside, &comparison->notes);
	compare_write_regressions(comparison, &aside);
	return true;
}

static int compare_run(const void *parsed, struct operands operands, struct error *err)
{
	const struct compare_options *options = parsed;
	OWNED(machine) *machine = machine_new_host();
	SCOPED(event_list) events = { 0 };
	SCOPED(comparison) comparison = { .warmups = options->warmups, .runs = options->runs };
	SCOPED(output) output = { 0 };

	if (!plan(options, operands, machine, &events, &comparison, err) ||
	    !output_open(&output, options->output, stdout, false, err))
		return EXIT_OWN_FAILURE;

	bool measured = measure(options, &events, machine, &comparison, err);

	if (measured && !print_results(options, &comparison, &output, err))
		return EXIT_OWN_FAILURE;
	if (comparison.stop_signal)
		return status_after_signal(comparison.stop_signal);
	if (!measured)
		return EXIT_OWN_FAILURE;
	return comparison_has_regression(&comparison) ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command compare_command = {
	.name = "compare",
	.summary = "tell whether one command is faster than another",
	.usage = "[OPTIONS] 'COMMAND A' 'COMMAND B'...",
	.examples = "pmt compare './old input' './new input'\n"
		    "pmt compare -r 30 -e instructions --fail-above instructions=2 ./old ./new\n"
		    "pmt compare --shell --markdown 'sort big | uniq' 'sort -u big'",
	.options = compare_option_specs,
	.options_size = sizeof(struct compare_options),
	.usage_status = EXIT_OWN_FAILURE,
	.run = compare_run,
};
