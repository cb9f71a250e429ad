/*
 * Adds records to the queue, and keeps it within its limit when the main thread falls behind. It
 * first trims the far ends of stacks, then drops samples, and drops the records of tasks and
 * mappings only when the queue is full. For the reader thread.
 */
#pragma once

#include "cmd/record/queue.h"
#include "data/evlist.h"

/* In `misc` of a queued sample whose stack was trimmed. The kernel never sets it. */
#define SAMPLE_WAS_TRIMMED PERF_RECORD_MISC_EXT_RESERVED

struct drop_counts {
	uint64_t total; /* of the event's records that found no room */
	uint64_t unannounced; /* the losses, the kernel's too, that no LOST record tells of yet */
	uint64_t latest_ns;
};

struct backpressure {
	struct queue *queue;
	const struct evlist *evlist;
	size_t limit_bytes;
	struct drop_counts *drops; /* for each event */
	struct strbuf scratch;
	bool is_starved; /* set it while the reader thread gets too little CPU time */
};

/* Borrows the queue and the evlist. */
void backpressure_init(struct backpressure *backpressure, struct queue *queue,
		       const struct evlist *evlist, size_t limit_bytes);
void backpressure_release(struct backpressure *backpressure);

/* Adds a record from a ring. Of a sample's stack, it copies only what the kernel filled. */
void backpressure_add(struct backpressure *backpressure, const struct record *record);
/* Adds a record that pmt has made or changed, and whose bytes must be encoded first. */
void backpressure_add_encoded(struct backpressure *backpressure, struct record record);
/* Adds a sample of another event with the same layout, and gives it the id of `sample->event`. */
void backpressure_add_renamed(struct backpressure *backpressure, const struct record *sample);
/* Adds LOST records for what was dropped, if there is room again or this is the last pass. */
void backpressure_announce_losses(struct backpressure *backpressure, bool is_last);
