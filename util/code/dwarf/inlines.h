/*
 * The inlined functions of one compilation unit. A function's are listed when an address first
 * falls in it. Set `root` and `code_start`, and zero the rest. One thread.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/intervals.h"

VECTOR_TYPE(dies, Dwarf_Die);

/* One copy of an inlined function. */
struct inlined_copy {
	Dwarf_Die die;
	uint32_t caller; /* HASHMAP_ABSENT if that is a real function */
	const char *function; /* for the user to fill */
};

struct inlines {
	Dwarf_Die root;
	uint64_t code_start; /* ranges below it are of functions that the linker dropped */
	VECTOR(struct inlined_copy) copies; /* each after its caller */

	VECTOR(struct real_function) functions;
	/* Apart, so that where folded functions share code, no look-up depends on an earlier one.
	 */
	struct function_ranges {
		bool are_listed;
		struct intervals ranges;
	} outer, inner;
};

/* The innermost of the copies at that address, or HASHMAP_ABSENT. */
uint32_t inlines_find(struct inlines *inlines, uint64_t elf_vaddr);
/* Appends the real functions whose code is at that address: more than one if they were folded. */
void inlines_list_functions(struct inlines *inlines, uint64_t elf_vaddr, struct dies *dies);
void inlines_release(struct inlines *inlines);

/* Adds the ranges of `die` that start at `code_start` or later. */
void intervals_add_die(struct intervals *ranges, Dwarf_Die *die, uint64_t code_start, size_t value);
