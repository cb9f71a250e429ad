/*
 * Finds what was stripped from a binary. Each function returns NULL unless it finds a file of the
 * right build, and none uses the network unless the search asks for it. Any thread.
 */
#pragma once

#include "base/notes.h"
#include "code/elf/elf_file.h"
#include "code/elf/search.h"

/* How a file names the one that dwz shares among several. */
struct alternate_link {
	const char *name;
	struct build_id id; /* a build id, or the checksum of .debug_sup */
};

/* By the build id of `code`, or by its .gnu_debuglink. */
struct elf_file *debug_file_find(const struct symbol_search *search, const struct elf_file *code);
/* From .gnu_debugaltlink or .debug_sup. False if `debug` has neither. */
bool debug_file_alternate_link(const struct elf_file *debug, struct alternate_link *link);
struct elf_file *debug_file_open_alternate(const struct symbol_search *search,
					   const struct elf_file *debug,
					   const struct alternate_link *link);
/* Whether libdw might open another file for it, unasked. */
bool debug_file_has_alternate(const struct elf_file *file);
/* MiniDebugInfo: the symbols that .dynsym lacks, compressed inside `code`. */
struct elf_file *debug_file_open_minidebug(const struct elf_file *code, struct notes *problems);
/* From debuginfod, if the search allows it. `kind` is "debuginfo" or "executable". */
struct elf_file *debug_file_fetch(const struct symbol_search *search, const char *kind,
				  const struct build_id *id);
