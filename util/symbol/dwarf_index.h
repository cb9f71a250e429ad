/*
 * From addresses to lines and inlined functions. A compilation unit is indexed once, when an
 * address first falls in it. It borrows what it is given, owns its text, and is for one thread.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbol/source.h"

struct dwarf_index;

/* Ranges that start below `code_start` are of functions that the linker dropped. */
struct dwarf_index *dwarf_index_new(Dwarf *dwarf, uint64_t code_start, struct notes *problems);
void dwarf_index_free(struct dwarf_index *index);
/* As module_prepare_source() and module_find_source(). */
void dwarf_index_prepare(struct dwarf_index *index, uint64_t elf_vaddr, bool with_lines);
struct source_frames dwarf_index_find(struct dwarf_index *index, uint64_t elf_vaddr,
				      bool with_lines);
