/*
 * A unit's line table without the functions that the linker dropped. Their rows stay in the file,
 * counted from address 0, and libdw sorts them in among those of whatever code lies there.
 * It starts as { 0 }, and is for one thread.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbol/spans.h"

struct line_row {
	uint64_t elf_vaddr;
	uint32_t file, line; /* the file is an index for dwarf_filesrc() */
};

struct line_table {
	VECTOR(struct line_row) rows;
	VECTOR(size_t) sequence_ends; /* each is one past a row */
	struct spans spans; /* of sequences */
};

/* Keeps the sequences of `unit` that start at `code_start` or later, as far as they are sound. */
void line_table_read(struct line_table *table, Dwarf_Die *unit, uint64_t code_start);
/* NULL if no sequence holds the address. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t elf_vaddr);
void line_table_release(struct line_table *table);
