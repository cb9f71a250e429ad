/*
 * Runs a sampler's auxiliary events while the rings are read. It enables each when it is needed,
 * decides which event's samples count at each time, and passes records on as the sampled events'.
 * Among them are SWITCH and READ records: a task's count on one CPU at its exit and, with a tid of
 * NO_ID, the count of all tasks so far. It borrows all that it is given, and is for the thread that
 * reads the rings.
 */
#pragma once

#include "cmd/record/backpressure.h"
#include "cmd/record/backup.h"
#include "cmd/record/sampler.h"

struct dispatcher {
	const struct sampler *sampler;
	struct backpressure *backpressure;
	struct backup backup;
	VECTOR(uint64_t) lost_before_backup; /* by each sampled event, once the backup is on */
	struct record mended_loss; /* the latest of this pass; its type is 0 if there is none */
	uint64_t switches, lost_switches;
	uint64_t overflows, hurried_until_ns;
	int64_t living_tasks, most_tasks;

	const struct helper_event *fast_clock; /* or NULL */
	bool fast_clock_is_on, fast_clock_was_switched;
	uint64_t fast_period_ns; /* the sum over its samples that were passed on */
	uint64_t window_samples, window_exits, review_due_ns;
	uint64_t exits, reviewed_exits, reviewed_count_ns;

	VECTOR(uint64_t) counts; /* of each sampled event, read just before this pass; or empty */
	uint64_t counted_exits, count_due_ns, newest_ns;

	VECTOR(uint64_t) chain;
	struct strbuf bytes;
};

void dispatcher_init(struct dispatcher *dispatcher, const struct sampler *sampler,
		     struct backpressure *backpressure);
void dispatcher_release(struct dispatcher *dispatcher);

/* For each pass over the rings: the first call, one for each record, and the last. */
void dispatcher_begin_pass(struct dispatcher *dispatcher);
void dispatcher_add(struct dispatcher *dispatcher, const struct record *record);
void dispatcher_end_pass(struct dispatcher *dispatcher);

/* Whether so many tasks may want a CPU that pmt's own threads get too little of one. */
bool dispatcher_is_overloaded(const struct dispatcher *dispatcher);
/*
 * Once sampling has stopped: how many samples of the event are missing, given the kernel's and the
 * intake's count for the event itself, and the sum of the LOST records that were passed on.
 */
uint64_t dispatcher_count_lost(const struct dispatcher *dispatcher, uint32_t event,
			       uint64_t own_lost, uint64_t announced);
