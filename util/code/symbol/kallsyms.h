/*
 * The symbols of a running kernel and its modules, as /proc/kallsyms lists them. It starts as
 * { 0 } and owns the names. Once it is parsed, any thread may read it.
 */
#pragma once

#include "base/strbuf.h"
#include "code/symbol/symtab.h"

struct kallsyms {
	struct strbuf text;
	VECTOR(struct kallsyms_line) lines;
};

/* Fills `text`. Unless `highest_address` is 0, it stops soon after the symbol that follows it. */
bool kallsyms_read(struct kallsyms *kallsyms, const char *path, uint64_t highest_address);
/* Splits `text` in place. Lines whose address is hidden are left out. */
void kallsyms_parse(struct kallsyms *kallsyms);
/* The address of a symbol of the kernel itself, or 0. */
uint64_t kallsyms_address(const struct kallsyms *kallsyms, const char *name);
/* Adds the functions of "[MODULE]", or for "" those of the kernel, at their address less `base`. */
void kallsyms_add(const struct kallsyms *kallsyms, const char *module, uint64_t base,
		  struct symtab *symtab);
/* Where the text of /proc/modules says that "[MODULE]" is loaded, or 0. */
uint64_t kallsyms_module_base(const char *proc_modules, const char *module);
void kallsyms_release(struct kallsyms *kallsyms);
