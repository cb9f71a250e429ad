/* The dispatcher: finds the command, parses its options, runs it and prints its error. */
#include <fcntl.h>
#include <signal.h>

#include "base/cli/help.h"
#include "base/cli/output.h"
#include "base/sigbus.h"
#include "base/str.h"
#include "base/suggest.h"
#include "cmd/complete/complete.h"

static const struct command help_command, version_command;

static const struct command *const commands[] = {
	&stat_command,	   &compare_command,
	&record_command,   &report_command,
	&diff_command,	   &export_command,
	&annotate_command, &top_command,
	&script_command,   &list_command,
	&test_command,	   &help_command,
	&version_command,  NULL,
};

/* So that a perf user learns that the command is missing, rather than mistyped. */
static const char *const perf_commands[] = {
	"archive",  "bench",	 "buildid-cache", "buildid-list", "c2c",    "config",
	"daemon",   "data",	 "evlist",	  "ftrace",	  "inject", "iostat",
	"kallsyms", "kmem",	 "kvm",		  "kwork",	  "lock",   "mem",
	"probe",    "timechart", "sched",	  "trace",
};

static const struct command *find_command(const char *name, struct error *err)
{
	struct suggestions near = { .typed = name + strspn(name, "-") };

	for (const struct command *const *command = commands; *command; command++) {
		if (str_equal((*command)->name, name))
			return *command;
		suggestions_consider(&near, (*command)->name);
	}
	for (size_t i = 0; i < ARRAY_SIZE(perf_commands); i++) {
		if (str_equal(perf_commands[i], name)) {
			error_set(err, 0, "pmt does not have perf's command '%s'", name);
			error_hint(err,
				   "'pmt help' lists the commands; perf reads pmt's recordings");
			return NULL;
		}
	}
	error_set(err, 0, "unknown command '%s'", name);
	if (!suggestions_hint(&near, "", err))
		error_hint(err, "'pmt help' lists the commands");
	return NULL;
}

static int run_help(const void *options, struct operands operands, struct error *err)
{
	struct text_output out = terminal_output(stdout);

	(void)options;
	if (operands.len == 0) {
		help_write_overview(commands, &out);
		return EXIT_SUCCESS;
	}

	const struct command *command = find_command(operands.at[0], err);

	if (!command)
		return EXIT_USAGE;
	help_write_command(command, &out);
	return EXIT_SUCCESS;
}

static int run_version(const void *options, struct operands operands, struct error *err)
{
	(void)options;
	if (operands.len) {
		error_set(err, 0, "pmt version takes no arguments");
		return EXIT_USAGE;
	}
	puts("pmt version " PMT_VERSION);
	return EXIT_SUCCESS;
}

static const struct command help_command = {
	.name = "help",
	.summary = "list the commands, or the options of one",
	.usage = "[COMMAND]",
	.operand = "COMMAND",
	.usage_status = EXIT_USAGE,
	.run = run_help,
};

static const struct command version_command = {
	.name = "version",
	.summary = "print the version",
	.usage = "",
	.usage_status = EXIT_USAGE,
	.run = run_version,
};

static int run_command(const struct command *command, char **words, struct error *err)
{
	OWNED_MEMORY void *options = xcalloc(1, command->options_size);
	SCOPED(option_list) list = { 0 };
	struct output standard = { .text = terminal_output(stdout) };
	struct operands operands;
	int status = EXIT_SUCCESS;

	option_list_add(&list, command->options, 0);

	enum parse_result parsed = command_parse(command, &list, words, options, &operands, err);
	bool has_workload = command->takes_workload && operands.len;
	int usage_status = has_workload ? EXIT_OWN_FAILURE : command->usage_status;

	/* Where the status would be a workload's, a recorder sees to this. */
	if (!command->takes_workload)
		sigbus_make_fatal();
	if (parsed == PARSE_OK)
		status = command->run(options, operands, err);
	else if (parsed == PARSE_HELP)
		help_write_command(command, &standard.text);
	else
		status = usage_status;
	if (parsed == PARSE_FAILED && command->refuse)
		command->refuse(options);
	options_release(&list, options);

	if (!error_is_set(err) && !output_close(&standard, err))
		return usage_status == EXIT_USAGE ? EXIT_FAILURE : EXIT_OWN_FAILURE;
	return status;
}

/* With a standard stream closed, the next file opened would receive what is printed to it. */
static void reserve_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			return;
}

static void do_nothing(int signal)
{
	(void)signal;
}

/* A write past 'ulimit -f' must fail, not kill. Unlike SIG_IGN, a handler ends at an exec. */
static void survive_file_size_limit(void)
{
	if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
}

static const char *command_name(const char *word)
{
	if (!word || str_equal(word, "-h") || str_equal(word, "--help"))
		return "help";
	return str_equal(word, "-v") || str_equal(word, "--version") ? "version" : word;
}

int main(int argc, char **argv)
{
	if (argc > 1 && str_equal(argv[1], "--complete")) {
		complete_write(commands, argv + 2, stdout);
		return fflush(stdout) || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
	}

	struct error err = { 0 };
	const struct command *command = find_command(command_name(argc > 1 ? argv[1] : NULL), &err);

	reserve_standard_streams();
	survive_file_size_limit();
	/* Whole lines, so that they do not interleave with a workload's. */
	setvbuf(stderr, NULL, _IOLBF, 0);

	int status = command ? run_command(command, argv + MIN(argc, 2), &err) : EXIT_USAGE;

	if (error_is_set(&err)) {
		struct text_output out = terminal_output(stderr);

		fflush(stdout);
		text_write_error(&out, &err);
	}
	return argc > 1 ? status : EXIT_USAGE;
}
