/*
 * A result as typed rows. Views fill a table with values, never with formatted numbers, and the
 * encoders beside this file do all formatting and escaping. A table copies the text of its cells
 * and borrows that of its columns. It starts as { 0 }.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/table/text.h"
#include "base/vector.h"

enum column_unit {
	UNIT_NONE, /* text, or a number with its digits grouped for people */
	UNIT_ID, /* a number that is a name, such as a pid: never grouped */
	UNIT_HEX, /* "0x1e0", and a string in JSON */
	UNIT_PERCENT, /* 0 to 100 */
	UNIT_BAR, /* 0 to 100, drawn as a bar for people */
};

struct column {
	const char *key; /* in JSON and CSV; NULL leaves the column out of them */
	const char *title; /* for people; NULL leaves the column out of text */
	enum column_unit unit;
	bool right; /* right-aligned; a column that holds a number always is */
	bool optional; /* left out of text when every cell is empty */
	uint8_t min_width; /* for text */
	enum text_cut cut; /* how its text may be shortened to fit the terminal */
	uint8_t yields_to; /* if set, it is cut as far as this width before others are cut */
};

enum cell_type { CELL_EMPTY, CELL_TEXT, CELL_INTEGER, CELL_SIGNED, CELL_REAL, CELL_FLAG };

struct cell {
	enum cell_type type;
	enum text_style style;
	uint8_t decimals;
	uint8_t indent; /* columns of space before it, for people */
	union {
		const char *text;
		uint64_t integer;
		int64_t signed_integer;
		double real;
		bool flag;
	};
};

struct table {
	VECTOR(struct column) columns;
	VECTOR(struct cell) cells; /* row after row */
	VECTOR(struct table_line {
		size_t before_row;
		const char *text;
		enum text_style style;
	}) lines;
	struct arena arena;
};

/* All columns come before the first cell. */
void table_add_columns(struct table *table, const struct column *columns, size_t count);
/* Each appends the next cell, and returns it until another is added. */
struct cell *table_add_cell(struct table *table, struct cell cell);
struct cell *table_add_empty(struct table *table);
/* NULL gives an empty cell. */
struct cell *table_add_text(struct table *table, const char *text);
struct cell *table_add_integer(struct table *table, uint64_t integer);
struct cell *table_add_signed(struct table *table, int64_t integer);
/* A value that is not finite gives an empty cell. */
struct cell *table_add_real(struct table *table, double real, int decimals);
struct cell *table_add_flag(struct table *table, bool flag);
/* Fills the rest of a row that has been started with empty cells. */
void table_end_row(struct table *table);
/* Adds a line of prose, such as a heading, before the next row. Only people see it. */
void table_add_line(struct table *table, enum text_style style, const char *format, ...)
	PRINTF_LIKE(3, 4);
void table_release(struct table *table);

static inline size_t table_row_count(const struct table *table)
{
	return table->columns.len ? table->cells.len / table->columns.len : 0;
}

static inline const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
	return &table->cells.at[row * table->columns.len + column];
}

static inline bool cell_is_number(const struct cell *cell)
{
	return cell->type == CELL_INTEGER || cell->type == CELL_SIGNED || cell->type == CELL_REAL;
}

/* Appends a cell unescaped, with grouped digits and units, or else as a program would read it. */
void cell_format_for_people(const struct cell *cell, enum column_unit unit, struct strbuf *out);
void cell_format_for_programs(const struct cell *cell, enum column_unit unit, struct strbuf *out);

/* Appends a share from 0 to 100 as a bar, for a view that wants it wider than UNIT_BAR. */
void format_bar(double percent, unsigned width, struct strbuf *out);

/* Aligned columns, under their titles unless all the titles are "". */
void table_write_text(const struct table *table, const struct text_output *out);
