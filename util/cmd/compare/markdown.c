/* Writes tables and lines as GitHub's Markdown. */
#include "cmd/compare/markdown.h"

static void write_escaped(FILE *file, const char *text)
{
	SCOPED(strbuf) safe = { 0 };

	text_escape(text, &safe);
	for (const char *at = strbuf_text(&safe); *at; at++) {
		if (strchr("\\`*_[]<>|&~#$@", *at))
			fputc('\\', file);
		fputc(*at, file);
	}
}

void markdown_write_line(FILE *file, const char *markup, const char *text)
{
	fputs(markup, file);
	write_escaped(file, text);
	fputc('\n', file);
}

/* Returns the column's part of the row under the titles, or NULL if it is not shown. */
static const char *column_rule(const struct table *table, size_t index)
{
	const struct column *column = &table->columns.at[index];
	bool shown = !column->optional, right = column->right;

	for (size_t row = 0; row < table_row_count(table); row++) {
		shown |= table_cell(table, row, index)->type != CELL_EMPTY;
		right |= cell_is_number(table_cell(table, row, index));
	}
	if (!shown || !column->title)
		return NULL;
	return right ? "--:" : "---";
}

static void write_cell(FILE *file, const char *text)
{
	fputs("| ", file);
	write_escaped(file, text);
	fputc(' ', file);
}

void markdown_write_table(FILE *file, const struct table *table)
{
	size_t count = table->columns.len;
	SCOPED(strings) rules = { 0 };
	SCOPED(strbuf) text = { 0 };

	for (size_t i = 0; i < count; i++) {
		vector_push(&rules, column_rule(table, i));
		if (rules.at[i])
			write_cell(file, table->columns.at[i].title);
	}
	fputs("|\n", file);
	for (size_t i = 0; i < count; i++)
		if (rules.at[i])
			write_cell(file, rules.at[i]);
	fputs("|\n", file);
	for (size_t row = 0; row < table_row_count(table); row++) {
		for (size_t i = 0; i < count; i++) {
			if (!rules.at[i])
				continue;
			strbuf_truncate(&text, 0);
			cell_format_for_people(table_cell(table, row, i), table->columns.at[i].unit,
					       &text);
			write_cell(file, strbuf_text(&text));
		}
		fputs("|\n", file);
	}
}
