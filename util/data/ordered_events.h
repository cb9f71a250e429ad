/*
 * Sorts records by time; those of equal time keep the order in which they came.
 *
 * Each CPU's ring is sorted, but rings are read one after another. A round is one visit to every
 * ring. When a round ends, no record can still arrive that is older than the newest one of the
 * round before, so all up to that time may go out. The source says SOURCE_EMPTY in between.
 *
 * The heap holds runs of records that are already sorted, not single records. One thread.
 */
#pragma once

#include "data/evlist.h"

/* Adjacent records whose times do not fall. */
struct sorted_run {
	const uint8_t *at, *end;
	uint64_t time_ns; /* of the record at `at` */
	uint64_t serial;
	struct ordered_events_block *block; /* holds the bytes, or is NULL if they are borrowed */
};

struct ordered_events {
	struct record_source source;
	uint64_t malformed; /* how many records were dropped because they do not decode */

	const struct evlist *evlist;
	VECTOR(struct sorted_run) heap;
	uint64_t first_until_ns; /* before this time no other run overtakes the first */
	struct sorted_run growing;
	uint64_t growing_until_ns, next_serial;
	uint64_t newest_ns, newest_before_round_ns, ready_until_ns;
	struct ordered_events_block *filling, *lent;
	size_t block_bytes;
	bool finished;
};

/* Borrows the evlist. */
void ordered_events_init(struct ordered_events *order, const struct evlist *evlist);
void ordered_events_release(struct ordered_events *order);

/* Each takes one whole record. Borrowed bytes must last until the record has been pulled. */
void ordered_events_add_borrowed(struct ordered_events *order, const uint8_t *bytes, uint32_t size);
void ordered_events_add_copy(struct ordered_events *order, const uint8_t *bytes, uint32_t size);
/*
 * After ordered_events_add_borrowed(), a quicker way to add the samples that follow in memory and
 * in time, within `limit` bytes. Returns how many bytes they are.
 */
size_t ordered_events_add_following(struct ordered_events *order, size_t limit);
void ordered_events_end_round(struct ordered_events *order);
/* Makes every record ready. SOURCE_END follows the last. */
void ordered_events_finish(struct ordered_events *order);

/* The memory that the records which are still held take. */
static inline size_t ordered_events_held_bytes(const struct ordered_events *order)
{
	return order->block_bytes + order->heap.len * sizeof(*order->heap.at);
}

/* The time of the oldest record that is still held, or UINT64_MAX. */
uint64_t ordered_events_oldest_ns(const struct ordered_events *order);
/* The lowest address that is still borrowed, or NULL. */
const uint8_t *ordered_events_lowest_borrowed(const struct ordered_events *order);
