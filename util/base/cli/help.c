/* Prints a command's usage, subcommands, options and examples. */
#include "base/cli/help.h"

#include "base/str.h"

#define HELP_COLUMN 28
#define USUAL_WIDTH 100

static void write_subcommands(const struct command *parent, const struct text_output *out)
{
	putc('\n', out->file);
	for (const struct command *const *command = parent->subcommands; *command; command++) {
		if (!(*command)->summary)
			continue;
		text_printf(out, STYLE_BOLD, "  %-10s", command_word(*command));
		text_printf(out, STYLE_PLAIN, "%s\n", (*command)->summary);
	}
	fprintf(out->file,
		"\n'pmt help %s%sCOMMAND' lists a command's options, and 'man pmt' is the manual.\n",
		parent->name, *parent->name ? " " : "");
}

static void format_names(const struct option_spec *spec, struct strbuf *label)
{
	if (spec->letter)
		strbuf_printf(label, "  -%c%s", spec->letter, spec->name ? ", " : "");
	else
		strbuf_repeat(label, ' ', 6);
	if (spec->name)
		strbuf_printf(label, "--%s", spec->name);
	if (spec->argument && !spec->implied)
		strbuf_printf(label, " %s", spec->argument);
	else if (spec->argument)
		strbuf_printf(label, spec->recognises ? " [%s]" : "[=%s]", spec->argument);
}

static void write_option(const struct option_spec *spec, const struct text_output *out)
{
	SCOPED(strbuf) label = { 0 };
	SCOPED(strbuf) text = { 0 };
	SCOPED(strings) values = { 0 };

	format_names(spec, &label);
	if (label.len + 2 > HELP_COLUMN) {
		text_printf(out, STYLE_BOLD, "%s\n", label.at);
		strbuf_truncate(&label, 0);
	}
	strbuf_repeat(&label, ' ', HELP_COLUMN - label.len);
	strbuf_add_text(&text, spec->help);
	option_add_values(spec, &values);
	for (size_t i = 0; i < values.len; i++)
		strbuf_printf(&text, "%s%s", i ? ", " : ": ", values.at[i]);
	if (spec->preset)
		strbuf_printf(&text, " (default: %s)", spec->preset);
	text_write_wrapped(out, STYLE_BOLD, label.at, text.at);
}

/* Writes each line of `lines` after a prefix, which is `first` for the first. */
static void write_lines(const char *lines, const char *first, const char *later, FILE *file)
{
	const char *prefix = first;

	do {
		int length = (int)strcspn(lines, "\n");

		fprintf(file, "%s%s%.*s\n", prefix, length ? " " : "", length, lines);
		lines += length + (lines[length] != '\0');
		prefix = later;
	} while (*lines);
}

void help_write_command(const struct command *command, const struct text_output *out)
{
	const char *space = *command->name ? " " : "";
	OWNED_MEMORY char *first = xasprintf("usage: pmt%s%s", space, command->name);
	OWNED_MEMORY char *later = xasprintf("   or: pmt%s%s", space, command->name);
	SCOPED(option_list) list = { 0 };
	struct text_output wrapped = *out;

	wrapped.width = out->width ? MIN(out->width, USUAL_WIDTH) : USUAL_WIDTH;
	fprintf(out->file, "pmt %s%s%s\n\n", command->name, *space ? ": " : "", command->summary);
	write_lines(command->usage, first, later, out->file);
	if (command->subcommands)
		write_subcommands(command, out);
	option_list_add(&list, command->options, 0);
	if (list.len)
		putc('\n', out->file);
	vector_for_each(const struct option_spec, spec, &list)
		if (spec->help)
			write_option(spec, &wrapped);
	if (command->examples) {
		fputs("\nexamples:\n", out->file);
		write_lines(command->examples, " ", " ", out->file);
	}
}
