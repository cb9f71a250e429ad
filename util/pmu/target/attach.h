/*
 * Running processes or threads that pmt did not start. They are only looked at, through /proc, and
 * never stopped or signalled. It starts as { 0 }. For the main thread.
 */
#pragma once

#include <dirent.h>

#include "base/error.h"
#include "base/hashmap.h"

struct target_thread {
	pid_t pid, tid;
};

VECTOR_TYPE(target_threads, struct target_thread);

static inline void target_threads_release(struct target_threads *threads)
{
	vector_release(threads);
}

/* A process or thread that the user named. */
struct attached {
	pid_t pid;
	pid_t tid; /* or 0 for all its threads */
	DIR *folder; /* /proc/PID/task, which stays this process's if its id is used again */
};

static inline pid_t attached_id(const struct attached *named)
{
	return named->tid ? named->tid : named->pid;
}

struct attachment {
	VECTOR(struct attached) named;
	struct target_threads threads; /* as of the last scan; those of one process are adjacent */
	struct hashmap known; /* the ids of `threads` */
	int scan_failure; /* the errno of the last scan that could not list them all, or 0 */
	VECTOR(struct switch_mark {
		struct target_thread thread;
		uint64_t switches;
	}) marks;
};

/* Adds a process, or one thread, after checking that it runs and that this user may measure it. */
bool attachment_add(struct attachment *attachment, pid_t id, bool is_thread, struct error *err);
/* Lists the threads afresh, and returns how many the last scan lacked. A failure drops none. */
size_t attachment_scan(struct attachment *attachment);
/* Remembers how often each thread has been switched out so far. */
void attachment_mark_switches(struct attachment *attachment);
/* Counts the context switches since the marks. Fails if a marked thread has exited. */
bool attachment_count_switches(struct attachment *attachment, uint64_t *switches);
void attachment_release(struct attachment *attachment);

/* Whether the thread has exited, even if its parent has yet to wait for it. */
bool thread_has_exited(struct target_thread thread);
/* Opens an event that counts nothing and needs the least privilege. Returns -1 with errno. */
int thread_open_dummy(pid_t tid);
