/*
 * Unwind rules for code that has none, found by following its instructions to where it returns.
 * Any thread may call it.
 */
#pragma once

#include "arch/registers.h"
#include "base/cursor.h"
#include "code/unwind/cfi_row.h"

/*
 * Fills `row` for the instruction at `offset`, which with `is_return` follows the call that is in
 * progress. The row borrows `saved`. False if no path shows where the return address is.
 */
bool cfi_infer(const struct register_map *map, struct cursor code, uint64_t offset, bool is_return,
	       struct cfi_row *row, struct cfi_rule saved[static CFI_INFERRED_RULES_MAX]);
