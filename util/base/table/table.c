/* Builds a table, and formats its cells. */
#include "base/table/table.h"

#include <inttypes.h>
#include <math.h>

#define BAR_WIDTH 10

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vector_push(&table->columns, columns[i]);
}

struct cell *table_add_cell(struct table *table, struct cell cell)
{
	if (cell.type == CELL_TEXT)
		cell.text = arena_strdup(&table->arena, cell.text);
	vector_push(&table->cells, cell);
	return vector_last(&table->cells);
}

struct cell *table_add_empty(struct table *table)
{
	return table_add_cell(table, (struct cell){ CELL_EMPTY });
}

struct cell *table_add_text(struct table *table, const char *text)
{
	if (!text)
		return table_add_empty(table);
	return table_add_cell(table, (struct cell){ CELL_TEXT, .text = text });
}

struct cell *table_add_integer(struct table *table, uint64_t integer)
{
	return table_add_cell(table, (struct cell){ CELL_INTEGER, .integer = integer });
}

struct cell *table_add_signed(struct table *table, int64_t integer)
{
	return table_add_cell(table, (struct cell){ CELL_SIGNED, .signed_integer = integer });
}

struct cell *table_add_real(struct table *table, double real, int decimals)
{
	if (!isfinite(real))
		return table_add_empty(table);
	return table_add_cell(table, (struct cell){ CELL_REAL, .decimals = (uint8_t)decimals,
						    .real = real });
}

struct cell *table_add_flag(struct table *table, bool flag)
{
	return table_add_cell(table, (struct cell){ CELL_FLAG, .flag = flag });
}

void table_end_row(struct table *table)
{
	while (table->cells.len % table->columns.len)
		table_add_empty(table);
}

void table_add_line(struct table *table, enum text_style style, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	OWNED_MEMORY char *text = xvasprintf(format, values);
	va_end(values);
	vector_push(&table->lines, (struct table_line){ table_row_count(table),
							arena_strdup(&table->arena, text), style });
}

void table_release(struct table *table)
{
	vector_release(&table->columns);
	vector_release(&table->cells);
	vector_release(&table->lines);
	arena_release(&table->arena);
}

void cell_format_for_programs(const struct cell *cell, enum column_unit unit, struct strbuf *out)
{
	switch (cell->type) {
	case CELL_EMPTY:
		break;
	case CELL_TEXT:
		strbuf_add_text(out, cell->text);
		break;
	case CELL_INTEGER:
		strbuf_printf(out, unit == UNIT_HEX ? "0x%" PRIx64 : "%" PRIu64, cell->integer);
		break;
	case CELL_SIGNED:
		strbuf_printf(out, "%" PRId64, cell->signed_integer);
		break;
	case CELL_REAL:
		strbuf_printf(out, "%.*f", cell->decimals, cell->real);
		break;
	case CELL_FLAG:
		strbuf_add_text(out, cell->flag ? "true" : "false");
		break;
	}
}

/* Puts commas among the whole digits of the number that starts at `start` and ends the buffer. */
static void group_digits(struct strbuf *out, size_t start)
{
	start += out->at[start] == '-';
	for (size_t at = start + strspn(out->at + start, "0123456789"); at > start + 3;) {
		at -= 3;
		strbuf_extend(out, 1);
		memmove(out->at + at + 1, out->at + at, out->len - at - 1);
		out->at[at] = ',';
	}
}

void format_bar(double percent, unsigned width, struct strbuf *out)
{
	size_t filled = (size_t)lround(fmin(fmax(percent, 0), 100) * width / 100);

	strbuf_repeat(out, '#', filled);
	strbuf_repeat(out, '.', width - filled);
}

void cell_format_for_people(const struct cell *cell, enum column_unit unit, struct strbuf *out)
{
	size_t start = out->len;

	if (cell->type == CELL_FLAG) {
		strbuf_add_text(out, cell->flag ? "yes" : "no");
	} else if (cell->type == CELL_REAL && unit == UNIT_BAR) {
		format_bar(cell->real, BAR_WIDTH, out);
	} else {
		cell_format_for_programs(cell, unit, out);
		if (!cell_is_number(cell) || unit == UNIT_ID || unit == UNIT_HEX)
			return;
		group_digits(out, start);
		if (unit == UNIT_PERCENT)
			strbuf_add_char(out, '%');
	}
}
