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

#define NO_TASK HASHMAP_ABSENT

/* What one event has counted for some tasks, put together from its counters on each CPU. */
struct task_count {
	uint64_t value, running_ns, enabled_ns;
	uint32_t cpu_count;
};

struct task_entry {
	uint32_t tid; /* at its fork; an exec may change it */
	uint32_t process; /* an index */
	uint32_t parent; /* the index of the task that started it, or NO_TASK */
	char comm[COMM_SIZE];
	uint64_t exit_ns; /* 0 while it lives */
	bool was_opened_late; /* its counts lack what it did before pmt opened counters on it */
	struct task_count *counts; /* one for each event */
};

struct process_entry {
	uint32_t pid;
	uint32_t first_task; /* an index */
	VECTOR(struct exec_name) programs; /* in the order in which it ran them; never empty */
	bool began_as_fork; /* so the first program is its parent's */
};

/* Set the first two fields, and zero the rest. */
struct task_table {
	size_t event_count;
	const char *command_path; /* borrowed, or NULL: what the first exec runs */
	VECTOR(struct task_entry) tasks; /* in the order of their forks */
	VECTOR(struct process_entry) processes;
	struct hashmap task_by_tid, first_task_by_tid; /* tids are reused */
	struct arena arena;
};

/* Adds a task that is there before any record, with the names that /proc gives it. */
void task_table_add_existing(struct task_table *table, struct target_thread thread);
/* Returns an index. A task whose FORK record was not seen is added. */
uint32_t task_table_find_task(struct task_table *table, uint32_t pid, uint32_t tid);
/* Takes a FORK, COMM, MMAP or EXIT record, or a READ record of the event with this index. */
void task_table_add_record(struct task_table *table, const struct record *record, size_t event);
void task_table_release(struct task_table *table);

/* Adds one more CPU's counter of the same tasks. */
void task_count_add_cpu(struct task_count *count, uint64_t value, uint64_t enabled_ns,
			uint64_t running_ns);
