/*
 * A unit's line table without the functions that the linker dropped. Their rows stay in the file,
 * counted from address 0, and libdw sorts them in among those of whatever code lies there.
 * Before 0.192 it also does all that sorting just to name a file, so the names are read here too.
 * It starts as { 0 }, borrows its text from the unit's file, and is for one thread.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/intervals.h"

struct line_row {
	uint64_t elf_vaddr;
	uint32_t file, line; /* the file is an index into the files, unless it is damaged */
};

struct line_file {
	const char *folder,
		*name; /* each may be NULL; the unit's own folder always is before DWARF 5 */
	const char *path; /* for the user to fill */
};

VECTOR_TYPE(line_files, struct line_file);

struct line_table {
	struct line_files files;
	VECTOR(struct line_row) rows;
	VECTOR(size_t) sequence_ends; /* each is one past a row */
	struct intervals ranges; /* of sequences */
};

/* Keeps the sequences of `unit` that start at `code_start` or later, as far as they are sound. */
void line_table_read(struct line_table *table, Dwarf_Die *unit, uint64_t code_start);
/* NULL if no sequence holds the address. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t elf_vaddr);
/* The same within a sequence that holds the address. Folded functions have one each. */
const struct line_row *line_table_find_in(const struct line_table *table, uint32_t sequence,
					  uint64_t elf_vaddr);
void line_table_release(struct line_table *table);
