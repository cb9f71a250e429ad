/*
 * Looks up a binary's symbols, and makes symbols for the code that those leave out: PLT stubs, and
 * functions of which only .eh_frame gives the bounds.
 */
#pragma once

#include "code/elf/eh_frame.h"
#include "code/symbol/binary.h"

/* A name for the function that starts at `file_offset` and has no symbol, or NULL. */
typedef const char *function_namer(const struct binary *binary,
				   const struct function_list *functions, uint64_t file_offset);

/* As dso_find_symbol(). `name_function` may be NULL. */
const struct symbol *binary_find_symbol(struct binary *binary, uint64_t file_offset,
					function_namer *name_function);
void synthetic_symbols_free(struct synthetic_symbols *synthetic);
