/* pmt test: finds out which events really count on this machine. */
#include "cli/command.h"
#include "cli/output.h"
#include "view/selftest.h"

struct test_options {
	bool json;
};

#define FIELD(name) OPT_FIELD(struct test_options, name)

static const struct option_spec test_option_specs[] = {
	{ 'j', "json", NULL, "print a JSON array, with one object per event", FIELD(json) },
	{ 0 },
};

static bool test_events(const struct test_options *options, struct error *err)
{
	OWNED(machine) *machine = machine_new_host();
	SCOPED(event_list) events = { 0 };
	SCOPED(selftest) selftest = { 0 };
	SCOPED(output) output = { 0 };
	struct text_output aside = terminal_output(stderr);

	if (!output_open(&output, NULL, stdout, false, err) ||
	    !selftest_add_classic_events(&events, machine, err) ||
	    !selftest_run(&selftest, &(struct selftest_request){ .events = &events }, machine, err))
		return false;
	if (options->json)
		selftest_write_json(&selftest, output.text.file);
	else
		selftest_write_text(&selftest, false, &output.text);
	if (!output_close(&output, err))
		return false;
	text_write_notes(&aside, &selftest.notes);
	return true;
}

static int test_run(const void *options, struct operands operands, struct error *err)
{
	if (operands.len) {
		error_set(err, 0, "unexpected argument '%s'", operands.at[0]);
		error_hint(err, "'pmt test' runs its own workloads; 'pmt stat' counts a command");
		return EXIT_USAGE;
	}
	return test_events(options, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command test_command = {
	.name = "test",
	.summary = "find out which events really count on this machine",
	.usage = "[OPTIONS]",
	.examples = "pmt test\n"
		    "pmt test --json",
	.options = test_option_specs,
	.options_size = sizeof(struct test_options),
	.perf_only = "-s --skip -F --dont-fork -w --workload --dso",
	.usage_status = EXIT_USAGE,
	.run = test_run,
};
