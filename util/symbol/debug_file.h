/*
 * Finds what was stripped from a binary. Each function returns NULL unless it finds a file of the
 * right build, and none uses the network unless the search asks for it. Any thread.
 */
#pragma once

#include "base/notes.h"
#include "symbol/elf_file.h"
#include "symbol/search.h"

/* By the build id of `code`, or by its .gnu_debuglink. */
struct elf_file *debug_file_find(const struct symbol_search *search, const struct elf_file *code);
/* The file that dwz shares among several, which `debug` knows by this name and id. */
struct elf_file *debug_file_open_alternate(const struct symbol_search *search,
					   const struct elf_file *debug, const char *name,
					   const struct build_id *id);
bool debug_file_has_alternate(const struct elf_file *file);
/* MiniDebugInfo: the symbols that .dynsym lacks, compressed inside `code`. */
struct elf_file *debug_file_open_embedded(const struct elf_file *code, struct notes *problems);
/* From debuginfod, if the search allows it. `kind` is "debuginfo" or "executable". */
struct elf_file *debug_file_fetch(const struct symbol_search *search, const char *kind,
				  const struct build_id *id);
