/*
 * A command run under callgrind's models of the caches and the branch predictor. This is the raw
 * result, from which counts and records are made. It starts as { 0 } and owns all that it points
 * to. For the main thread.
 */
#pragma once

#include "base/hashmap.h"
#include "cmd/simulate/cache_config.h"
#include "cmd/simulate/costs.h"
#include "pmu/target/exec_pattern.h"
#include "pmu/target/target.h"

#define ID_CACHE_MODEL "cache model" /* the id of the note that says what was simulated */

/* One instruction. `elf_vaddr` is a plain address where there is no object, as in JIT code. */
struct simulated_site {
	uint32_t object; /* an id in `objects`; that of "" for none */
	uint64_t elf_vaddr;
	struct costs costs;
};

/* What one thread did while its process was one program. */
struct simulated_task {
	uint32_t pid;
	uint32_t tid; /* the pid, for the first thread or for all as one; else made up */
	const char *program; /* the path of the executable */
	const char *script; /* the script or link that was executed, if its name differs; or NULL */
	struct costs costs;
	VECTOR(struct simulated_site) sites; /* empty unless they were asked for */
};

struct simulation {
	VECTOR(struct simulated_task) tasks; /* a process's are in the order of its execs */
	uint32_t pid; /* of the command */
	struct interner objects; /* paths */
	struct target_outcome outcome; /* the status alone: times under valgrind mean nothing */
	int stop_signal; /* the signal that asked pmt to stop, or 0 */
	int launch_status; /* after a failure: 126 or 127, or 0 if it is pmt's or valgrind's */
	/* Why costs are missing, such as a process that was killed; NULL if they are complete. */
	const char *partial_reason;
	struct notes notes; /* the first describes the simulated caches */
	struct arena arena;
};

struct simulation_request {
	const struct target_request *target; /* a command */
	struct cache_config caches;
	bool with_sites;
	bool with_threads; /* a task for each thread; without, one for all of a process's */
};

void simulation_release(struct simulation *simulation);
/* The name borrows from the simulation. */
struct exec_name simulated_task_program(const struct simulated_task *task);
