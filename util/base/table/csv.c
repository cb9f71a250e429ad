/* Writes tables and notes as CSV. */
#include "base/table/csv.h"

#include "base/str.h"

#define FORMULA_STARTS "=+-@\t"

/* As text_escape(), but tabs and newlines stay: quotes can carry them. */
static void add_safe_text(const char *text, struct strbuf *out)
{
	double number;

	if (*text && strchr(FORMULA_STARTS, *text) && !parse_real(text, &number))
		strbuf_add_char(out, '\'');
	for (;;) {
		size_t length = strcspn(text, "\t\n");
		OWNED_MEMORY char *piece = xstrndup(text, length);

		text_escape(piece, out);
		if (!text[length])
			return;
		strbuf_add_char(out, text[length]);
		text += length + 1;
	}
}

static void write_field(FILE *file, const char *text, const char *separator)
{
	/* A line that starts with # would be taken for a note. */
	if (*text != '#' && !strpbrk(text, "\"\n") && !strpbrk(text, separator)) {
		fputs(text, file);
		return;
	}
	putc('"', file);
	for (; *text; text++) {
		if (*text == '"')
			putc('"', file);
		putc(*text, file);
	}
	putc('"', file);
}

void csv_write_rows(FILE *file, const struct table *table, const char *separator)
{
	SCOPED(strbuf) field = { 0 };

	for (size_t row = 0; row < table_row_count(table); row++) {
		const char *before = "";

		for (size_t i = 0; i < table->columns.len; i++) {
			const struct column *column = &table->columns.at[i];
			const struct cell *cell = table_cell(table, row, i);

			if (!column->key)
				continue;
			strbuf_truncate(&field, 0);
			if (cell->type == CELL_TEXT)
				add_safe_text(cell->text, &field);
			else
				cell_format_for_programs(cell, column->unit, &field);
			fputs(before, file);
			write_field(file, strbuf_text(&field), separator);
			before = separator;
		}
		putc('\n', file);
	}
}

/* A spreadsheet knows no comments: it splits a note into cells, at commas or at semicolons. */
static void write_note(FILE *file, const char *label, const char *text)
{
	SCOPED(strbuf) escaped = { 0 };

	text_escape(text, &escaped);
	fputs(label, file);
	for (const char *at = escaped.at; *at; at++) {
		putc(*at, file);
		if (strchr(",;", *at) && strspn(at + 1, FORMULA_STARTS "\""))
			putc('\'', file);
	}
	putc('\n', file);
}

void csv_write_notes(FILE *file, const struct notes *notes)
{
	vector_for_each(const struct note, note, notes) {
		write_note(file, "# ", note->text);
		if (note->hint)
			write_note(file, "# hint: ", note->hint);
	}
}
