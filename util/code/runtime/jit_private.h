/* The state of the processes that have JIT maps, for the files that implement jit.h. */
#pragma once

#include "code/runtime/jit.h"
#include "code/runtime/jit_history.h"

/* An address at which a sample or a caller fell. */
struct jit_address {
	uint64_t address;
	uint64_t unnamed_ns; /* when it was first located in vain, or UINT64_MAX */
	/* The last answer, which holds between these times for this many lines. */
	uint64_t from_ns, until_ns;
	uint32_t line_count, dso;
	uint32_t versions; /* how many different functions it has held */
};

/* Indexes of a process's addresses, put in order of address when a search needs that. */
struct jit_address_list {
	struct ids ids;
	size_t sorted_len;
};

struct jit_process {
	struct dsos *dsos;
	struct jit_set *set;
	uint32_t id, pid;
	uint64_t started_ns;
	struct jit_process *parent;
	bool is_announced; /* by a record, so its parent is final */
	uint32_t users; /* itself until it ends, and its children until their lines go */

	struct jit_history dated; /* as a recorder saw them being written */
	struct jit_history undated; /* from a map that is read afterwards */
	struct arena names;
	struct jit_origin origin;
	struct jit_line last_line; /* for its number and dates */
	bool has_origin, is_followed, has_ended, has_read_map;
	bool has_embedded_symbols; /* one for each address, inherited code included */
	int failure;
	struct notes problems; /* why its map was not read */

	struct hashmap address_ids;
	VECTOR(struct jit_address) addresses;
	struct jit_address_list located, unnamed;
	uint64_t latest_ns; /* of any look-up */
	struct ids dso_ids; /* the Nth has the Nth version of each address */

	struct jit_lines embedded; /* the dated lines that look-ups have needed */
	size_t embedded_len; /* how many of them have been handed out */
	uint32_t revision;
	bool is_dirty;
};

struct jit_symbol {
	struct symbol symbol;
	bool is_ambiguous;
};

struct jit_set {
	struct interner process_keys, symbol_keys;
	VECTOR(struct jit_process *) processes;
	VECTOR(struct jit_symbol *) symbols;
	struct interner version_keys; /* of an address of a process, and a symbol */
	struct ids version_dsos;
	struct ids dirty; /* processes that have something new to embed */
	size_t embedded_count;
};

struct jit_set *jit_set_of(struct dsos *dsos);
struct jit_process *jit_process_find(struct dsos *dsos, uint32_t pid, uint64_t started_ns);
/* Has dsos_embed_jit() include the process, or one of its dated lines. */
void jit_process_mark_dirty(struct jit_process *process);
void jit_process_keep(struct jit_process *process, struct jit_line *line);
/* Looks again at the addresses that had no name, which keeps the lines that they need. */
void jit_process_name_late(struct jit_process *process);
/* Has its parent keep the lines that may still come for the addresses without a name. */
void jit_process_pass_unnamed(struct jit_process *process);
/* Fills `undated` and `problems`, once, unless the map is followed. */
void jit_process_read_map(struct jit_process *process);
void jit_process_release_lines(struct jit_process *process);
