/*
 * The last name of each sampled thread and of its process, which may be newer than any sample. It
 * starts as { 0 }, borrows the names from the tasks, and is for one thread.
 */
#pragma once

#include "profile/profile.h"

struct last_names {
	struct map ids; /* by pid and tid */
	VECTOR(struct last_name {
		const char *comm;
		uint64_t seen_ns;
		bool is_replaced; /* by a task with the same number, which has no samples yet */
	}) all;
};

/* Call for a thread's first sample after any other record. */
void last_names_see(struct last_names *names, const struct tasks *tasks,
		    const struct thread *thread, uint64_t time_ns);
/* Call for each record that is no sample, after tasks_apply(). */
void last_names_apply(struct last_names *names, struct tasks *tasks, const struct record *record);
/* Fills in `last` in the contexts that have a thread. */
void last_names_settle(const struct last_names *names, struct profile *profile);
void last_names_release(struct last_names *names);
