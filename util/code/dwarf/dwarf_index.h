/*
 * From addresses to lines and inlined functions. A compilation unit is indexed once, when an
 * address first falls in it. It borrows what it is given, owns its text, and is for one thread.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/notes.h"
#include "code/dwarf/dwz.h"
#include "code/dwarf/source_frame.h"

struct dwarf_index;

/* Each may be NULL. */
struct dwarf_function {
	const char *name, *linkage_name;
};

VECTOR_TYPE(dwarf_functions, struct dwarf_function);
VECTOR_TYPE(source_lines, struct source_frame);

/* Ranges that start below `code_start` are of functions that the linker dropped. */
struct dwarf_index *dwarf_index_new(Dwarf *dwarf, const struct dwz_file *supplement,
				    uint64_t code_start, struct notes *problems);
/* The real path of the file, if libdw knows it; then .dwo files are sought beside that too. */
void dwarf_index_set_path(struct dwarf_index *index, const char *path);
void dwarf_index_free(struct dwarf_index *index);
/* Does the reading that dwarf_index_find() needs for that address. */
void dwarf_index_prepare(struct dwarf_index *index, uint64_t elf_vaddr, bool with_lines);
/* At least one frame, until the next look-up. Without `with_lines` no line table is read. */
struct source_frames dwarf_index_find(struct dwarf_index *index, uint64_t elf_vaddr,
				      bool with_lines);
/* Counts the look-ups that lacked their inlined functions, for want of a .dwo file. */
size_t dwarf_index_partial_count(const struct dwarf_index *index);
/* Whether a .dwo file was overwritten after it was opened. */
bool dwarf_index_has_changed(const struct dwarf_index *index);

/* The rest is for code that several functions may share. */

size_t dwarf_index_unit_count(const struct dwarf_index *index);
/*
 * Reads every line table, once, so that what follows sees all the units that have code at an
 * address. After folding, lld and mold leave a function's address nowhere else.
 */
void dwarf_index_scan_lines(struct dwarf_index *index);
/* Appends the line of that address in each function. */
void dwarf_index_list_lines(struct dwarf_index *index, uint64_t elf_vaddr,
			    struct source_lines *lines);
/* Appends the functions that claim the address, from at most `most_units`. */
void dwarf_index_list_owners(struct dwarf_index *index, uint64_t elf_vaddr, size_t most_units,
			     struct dwarf_functions *functions);
/*
 * Appends those that the units with code at that address define, and have no other code for.
 * Returns whether those units are of a kind that leaves no function out.
 */
bool dwarf_index_list_defined(struct dwarf_index *index, uint64_t elf_vaddr,
			      struct dwarf_functions *functions);
/* Whether gcc made the code at `from` in place of a function that it folded into that at `to`. */
bool dwarf_index_is_left_by_folding(struct dwarf_index *index, uint64_t from, uint64_t to);
