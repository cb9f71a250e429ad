/*
 * Where valgrind loaded each object. callgrind knows an object only by its .text, and gives code in
 * its PLT, .init and .fini as plain addresses; this puts them back. It starts as { 0 }. It owns the
 * files that it opens. One thread.
 */
#pragma once

#include "cmd/simulate/simulation.h"

struct load_map_entry {
	uint32_t command; /* the command whose process loaded it; a fork inherits it */
	uint32_t object;
	uint64_t bias; /* the address less the elf_vaddr */
};

struct load_map {
	VECTOR(struct load_map_entry) loaded;
	VECTOR(struct elf_file *) files; /* by object, opened on demand */
};

/* Takes the log of a valgrind that ran with -v -v. */
void load_map_add_log(struct load_map *load_map, uint32_t command, const char *log,
		      struct interner *objects);
/* Finds the object of each site of the task that has only an address. */
void load_map_apply(struct load_map *load_map, uint32_t command, const struct interner *objects,
		    struct simulated_task *task);
void load_map_release(struct load_map *load_map);
