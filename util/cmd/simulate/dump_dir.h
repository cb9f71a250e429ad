/*
 * The private folder into which every valgrind of a run writes its dumps and its log. After an
 * exec, a process restarts its log and its numbering, so both are renamed when a dump is closed. It
 * starts as { .lock_fd = -1, .watch_fd = -1 }, and releasing it removes the folder. For the main
 * thread.
 */
#pragma once

#include "base/error.h"
#include "base/hashmap.h"
#include "base/strbuf.h"
#include "pmu/target/survivors.h"

struct dump_process {
	uint32_t pid;
	/* Closes of its unnumbered dump: one for each program, and one for a final dump. */
	uint32_t closings;
	struct strings dumps; /* paths, in the order of writing; the last may be unfinished */
	const char *unnumbered; /* the path of the dump without a part number */
	struct strings logs; /* the logs of its programs that have dumped, in order */
	const char *log; /* the log of a program that has not dumped; may not exist */
	bool outlived; /* set by the caller: still running when the run ended */
};

struct dump_dir {
	char *folder; /* absolute */
	int lock_fd; /* tells other runs that the folder is in use */
	pid_t cleaner; /* if above 0, a child that removes the folder if pmt is killed */
	int cleaner_fd; /* a pipe that closes when pmt dies, and wakes the cleaner */
	int watch_fd; /* when it is readable, call dump_dir_collect() */
	VECTOR(struct dump_process) processes; /* in the order of starting */
	struct hashmap by_pid;
	struct survivors survivors; /* set by the caller: the tasks still running */
	size_t moved;
	int open_files; /* approximate: a child holds its parent's log until it has its own */
	bool fell_behind; /* a dump was overwritten or missed */
	struct arena arena;
};

/* Also removes the folders of runs that were killed along with their cleaner. */
bool dump_dir_open(struct dump_dir *dump_dir, struct error *err);
/* Appends the options that send valgrind's files here. `dump_dir` owns the strings. */
void dump_dir_add_options(struct dump_dir *dump_dir, struct strings *words);
/* Collects what has been written since the last call. Never blocks. */
void dump_dir_collect(struct dump_dir *dump_dir);
bool dump_process_is_running(const struct dump_process *process);
void dump_dir_release(struct dump_dir *dump_dir);
