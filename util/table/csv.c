#include "table/csv.h"

#include "base/str.h"

/* As text_escape(), but tabs and newlines stay: quotes can carry them. */
static void add_safe_text(const char *text, struct strbuf *out)
{
	double number;

	if (*text && strchr("=+-@\t", *text) && !parse_real(text, &number))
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

void csv_write_notes(FILE *file, const struct notes *notes)
{
	struct text_output out = { .file = file };

	vector_for_each(const struct note, note, notes) {
		text_printf(&out, STYLE_PLAIN, "# %s\n", note->text);
		if (note->hint)
			text_printf(&out, STYLE_PLAIN, "# hint: %s\n", note->hint);
	}
}
