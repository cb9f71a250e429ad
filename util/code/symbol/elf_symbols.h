/* Reads the functions of an ELF symbol table. The names stay in the file's mapping. */
#pragma once

#include "base/hashmap.h"
#include "code/elf/elf_file.h"
#include "code/symbol/symtab.h"

/*
 * Adds the SHT_SYMTAB or SHT_DYNSYM table of `source`, which is `code` or its debug file, at the
 * offsets of `code`. Returns whether it held any function.
 */
bool elf_symbols_add(struct symtab *symtab, const struct elf_file *source, uint32_t table_type,
		     const struct elf_file *code);
/* How many source files the symbol table names, those of the C library's start-up code aside. */
size_t elf_symbols_count_sources(const struct elf_file *source);
/*
 * Adds the offset of each C function that gcc may have given the address of another. Returns false
 * unless GNU ld wrote the table, and in a way that tells static functions from hidden ones.
 */
bool elf_symbols_list_foldable(const struct elf_file *source, const struct elf_file *code,
			       struct hashmap *file_offsets);
