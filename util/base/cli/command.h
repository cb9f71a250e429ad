/*
 * A command as data. Each builtin-NAME.c defines one, and perf.c lists them as the subcommands of
 * pmt itself. Dispatch, help and completion follow `subcommands` to any depth.
 */
#pragma once

#include "base/cli/option.h"

/* Beside EXIT_SUCCESS and EXIT_FAILURE. */
enum {
	EXIT_USAGE = 2,
	EXIT_OWN_FAILURE = 125, /* in a command whose other statuses belong to its workload */
};

/* The words that are not options, borrowed from argv and followed by NULL. */
struct operands {
	char **at;
	size_t len;
};

struct command {
	const char *name; /* all the words after "pmt", as in "mem record" */
	const char *summary; /* NULL for one of perf's commands that pmt lacks */
	const char *instead; /* for such a command: what pmt has for the job, or NULL */
	const struct command *const *subcommands; /* NULL, or a list that ends in NULL */
	const char *usage; /* what follows "pmt NAME", one form per line */
	const char *operand; /* the placeholder that selects the completion of operands, or NULL */
	const char *examples; /* one per line */
	const struct option_spec *options;
	size_t options_size;
	/* The first operand starts a workload's command line, so it ends the options. */
	bool takes_workload;
	/* EXIT_USAGE, or EXIT_OWN_FAILURE if its status is a workload's even when none is named. */
	int usage_status;
	/*
	 * Returns the exit status. The dispatcher prints `err` if it is set, and checks stdout.
	 * NULL if the command only groups its subcommands.
	 */
	int (*run)(const void *options, struct operands operands, struct error *err);
	/* If not NULL, is called after a usage error, with the options that did parse. */
	void (*on_usage_error)(const void *options);
};

/* The last word of the command's name. */
const char *command_word(const struct command *command);
/* Returns the subcommand of `parent` that `word` names. */
const struct command *command_find(const struct command *parent, const char *word,
				   struct error *err);
/* Follows the subcommands that `*words` starts with, and advances `*words` past them. */
const struct command *command_descend(const struct command *command, char ***words,
				      struct error *err);

enum parse_result { PARSE_OK, PARSE_HELP, PARSE_FAILED };

/* Fills zeroed `options` from the words after the command's name, and reorders those words. */
enum parse_result command_parse(const struct command *command, const struct option_list *list,
				char **words, void *options, struct operands *operands,
				struct error *err);

extern const struct command compare_command;
extern const struct command diff_command;
extern const struct command events_command;
extern const struct command export_command;
extern const struct command list_command;
extern const struct command record_command;
extern const struct command top_command;
extern const struct command report_command;
extern const struct command annotate_command;
extern const struct command script_command;
extern const struct command stat_command;
extern const struct command test_command;
