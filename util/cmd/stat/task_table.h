/*
 * Every task that a run has seen: who started it, what it ran, and what it had counted when it
 * exited. It is fed records in time order, and owns what it keeps of them. One thread.
 */
#pragma once

#include "base/hashmap.h"
#include "data/record.h"
#include "pmu/counter/counter_value.h"
#include "pmu/host/process.h"
#include "pmu/target/exec_pattern.h"

#define NO_TASK MAP_ABSENT

/* What one event has counted for some tasks, put together from its counters on each CPU. */
struct share {
	uint64_t value, running_ns, enabled_ns;
	uint32_t cpu_count;
};

struct ledger_task {
	uint32_t tid; /* that it was born with */
	uint32_t process; /* an index */
	uint32_t parent; /* the index of the task that started it, or NO_TASK */
	char comm[COMM_SIZE];
	uint64_t exit_ns; /* 0 while it lives */
	bool was_reached_late; /* its shares lack what it did before pmt had counters on it */
	struct share *shares; /* one for each event */
};

struct ledger_process {
	uint32_t pid;
	uint32_t first_task; /* an index */
	VECTOR(struct program) programs; /* in the order in which it ran them; never empty */
	bool began_as_fork; /* so the first program is its parent's */
};

/* It starts as { 0 }, but for the first two fields. */
struct ledger {
	size_t event_count;
	const char *command_path; /* borrowed, or NULL: what the first exec runs */
	VECTOR(struct ledger_task) tasks; /* in the order of their birth */
	VECTOR(struct ledger_process) processes;
	struct map task_by_tid, first_task_by_tid; /* ids are used again */
	struct arena arena;
};

/* Adds a task that is there before any record, with the names that /proc gives it. */
void ledger_add_existing(struct ledger *ledger, struct target_thread thread);
/* Returns an index. A task whose birth was not seen is added at first sight. */
uint32_t ledger_find_task(struct ledger *ledger, uint32_t pid, uint32_t tid);
/* Takes a FORK, COMM, MMAP or EXIT record, or a READ record of the event with this index. */
void ledger_add_record(struct ledger *ledger, const struct record *record, size_t event);
void ledger_release(struct ledger *ledger);

/* Adds what one more CPU has seen of the same tasks. */
void share_add_cpu(struct share *share, uint64_t value, uint64_t enabled_ns, uint64_t running_ns);
