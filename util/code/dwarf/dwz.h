/*
 * The file to which dwz moves the DWARF that several binaries share, and the attributes that lead
 * into it. libdw 0.188 does not read .debug_sup, follows DW_FORM_ref_sup4 into the wrong file, and
 * refuses a shared file that holds only strings. It starts as { 0 }, and is for one thread.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "code/elf/elf_file.h"
#include "code/elf/search.h"

struct dwz_file {
	struct elf_file *file;
	Dwarf *dwarf; /* NULL if it has only strings */
	struct cursor strings;
};

/* Opens what `debug` needs, if anything. On failure, `name` is that of the missing file. */
bool dwz_file_open(struct dwz_file *supplement, const struct symbol_search *search,
		   const struct elf_file *debug, const char **name);
void dwz_file_release(struct dwz_file *supplement);
/* A text attribute of `die`, or of the entries that it is an instance or the definition of. */
const char *die_text(Dwarf_Die *die, unsigned name, const struct dwz_file *supplement);
