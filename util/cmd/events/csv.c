/* Reads a mapfile.csv, also after an editor or a spreadsheet has saved it. */
#include "cmd/events/csv.h"

#include "base/str.h"

static char *next_line(char **rest)
{
	bool is_crlf = str_after(*rest + strcspn(*rest, "\r\n"), "\r\n");
	char *line = strsep(rest, "\r\n");

	if (is_crlf)
		++*rest;
	return line;
}

/* No field has a separator or a quote of its own. */
static const char *next_field(char **line)
{
	char *field = str_trim(strsep(line, ",;"));

	if (*field == '"' && str_ends_with(field + 1, "\"")) {
		field[strlen(field) - 1] = '\0';
		return str_trim(field + 1);
	}
	return field;
}

bool csv_rows_read(struct csv_rows *rows, struct import *import, const char *path,
		   struct error *err)
{
	SCOPED(strbuf) text = { 0 };
	size_t number = 0;

	if (!import_read_text(import, path, &text, err) ||
	    !import_check_text(import, path, &text, err))
		return false;
	for (char *rest = arena_strdup(&import->arena, text.at); rest;) {
		char *line = next_line(&rest);
		struct csv_row row = { .line = ++number };
		char first = line[strspn(line, " \t\",;")];

		if (!first || first == '#')
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(row.fields); i++)
			row.fields[i] = line ? next_field(&line) : "";
		if (!*row.fields[PATTERN] || !*row.fields[FILE_NAME] || !*row.fields[TYPE])
			return error_set(err, 0,
					 "'%s' is damaged at line %zu: expected a CPU, a version, "
					 "a file and a type",
					 import_shown_path(import, path), number);
		vector_push(rows, row);
	}
	return true;
}
