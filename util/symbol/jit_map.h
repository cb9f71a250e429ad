/*
 * The /tmp/perf-PID.map of a runtime: lines of "START SIZE NAME", with numbers in hexadecimal.
 * It keeps no state.
 */
#pragma once

#include "symbol/symtab.h"

/* In the order written. */
VECTOR_TYPE(jit_lines, struct symbol);

/* Appends the well-formed lines, with names in `arena`. One that lacks its end gets "...". */
void jit_map_parse(const char *text, size_t size, struct arena *arena, struct jit_lines *lines);
/* Gives each address to the last line that holds it, since runtimes reuse their memory. */
void jit_map_add(struct symtab *symtab, const struct jit_lines *lines);
