/*
 * Reads each sampled event's count while tasks come and go, so that unsampled.c can tell what the
 * ended ones left unsampled before the run is over. The counts are queued as READ records with a
 * tid of NO_ID. It starts as { 0 }, and is for the reader thread.
 */
#pragma once

#include "cmd/record/backpressure.h"
#include "cmd/record/sampler.h"

struct running_counts {
	VECTOR(uint64_t) values; /* by event; empty unless they were read before this pass */
	uint64_t exits, due_ns; /* as of the last read */
};

/* Call before a pass over the rings, with the number of tasks that have exited so far. */
void running_counts_read(struct running_counts *counts, const struct sampler *sampler,
			 uint64_t exits);
/* Call after the pass, so that each count follows all the samples that it includes. */
void running_counts_queue(struct running_counts *counts, struct backpressure *backpressure,
			  uint64_t time_ns);
void running_counts_release(struct running_counts *counts);
