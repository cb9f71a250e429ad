/*
 * Parses one of callgrind's output files, which holds the costs since the previous one. The input
 * is untrusted. A dump starts as { 0 } and owns all that it points to.
 */
#pragma once

#include "cmd/simulate/simulation.h"

struct dump {
	uint32_t pid;
	uint32_t thread; /* 1 unless threads are separated */
	uint64_t first_block; /* basic blocks run before it, a forked parent's included */
	uint64_t last_block;
	const char *command; /* the words, joined by spaces */
	/* The function whose call caused the dump; "" if the program asked, NULL at exit. */
	const char *trigger;
	uint32_t executable; /* the first object to run that is no library, or HASHMAP_ABSENT */
	struct costs costs;
	VECTOR(struct simulated_site) sites; /* an instruction may come more than once */
	struct arena arena;
};

/* Adds the paths to `objects`. Fails unless the dump is whole and adds up to its totals. */
bool dump_parse(struct dump *dump, const char *bytes, size_t size, struct interner *objects,
		struct error *err);
void dump_release(struct dump *dump);
