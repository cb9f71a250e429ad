/*
 * The functions of one DSO, by offset. It starts as { 0 }: add symbols in any order, finish
 * it, then look up. It borrows the names, and is for one thread at a time.
 */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

struct symbol {
	uint64_t file_offset, size;
	const char *name; /* as the linker knows it */
};

enum symbol_binding {
	SYMBOL_LOCAL,
	SYMBOL_WEAK,
	SYMBOL_HIDDEN, /* global, but not exported */
	SYMBOL_GLOBAL,
	SYMBOL_EMBEDDED, /* from a recording: each name at an address is a function of its own */
};

struct symbol_alias {
	const char *name;
	enum symbol_binding binding;
};

VECTOR_TYPE(symbol_aliases, struct symbol_alias);

struct symtab {
	VECTOR(struct symtab_entry) entries;
	VECTOR(struct symtab_entry) aliases; /* all names of the functions that have several */
	struct arena readable_names;
};

/* Of the names for one address, the one that a programmer would have written is kept. */
void symtab_add(struct symtab *symtab, struct symbol symbol, enum symbol_binding binding);
/*
 * Adds a symbol whose size is only an upper bound: it ends where the next one starts, and is
 * dropped if it lies inside a function. One with no name just ends the label before it.
 */
void symtab_add_label(struct symtab *symtab, struct symbol symbol, enum symbol_binding binding);
void symtab_finish(struct symtab *symtab);
/* The innermost symbol that holds `file_offset`, or NULL. */
const struct symbol *symtab_find(const struct symtab *symtab, uint64_t file_offset);
/* By ascending offset, up to the number of entries. */
const struct symbol *symtab_at(const struct symtab *symtab, size_t index);
/* Fills an empty list with the names of one of its functions, the best first. There is at least
 * one. */
void symtab_list_aliases(const struct symtab *symtab, const struct symbol *symbol,
			 struct symbol_aliases *aliases);
/* The demangled name of one of its symbols, made on first use. */
const char *symtab_readable_name(struct symtab *symtab, const struct symbol *symbol);
/* Whether that was made. It is a copy, so it outlasts the file. */
bool symtab_has_readable_name(const struct symbol *symbol);
void symtab_release(struct symtab *symtab);
