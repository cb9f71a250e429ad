/* pmt test: finds out whether the counters of this machine can be trusted. */
#include "base/cli/command.h"
#include "base/cli/output.h"
#include "cmd/stat/print.h"
#include "cmd/test/event_select.h"
#include "cmd/test/print.h"
#include "cmd/test/print_summary.h"
#include "pmu/target/executable.h"

struct test_options {
	struct strings lists;
	const char *model;
	const char *output;
	bool all_cpus, json, verbose;
};

#define FIELD(name) OPT_FIELD(struct test_options, name)

static const struct option_spec test_option_specs[] = {
	{ 'e', "event", "EVENTS", "test these events or globs, not the classic 50", FIELD(lists) },
	{ 0, "model", "MODEL", "use the event names of this CPU, such as haswell", FIELD(model) },
	{ 'a', "all-cpus", NULL, "count on every CPU, not only in the workload", FIELD(all_cpus) },
	{ 'v', "verbose", NULL, "show every row and note, and explain each verdict",
	  FIELD(verbose) },
	{ 'j', "json", NULL, "print a JSON array, with one object per event", FIELD(json) },
	{ 'o', "output", "FILE", "write the results to FILE", FIELD(output) },
	/* clang-format off */
	OPT_REFUSED('s', "skip", .instead = "-e chooses the events"),
	OPT_REFUSED('F', "dont-fork"), OPT_REFUSED('w', "workload"), OPT_REFUSED(0, "dso"),
	/* clang-format on */
	{ 0 },
};

static bool choose_events(const struct test_options *options, struct host *host,
			  struct event_selection *selection, struct error *err)
{
	if (options->model && !host_set_model(host, options->model, &selection->events.notes, err))
		return false;
	for (size_t i = 0; i < options->lists.len; i++)
		if (!event_selection_add(selection, options->lists.at[i], host, err))
			return false;
	return options->lists.len || event_selection_add_classic(selection, host, err);
}

static bool print_json(const struct selftest *selftest, const struct notes *notes,
		       struct output *output, struct error *err)
{
	struct text_output terminal = terminal_output(stderr);
	struct stat_view aside = { .format = output->text.file == stderr ? STAT_JSON : STAT_TEXT,
				   .out = &terminal };

	selftest_write_json(selftest, output->text.file);
	if (!output_flush(output, err))
		return false;
	stat_write_notes(&aside, notes);
	return output_close(output, err);
}

static bool print_text(const struct selftest *selftest, const struct test_summary *summary,
		       bool verbose, struct notes *notes, struct output *output, struct error *err)
{
	SCOPED(host_check) check = { 0 };

	if (!host_check_run(&check, err))
		return false;
	selftest_write_text(selftest, verbose, &output->text);
	if (!output_flush(output, err))
		return false;
	host_check_drop_repeated_hints(&check, notes);
	if (output->text.note_lines && check.remedies.len)
		notes_add(notes, NOTE_DETAIL, "how to measure more", "%s", check.remedies.at[0]);
	terminal_write_notes(notes);
	host_check_write_text(&check, summary, &output->text);
	return output_close(output, err);
}

static bool could_not_start(int exit_status)
{
	return exit_status == EXIT_CANNOT_EXECUTE || exit_status == EXIT_NOT_FOUND;
}

static int run_test(const void *parsed, struct operands operands, struct error *err)
{
	const struct test_options *options = parsed;
	char *const *argv = operands.len ? operands.at : NULL;
	int failure = argv ? EXIT_OWN_FAILURE : EXIT_FAILURE;
	OWNED(host) *host = host_new();
	SCOPED(event_selection) selection = { 0 };
	SCOPED(selftest) selftest = { 0 };
	SCOPED(output) output = { 0 };
	struct selftest_request request = { &selection.events, options->all_cpus, argv };
	struct notes *notes = &selection.events.notes;

	if (options->verbose)
		terminal_show_all_notes();
	if (!choose_events(options, host, &selection, err))
		return argv ? EXIT_OWN_FAILURE : EXIT_USAGE;
	if (!output_open(&output, options->output, argv ? stderr : stdout, RESULT_REPLACE, err))
		return failure;
	if (!selftest_run(&selftest, &request, host, err))
		return could_not_start(selftest.exit_status) ? selftest.exit_status : failure;

	struct test_summary summary = test_summary_of(&selftest, &selection.events);

	notes_append(notes, &selftest.notes);
	if (options->json ? !print_json(&selftest, notes, &output, err) :
			    !print_text(&selftest, argv ? NULL : &summary, options->verbose, notes,
					&output, err))
		return failure;
	if (argv)
		return selftest.exit_status;
	if (!test_summary_check(&summary, err) ||
	    (options->lists.len && !event_selection_check_ticking(&selection, &selftest, err)))
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

const struct command test_command = {
	.name = "test",
	.summary = "find out which events really count on this machine",
	.usage = "[OPTIONS]\n"
		 "[OPTIONS] [--] COMMAND [ARGUMENT...]",
	.examples = "pmt test\n"
		    "pmt test -v -e instructions,'L1-dcache-*'\n"
		    "pmt test -a -- ls -lR > /dev/null",
	.options = test_option_specs,
	.options_size = sizeof(struct test_options),
	.takes_workload = true,
	.usage_status = EXIT_USAGE,
	.run = run_test,
};
