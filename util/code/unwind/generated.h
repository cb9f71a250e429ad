/*
 * Unwind rules for code that is in no file, inferred from the memory of processes that still run.
 * It owns its rows, and is for one thread.
 */
#pragma once

#include "code/unwind/cfi.h"

struct generated;

struct generated_code {
	const struct cfi_row *row; /* NULL if the code cannot be read, or does not tell */
	bool may_follow_call;
};

struct generated *generated_new(const struct register_map *map);
void generated_free(struct generated *generated);

/* Call before each sample. It ends the life of all rows. */
void generated_start_sample(struct generated *generated);
/* With `is_return`, the row is for the call that returns to `ip`. */
struct generated_code generated_find(struct generated *generated, uint32_t pid, uint64_t ip,
				     bool is_return);
