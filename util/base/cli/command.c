/* Reads a command line by the rules of git and perf. */
#include "base/cli/command.h"

#include "base/str.h"
#include "base/suggest.h"

struct parser {
	const struct command *command;
	const struct option_list *list;
	char **next;
	void *options;
	struct error *err;
};

static bool is_help_option(const char *word)
{
	return str_equal(word, "-h") || str_equal(word, "--help");
}

const char *command_word(const struct command *command)
{
	const char *space = strrchr(command->name, ' ');

	return space ? space + 1 : command->name;
}

const struct command *command_find(const struct command *parent, const char *word,
				   struct error *err)
{
	struct suggestions near = { .typed = word + strspn(word, "-") };
	const char *space = *parent->name ? " " : "";

	for (const struct command *const *at = parent->subcommands; at && *at; at++) {
		const struct command *command = *at;

		if (!str_equal(command_word(command), word)) {
			if (command->summary)
				suggestions_consider(&near, command_word(command));
			continue;
		}
		if (command->summary)
			return command;
		error_set(err, 0, "pmt does not have perf's command '%s'", command->name);
		error_hint(err, "%s",
			   command->instead ?
				   command->instead :
				   "'pmt help' lists the commands; perf reads pmt's recordings");
		return NULL;
	}
	error_set(err, 0, "unknown command '%s%s%s'", parent->name, space, word);
	if (!suggestions_hint(&near, "", err))
		error_hint(err, "'pmt help%s%s' lists the commands", space, parent->name);
	return NULL;
}

const struct command *command_descend(const struct command *command, char ***words,
				      struct error *err)
{
	for (const char *word; command && command->subcommands && (word = **words); ++*words) {
		if (is_help_option(word) || (command->run && word[0] == '-'))
			break;
		command = command_find(command, word, err);
	}
	return command;
}

static bool hint_help(const struct parser *parser)
{
	return error_hint(parser->err, "'pmt %s -h' lists the options", parser->command->name);
}

/* `word` is the long name that may have been meant. */
static bool refuse_unknown(const struct parser *parser, const char *typed, const char *word)
{
	struct suggestions near = { .typed = word };

	error_set(parser->err, 0, "unknown option '%s'", typed);
	vector_for_each(const struct option_spec, spec, parser->list) {
		if (spec->name && spec->help)
			suggestions_consider(&near, spec->name);
	}
	if (!suggestions_hint(&near, "--", parser->err))
		hint_help(parser);
	return false;
}

/* `attached` is the value in the option's own word, or NULL. */
static bool apply(struct parser *parser, const struct option_spec *spec, const char *typed,
		  const char *attached)
{
	const char *value = attached;

	if (spec->type == OPTION_REFUSED) {
		error_set(parser->err, 0, "pmt %s does not have perf's option %s",
			  parser->command->name, typed);
		return spec->instead ? error_hint(parser->err, "%s", spec->instead) :
				       hint_help(parser);
	}
	if (!spec->argument && attached) {
		error_set(parser->err, 0, "%s takes no value", typed);
		return hint_help(parser);
	}
	if (spec->argument && !attached) {
		bool takes_next = *parser->next && option_takes_next(spec, *parser->next);

		value = takes_next ? *parser->next++ : spec->implied;
		if (!value) {
			error_set(parser->err, 0, "%s needs a value", typed);
			return error_hint(parser->err, "%s %s: %s", typed, spec->argument,
					  spec->help ? spec->help : "as in perf");
		}
	}
	return option_set(spec, parser->options, typed, value, parser->err);
}

/* --no-NAME undoes the flag --NAME, and the other way round. */
static bool clear_opposite(const struct parser *parser, const char *name)
{
	const char *positive = str_after(name, "no-");
	OWNED_MEMORY char *opposite = positive ? xstrdup(positive) : xasprintf("no-%s", name);
	const struct option_spec *spec = option_list_find_long(parser->list, opposite);

	if (!spec || spec->argument || (spec->type != OPTION_FLAG && spec->type != OPTION_IGNORED))
		return false;
	if (spec->type == OPTION_FLAG)
		*((bool *)parser->options + spec->offset) = false;
	return true;
}

static bool parse_long(struct parser *parser, const char *word)
{
	const char *equals = strchr(word, '=');
	OWNED_MEMORY char *typed = xstrndup(word, strcspn(word, "="));
	const char *name = typed + 2;
	const struct option_spec *spec = option_list_find_long(parser->list, name);

	if (!spec) {
		if (!equals && clear_opposite(parser, name))
			return true;
		spec = option_list_find_abbreviated(parser->list, name);
	}
	if (!spec)
		return refuse_unknown(parser, typed, name);
	return apply(parser, spec, typed, equals ? equals + 1 : NULL);
}

static bool parse_letters(struct parser *parser, const char *word)
{
	const struct option_spec *meant = option_list_find_long(parser->list, word + 1);

	/* As letters, "-output" would quietly write to a file called "utput". */
	if (strlen(word) > 3 && meant && meant->type != OPTION_REFUSED) {
		error_set(parser->err, 0, "'%s' has one dash", word);
		return error_hint(parser->err, "did you mean '-%s'?", word);
	}
	for (const char *at = word + 1; *at; at++) {
		const struct option_spec *spec = option_list_find_letter(parser->list, *at);
		const char typed[] = { '-', *at, '\0' };

		if (!spec)
			return refuse_unknown(parser, typed, word + 1);
		if (spec->argument)
			return apply(parser, spec, typed, at[1] ? at + 1 : NULL);
		if (!apply(parser, spec, typed, NULL))
			return false;
	}
	return true;
}

enum parse_result command_parse(const struct command *command, const struct option_list *list,
				char **words, void *options, struct operands *operands,
				struct error *err)
{
	struct parser parser = { command, list, words, options, err };
	bool options_ended = false;
	struct error later_errors = { 0 };

	*operands = (struct operands){ words, 0 };
	vector_for_each(const struct option_spec, spec, list)
		if (spec->preset && !option_set(spec, options, spec->name, spec->preset, err))
			return PARSE_FAILED;

	while (*parser.next) {
		char *word = *parser.next++;

		if (options_ended || word[0] != '-' || !word[1]) {
			words[operands->len++] = word;
			options_ended |= command->takes_workload;
		} else if (str_equal(word, "--")) {
			options_ended = true;
		} else if (is_help_option(word)) {
			return parser.err == err ? PARSE_HELP : PARSE_FAILED;
		} else if (!(word[1] == '-' ? parse_long : parse_letters)(&parser, word)) {
			/* Keep the first error, but go on: the status depends on the operands. */
			parser.err = &later_errors;
		}
	}
	words[operands->len] = NULL;
	return parser.err == err ? PARSE_OK : PARSE_FAILED;
}
