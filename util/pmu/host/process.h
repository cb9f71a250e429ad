/*
 * What /proc says about running tasks. A task can go at any moment, so each call can fail, and
 * leaves the cause in errno. Any thread.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/vector.h"

#define COMM_SIZE 16

struct task_stat {
	char comm[COMM_SIZE]; /* cut to the length that the kernel's records have */
	uint32_t parent_pid;
	uint64_t started_ticks; /* since boot */
	bool is_runnable; /* or waits for a disk */
	bool is_zombie;
	bool is_exiting; /* it has been killed, is in exit(), or is a zombie */
};

struct cpu_times {
	uint64_t user_ns, system_ns;
};

struct code_range {
	uint64_t start, end, file_offset;
	uint64_t device, inode;
	const char *path; /* as the kernel's records would spell it, " (deleted)" included */
};

VECTOR_TYPE(code_ranges, struct code_range);

bool process_list_all(struct ids *pids);
bool process_list_threads(uint32_t pid, struct ids *tids);
bool task_list_children(uint32_t tid, struct ids *pids);

bool task_read_stat(uint32_t tid, struct task_stat *info);
/* The CPU time of all threads and of waited-for children. A failure leaves `times` unchanged. */
bool process_read_times(uint32_t pid, struct cpu_times *times);
/* Appends the executable mappings. A kernel thread has none, nor has a thread that has exited. */
bool task_read_code(uint32_t tid, struct arena *arena, struct code_ranges *ranges);
/* The link to a mapping's file, for free(). Only a privileged user may follow it. */
char *code_range_link(const struct code_range *range, uint32_t tid);

static inline void code_ranges_release(struct code_ranges *ranges)
{
	vector_release(ranges);
}
