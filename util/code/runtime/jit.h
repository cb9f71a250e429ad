/*
 * Code that processes make at run time. An address may hold one function after another, so a
 * look-up takes a time, and gives a DSO in which the address has one function. Nothing else in
 * pmt then needs to know the time. The set of DSOs owns all of this. One thread.
 */
#pragma once

#include "code/symbol/dso.h"
#include "data/embedded_jit.h"

/* One program in one process: an exec starts another, and so does the reuse of a pid. */
struct jit_process;

/*
 * The process whose FORK or exec was at `started_ns`; added on first sight. `parent` is NULL, or
 * the process whose code it inherited then.
 */
struct jit_process *jit_process_intern(struct dsos *dsos, uint32_t pid, uint64_t started_ns,
				       struct jit_process *parent);
uint64_t jit_process_started_ns(const struct jit_process *process);
/* The DSO of its addresses that had no name yet when they were located. */
uint32_t jit_process_dso(struct jit_process *process);
/* The DSO that names `address` as it was at `time_ns`. */
uint32_t jit_process_locate(struct jit_process *process, uint64_t address, uint64_t time_ns);
/* Whether the name of an address in a JIT DSO lists several functions, as in "a or b". */
bool jit_is_ambiguous(struct dso *dso, uint64_t address);

/* For whoever follows its map. From the first call on, the map is not read in any other way. */
void jit_process_set_origin(struct jit_process *process, struct jit_origin origin);
/* Why the map cannot be read, as for jit_map_explain(), or 0. */
void jit_process_set_failure(struct jit_process *process, int cause);
/* Whether one of the lines names an address that was located, in vain, before `time_ns`. */
bool jit_process_ran_before(struct jit_process *process, const struct jit_lines *lines,
			    uint64_t time_ns);
/* Copies and numbers the lines, which follow all earlier ones. */
void jit_process_add_lines(struct jit_process *process, const struct jit_lines *lines);
/* The process gets no more samples. If its map is followed, its lines go once no child needs them.
 */
void jit_process_end(struct jit_process *process);

/*
 * Appends the lines that look-ups have needed since the last call, or with `all` since the start.
 * What it appends borrows from the DSOs and from `arena`.
 */
void dsos_embed_jit(struct dsos *dsos, bool all, struct embedded_jits *embedded,
		    struct arena *arena);
/* Copies the lines that a recording embeds. Call it again whenever the list has grown. */
void dsos_add_embedded_jit(struct dsos *dsos, const struct embedded_jits *embedded);
