/* Finds what the last word of a command line is: a command, an option, a value or an operand. */
#include "cmd/complete/complete.h"

#include "base/str.h"
#include "cmd/complete/values.h"

/* An option, and the value in its word or NULL. */
struct typed_option {
	const struct option_spec *spec;
	const char *value;
};

/* Of several letters, only the last can have a value. */
static struct typed_option read_option(const struct option_list *list, const char *word)
{
	if (word[1] == '-') {
		const char *equals = strchr(word, '=');
		OWNED_MEMORY char *name = xstrndup(word + 2, strcspn(word + 2, "="));
		const struct option_spec *spec = option_list_find_long(list, name);

		return (struct typed_option){ spec ? spec :
						     option_list_find_abbreviated(list, name),
					      equals ? equals + 1 : NULL };
	}
	for (const char *at = word + 1; *at; at++) {
		const struct option_spec *spec = option_list_find_letter(list, *at);

		if (spec && spec->argument)
			return (struct typed_option){ spec, at[1] ? at + 1 : NULL };
	}
	return (struct typed_option){ 0 };
}

static void complete_name(struct completion *completion, const char *name, const char *help)
{
	OWNED_MEMORY char *word = name ? xasprintf("--%s", name) : NULL;

	completion_add(completion, word, help);
}

static void complete_options(struct completion *completion, const struct option_list *list)
{
	vector_for_each(const struct option_spec, spec, list) {
		const char letter[] = { '-', spec->letter, '\0' };

		if (!spec->help)
			continue;
		/* After a lone dash, the long name says more than its letter. */
		if (spec->letter && (!spec->name || completion->item[1]))
			completion_add(completion, letter, spec->help);
		complete_name(completion, spec->name, spec->help);
	}
	complete_name(completion, "help", "list the options");
}

static void complete_value(struct completion *completion, struct typed_option option)
{
	completion->item = option.value;
	completion_add_values(completion, option.spec->argument, option.spec);
}

/* Returns the word that starts a workload, or NULL once it has made its offers. */
static char *const *complete_arguments(struct completion *completion, const struct command *command,
				       char *const *words)
{
	SCOPED(option_list) list = { 0 };
	bool options_ended = false;
	struct error ignored = { 0 };

	option_list_add(&list, command->options, 0);
	for (; *words; words++) {
		if (options_ended || **words != '-') {
			if (command->takes_workload)
				return words;
			if (!words[1])
				completion_add_values(completion, command->operand, NULL);
			else if (completion->parent)
				completion->parent = command_find(completion->parent, *words,
								  &ignored);
			continue;
		}

		struct typed_option option = read_option(&list, *words);
		const struct option_spec *spec = option.spec;

		if (!words[1] && !option.value)
			complete_options(completion, &list);
		options_ended = str_equal(*words, "--");
		if (!spec || !spec->argument)
			continue;
		if (!option.value && words[1] && option_takes_next(spec, words[1]))
			option.value = *++words;
		if (option.value && !words[1])
			complete_value(completion, option);
		else if (str_equal(spec->argument, "MODEL"))
			completion->model = option.value;
	}
	return NULL;
}

void complete_write(const struct command *root, char *const *words, FILE *file)
{
	SCOPED(completion) completion = { .parent = root };
	const struct command *command = root;
	char *const *rest = words, *const *workload = NULL;
	const char *last = "";
	struct error ignored = { 0 };

	for (char *const *word = words; *word; word++)
		last = *word;
	completion.item = last;
	while (command && command->subcommands && rest[0] && rest[1] && rest[0][0] != '-')
		command = command_find(command, *rest++, &ignored);
	if (command && command->subcommands && (!rest[0] || rest[0][0] != '-')) {
		completion.parent = command;
		completion_add_values(&completion, "COMMAND", NULL);
	} else if (command) {
		workload = complete_arguments(&completion, command, rest);
	}
	if (workload)
		fprintf(file, "command\t%td\n", workload - words);
	else
		fprintf(file, "%s\t%.*s\n%s",
			completion.left_to_shell ? completion.left_to_shell : "words",
			(int)(completion.item - last), last, strbuf_text(&completion.lines));
}
