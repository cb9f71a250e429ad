/*
 * Threads and address spaces as they change over time. Apply records in time order, and ask
 * about a sample when its turn comes. It borrows the DSOs, and is for one thread.
 */
#pragma once

#include "code/runtime/jit.h"
#include "data/record.h"

struct tasks;

struct thread {
	uint32_t pid, tid;
	const char *comm; /* lives as long as the tasks, and equal names share one pointer */
	struct maps *space;
	bool named; /* a record gave `comm`, which is otherwise a stand-in such as ":1234" */
};

/* An instruction as a DSO and an offset, which are the same wherever the DSO was loaded. */
struct location {
	uint32_t dso;
	uint64_t file_offset;
};

struct tasks *tasks_new(struct dsos *dsos);
void tasks_free(struct tasks *tasks);
DEFINE_OWNED(tasks);

/*
 * Follows FORK, EXIT, COMM, MMAP and MMAP2, and takes the time from any record: apply a sample
 * before locating its code. A thread is forgotten once it has exited and has not been asked for in
 * some seconds of the records' time, and a process with its last thread.
 */
void tasks_apply(struct tasks *tasks, const struct record *record);
/* Adds the thread if no record has announced it. Valid until the next record is applied. */
struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid);
/* The name of its main thread, or NULL if that is not known. */
const char *tasks_process_comm(const struct tasks *tasks, uint32_t pid);
/* `cpumode` picks the kernel's mappings or the thread's. An unmapped `ip` is in the unknown DSO. */
struct location thread_find_map(struct tasks *tasks, const struct thread *thread, unsigned cpumode,
				uint64_t ip);
/* Whether the record is of memory that may hold generated code. It changes no task. */
bool tasks_maps_jit_code(struct tasks *tasks, const struct record *record);
/* NULL if the process has no such memory. */
struct jit_process *tasks_jit_process(const struct tasks *tasks, uint32_t pid);
