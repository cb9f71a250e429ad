/* Opens the DWARF of a file whose sections may be compressed, with zlib or with zstd. */
#pragma once

#include <elfutils/libdw.h>

#include "code/elf/elf_file.h"

/*
 * Gives lines, units and call frames, but no locations or macros; or NULL. The file owns what was
 * unpacked, and must outlive the result, which dwarf_end() frees.
 */
Dwarf *debug_sections_open(struct elf_file *file);
