/*
 * Passes the records of the rings on to the queue. Those of a helper event are dropped, or become
 * records of the sampled event that it serves, so that the queue's reader sees no helper event.
 * It borrows all that it is given, and is for the reader thread.
 */
#pragma once

#include "cmd/record/backup.h"
#include "cmd/record/fast_clock.h"

struct dispatcher {
	const struct sampler *sampler;
	struct backpressure *backpressure;
	struct backup backup;
	struct fast_clock fast_clock;
	VECTOR(uint64_t) counts; /* by sampled event; empty unless read before this pass */
	uint64_t exits_at_counts, counts_due_ns;
	/* The last LOST record of this pass that the backup made up for. Its type is 0 if none. */
	struct record covered_loss;
	struct record held_loss; /* of a group leader, until its next sample; likewise */
	uint64_t switches, lost_switches;
	uint64_t overflows, starved_until_ns, newest_ns;
	uint64_t exits;
	int64_t living_tasks, most_tasks;
};

void dispatcher_init(struct dispatcher *dispatcher, const struct sampler *sampler,
		     struct backpressure *backpressure);
void dispatcher_release(struct dispatcher *dispatcher);

/* A pass reads every ring once. Call these before it, for each of its records, and after it. */
void dispatcher_begin_pass(struct dispatcher *dispatcher);
void dispatcher_add(struct dispatcher *dispatcher, const struct record *record);
void dispatcher_end_pass(struct dispatcher *dispatcher);

/* Whether so many tasks may want a CPU that pmt's own threads get too little of one. */
bool dispatcher_is_overloaded(const struct dispatcher *dispatcher);
/*
 * Once sampling has stopped: how many samples of `event` are missing. `own_lost` is what the
 * kernel and the queue dropped of the event itself, and `announced` the sum of its LOST records.
 */
uint64_t dispatcher_count_lost(const struct dispatcher *dispatcher, uint32_t event,
			       uint64_t own_lost, uint64_t announced);
