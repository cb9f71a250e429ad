/*
 * Tells functions that were folded into one from the aliases of one function. A symbol table lists
 * both alike, so DWARF decides where it can, and the names do where it cannot. It starts as { 0 },
 * serves one binary, and is for one thread.
 */
#pragma once

#include "base/hashmap.h"
#include "base/intervals.h"
#include "code/symbol/binary.h"

struct folding {
	bool knows_linker;
	bool may_fold_globals; /* GNU ld folds nothing, and gcc leaves each global its address */
	bool is_gold; /* which drops the symbol of a local function that it folds */
	size_t source_count;
	bool sought_foldable, knows_foldable;
	struct hashmap foldable; /* the offsets from elf_symbols_list_foldable() */
	struct intervals jumps; /* from a target to the function that is only a jump to it */
};

/*
 * Appends the linker's name of each function whose code is `symbol`, or nothing if there is only
 * one. Static functions of different files may repeat a name.
 */
void folding_list(struct folding *folding, struct binary *binary, const struct symbol *symbol,
		  struct strings *names);
void folding_release(struct folding *folding);
