/*
 * The table of functions by which Go's runtime walks its own stacks, as of Go 1.18 and later.
 * Stripping leaves it in place. It borrows the file, and is for the thread that has that.
 */
#pragma once

#include "base/cursor.h"
#include "code/elf/elf_file.h"

struct go_table {
	uint64_t function_count; /* 0 if the file has no table that can be read */
	uint64_t text_offset; /* in the file */
	uint8_t instruction_unit, flags_position;
	struct cursor names, values, functions;
};

struct go_function {
	uint64_t file_offset, size;
	uint32_t index;
	const char *name;
	bool is_top_frame; /* nothing calls it */
	bool writes_sp; /* it may move to another stack */
	uint32_t frame_sizes; /* where their list is */
};

bool go_is_in(const struct elf_file *file);
struct go_table go_table_open(const struct elf_file *file);
/* False if the code at `file_offset` is not Go's. */
bool go_table_find(const struct go_table *table, uint64_t file_offset,
		   struct go_function *function);
/* The function in whose source `closure` stands. */
bool go_table_find_parent(const struct go_table *table, const struct go_function *closure,
			  struct go_function *parent);
/* How far the function has lowered the stack pointer at that instruction, or -1. */
int32_t go_table_frame_size(const struct go_table *table, const struct go_function *function,
			    uint64_t file_offset);
