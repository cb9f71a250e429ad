/* The dispatcher: finds the command, parses its options, runs it and prints its error. */
#include <fcntl.h>
#include <signal.h>

#include "base/cli/help.h"
#include "base/cli/output.h"
#include "base/sigbus.h"
#include "base/str.h"
#include "cmd/complete/complete.h"

/* One of perf's commands that pmt lacks, so that its user is not told of a typing mistake. */
/* clang-format off */
#define REFUSED(...) &(const struct command){ __VA_ARGS__ }

static const struct command help_command, version_command;

static const struct command *const commands[] = {
	&stat_command,
	&compare_command,
	&record_command,
	&report_command,
	&diff_command,
	&export_command,
	&annotate_command,
	&top_command,
	&script_command,
	&list_command,
	&events_command,
	&test_command,
	&help_command,
	&version_command,
	REFUSED("archive", .instead = "a recording by pmt holds its symbols: copy the file alone"),
	REFUSED("evlist", .instead = "'pmt report --header-only' lists a recording's events"),
	REFUSED("lock", .instead = "'pmt record --off-cpu' shows where threads wait"),
	REFUSED("sched", .instead = "'pmt record --off-cpu' shows where threads wait"),
	REFUSED("bench"), REFUSED("buildid-cache"), REFUSED("buildid-list"), REFUSED("c2c"),
	REFUSED("config"), REFUSED("daemon"), REFUSED("data"), REFUSED("ftrace"), REFUSED("inject"),
	REFUSED("iostat"), REFUSED("kallsyms"), REFUSED("kmem"), REFUSED("kvm"), REFUSED("kwork"),
	REFUSED("mem"), REFUSED("probe"), REFUSED("timechart"), REFUSED("trace"),
	NULL,
};
/* clang-format on */

static const struct command pmt_command = {
	.name = "",
	.summary = "counts and samples performance events.",
	.usage = "COMMAND [OPTION...] [ARGUMENT...]",
	.subcommands = commands,
	.usage_status = EXIT_USAGE,
};

static int run_help(const void *options, struct operands operands, struct error *err)
{
	struct text_output out = terminal_output(stdout);
	const struct command *command = command_descend(&pmt_command, &operands.at, err);

	(void)options;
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

static int dispatch(const struct command *command, char **words, struct error *err)
{
	OWNED_MEMORY void *options = xcalloc(1, command->options_size);
	SCOPED(option_list) list = { 0 };
	struct output standard = { .text = terminal_output(stdout) };
	struct operands operands;
	int status;

	option_list_add(&list, command->options, 0);

	enum parse_result parsed = command_parse(command, &list, words, options, &operands, err);
	bool has_workload = command->takes_workload && operands.len;
	int usage_status = has_workload ? EXIT_OWN_FAILURE : command->usage_status;

	/* A command with a workload must outlive a truncated file, and sets up SIGBUS itself. */
	if (!command->takes_workload)
		sigbus_make_fatal();
	if (parsed == PARSE_FAILED) {
		status = usage_status;
		if (command->on_usage_error)
			command->on_usage_error(options);
	} else if (parsed == PARSE_HELP || !command->run) {
		help_write_command(command, &standard.text);
		status = parsed == PARSE_HELP ? EXIT_SUCCESS : EXIT_USAGE;
	} else {
		status = command->run(options, operands, err);
	}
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

/* As in git and perf, these options of pmt itself stand for commands. */
static const struct command *find_command(char ***words, struct error *err)
{
	static const struct {
		const char *option;
		const struct command *command;
	} options[] = {
		{ "-h", &help_command },
		{ "--help", &help_command },
		{ "-v", &version_command },
		{ "--version", &version_command },
	};

	for (size_t i = 0; **words && i < ARRAY_SIZE(options); i++) {
		if (str_equal(**words, options[i].option)) {
			++*words;
			return options[i].command;
		}
	}
	return command_descend(&pmt_command, words, err);
}

int main(int argc, char **argv)
{
	if (argc > 1 && str_equal(argv[1], "--complete")) {
		complete_write(&pmt_command, argv + 2, stdout);
		return fflush(stdout) || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
	}

	struct error err = { 0 };
	char **words = argv + MIN(argc, 1);
	const struct command *command = find_command(&words, &err);

	reserve_standard_streams();
	survive_file_size_limit();
	/* Whole lines, so that they do not interleave with a workload's. */
	setvbuf(stderr, NULL, _IOLBF, 0);

	int status = command ? dispatch(command, words, &err) : EXIT_USAGE;

	fflush(stdout);
	/* Early notes may still be held, if no result came after them. */
	terminal_write_notes(&(struct notes){ 0 });
	if (error_is_set(&err)) {
		struct text_output out = terminal_output(stderr);

		text_write_error(&out, &err);
	}
	return status;
}
