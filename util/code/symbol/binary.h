/*
 * A binary is a DSO that is an ELF image. This is the state of the two such kinds, dso_elf.c and
 * dso_vdso.c, and of the files binary_*.c that they are built from.
 */
#pragma once

#include "code/elf/elf_file.h"
#include "code/symbol/dso_private.h"

/* The files that a recorder keeps. A mapping also keeps the inode from being reused. */
struct pinned_files {
	struct elf_file *mapped, *copy; /* each may be NULL */
	struct elf_file *supplement; /* the shared file of dwz, or NULL */
	bool was_tried;
	bool is_ambiguous; /* two contents ran under one identity */
};

/* Each pointer is NULL until it is needed, or if there is no such file. */
struct binary {
	struct dso dso;
	struct elf_file *code, *debug, *minidebug;
	bool debug_sought;
	const struct elf_file *names_file; /* which of those the symbols' names point into */
	bool is_overwritten; /* that file is, so no more names can be read */
	struct notes fetch_failures; /* the causes that debuginfod gave */
	struct pinned_files pinned;

	/* Each is private to one file, and is freed by the kind that uses that file. */
	struct binary_dwarf *dwarf;
	struct synthetic_symbols *synthetic;
	struct shared_codes *shared;
	struct embedding *embedding;
};

/* `dso` must be an ELF image. */
static inline struct binary *binary_of(const struct dso *dso)
{
	return (struct binary *)dso;
}

/* The set's search, which reports failures to this binary. */
struct symbol_search binary_search(struct binary *binary);
/* The debug file of `code`, or NULL. It is looked for once, and the binary owns it. */
struct elf_file *binary_debug_file(struct binary *binary, const struct elf_file *code);
/* Fills the symbol table from `code`. Returns false if only the exported functions are known. */
bool binary_add_symbols(struct binary *binary);
/* Adds the problem for an errno value. ESTALE means that the file changed during the recording. */
void binary_explain_unopened(struct binary *binary, int cause);
void binary_release(struct binary *binary);
