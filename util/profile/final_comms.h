/*
 * The last comm of each sampled thread and of its process, which may be newer than any sample. It
 * starts as { 0 }, borrows the names from the tasks, and is for one thread.
 */
#pragma once

#include "profile/profile.h"

struct final_comms {
	struct hashmap ids; /* by pid and tid */
	VECTOR(struct final_comm {
		const char *comm;
		uint64_t seen_ns;
		bool is_replaced; /* a new task without samples has its id */
	}) all;
};

/* Call for a thread's first sample after any other record. */
void final_comms_see(struct final_comms *comms, const struct tasks *tasks,
		     const struct thread *thread, uint64_t time_ns);
/* Call for each record that is no sample, after tasks_apply(). */
void final_comms_apply(struct final_comms *comms, struct tasks *tasks, const struct record *record);
/* Fills in `last` in the sample keys that have a thread. */
void final_comms_finish(const struct final_comms *comms, struct profile *profile);
void final_comms_release(struct final_comms *comms);
