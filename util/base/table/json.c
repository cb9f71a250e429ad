/* Writes values, tables and notes as JSON. */
#include "base/table/json.h"

#include <inttypes.h>
#include <math.h>

static void add_quoted(const char *text, struct strbuf *out)
{
	strbuf_add_char(out, '"');
	while (*text) {
		uint32_t c;
		size_t length = utf8_decode(text, &c);

		if (!length)
			strbuf_add_text(out, "\\ufffd");
		else if (c == '"' || c == '\\' || c == '\n')
			strbuf_printf(out, "\\%c", c == '\n' ? 'n' : (int)c);
		else if (code_point_is_unsafe(c))
			strbuf_printf(out, "\\u%04x", c);
		else
			strbuf_add(out, text, length);
		text += MAX(length, 1);
	}
	strbuf_add_char(out, '"');
}

static void write_string(const struct json *json, const char *text)
{
	SCOPED(strbuf) quoted = { 0 };

	vector_reserve(&quoted, strlen(text) + 3);
	add_quoted(text, &quoted);

	char *rest = quoted.at;

	while (json->in_html && strchr(rest, '<'))
		fprintf(json->file, "%s\\u003c", strsep(&rest, "<"));
	fputs(rest, json->file);
}

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		putc(',', json->file);
	if (key) {
		write_string(json, key);
		putc(':', json->file);
	}
}

static void end_value(struct json *json)
{
	json->needs_comma = json->depth > 0;
	if (!json->depth)
		putc('\n', json->file);
}

static void begin_container(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	/* One element of an array to a line keeps a document readable, and fit for grep. */
	if (json->depth && !key)
		putc('\n', json->file);
	putc(bracket, json->file);
	json->depth++;
	json->needs_comma = false;
}

static void end_container(struct json *json, char bracket)
{
	putc(bracket, json->file);
	json->depth--;
	end_value(json);
}

void json_begin_object(struct json *json, const char *key)
{
	begin_container(json, key, '{');
}

void json_end_object(struct json *json)
{
	end_container(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	begin_container(json, key, '[');
}

void json_end_array(struct json *json)
{
	end_container(json, ']');
}

PRINTF_LIKE(3, 4)
static void write_literal(struct json *json, const char *key, const char *format, ...)
{
	va_list values;

	begin_value(json, key);
	va_start(values, format);
	vfprintf(json->file, format, values);
	va_end(values);
	end_value(json);
}

void json_string(struct json *json, const char *key, const char *text)
{
	if (!text) {
		write_literal(json, key, "null");
		return;
	}
	begin_value(json, key);
	write_string(json, text);
	end_value(json);
}

void json_real(struct json *json, const char *key, double real, int decimals)
{
	if (isfinite(real))
		write_literal(json, key, "%.*f", decimals, real);
	else
		write_literal(json, key, "null");
}

void json_exact_real(struct json *json, const char *key, double real)
{
	if (isfinite(real))
		write_literal(json, key, "%.17g", real);
	else
		write_literal(json, key, "null");
}

void json_hex(struct json *json, const char *key, uint64_t integer)
{
	write_literal(json, key, "\"0x%" PRIx64 "\"", integer);
}

void json_integer(struct json *json, const char *key, uint64_t integer)
{
	write_literal(json, key, "%" PRIu64, integer);
}

void json_signed(struct json *json, const char *key, int64_t integer)
{
	write_literal(json, key, "%" PRId64, integer);
}

void json_flag(struct json *json, const char *key, bool flag)
{
	write_literal(json, key, "%s", flag ? "true" : "false");
}

void json_string_if_set(struct json *json, const char *key, const char *text)
{
	if (text)
		json_string(json, key, text);
}

void json_flag_if_set(struct json *json, const char *key, bool flag)
{
	if (flag)
		json_flag(json, key, true);
}

static void write_fields(struct json *json, const struct table *table, size_t row,
			 struct strbuf *value)
{
	for (size_t i = 0; i < table->columns.len; i++) {
		const struct column *column = &table->columns.at[i];
		const struct cell *cell = table_cell(table, row, i);

		if (!column->key || cell->type == CELL_EMPTY)
			continue;
		strbuf_truncate(value, 0);
		cell_format_for_programs(cell, column->unit, value);
		if (cell->type == CELL_TEXT || column->unit == UNIT_HEX)
			json_string(json, column->key, value->at);
		else
			write_literal(json, column->key, "%s", value->at);
	}
}

void json_row_fields(struct json *json, const struct table *table, size_t row)
{
	SCOPED(strbuf) value = { 0 };

	write_fields(json, table, row, &value);
}

void json_rows(struct json *json, const struct table *table)
{
	SCOPED(strbuf) value = { 0 };

	for (size_t row = 0; row < table_row_count(table); row++) {
		json_begin_object(json, NULL);
		write_fields(json, table, row, &value);
		json_end_object(json);
	}
}

void json_note_rows(struct json *json, const struct notes *notes)
{
	vector_for_each(const struct note, note, notes) {
		json_begin_object(json, NULL);
		json_string(json, "note", note->text);
		json_string_if_set(json, "hint", note->hint);
		json_end_object(json);
	}
}

void json_note_strings(struct json *json, const char *key, const struct notes *notes)
{
	json_begin_array(json, key);
	vector_for_each(const struct note, note, notes) {
		OWNED_MEMORY char *text = xasprintf("%s%s%s", note->text, note->hint ? "; " : "",
						    note->hint ? note->hint : "");

		json_string(json, NULL, text);
	}
	json_end_array(json);
}
