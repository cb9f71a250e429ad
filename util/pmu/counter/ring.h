/*
 * The reader of a perf ring buffer. A ring borrows its memory: a control page, and then a power of
 * two of data bytes. One thread reads it.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t data_size;
	uint64_t head, tail; /* these only grow; the current pass reads from tail to head */
};

/* Room to join the halves of a record that wraps round the end. */
struct ring_scratch {
	uint8_t bytes[UINT16_MAX];
};

enum ring_result { RING_RECORD, RING_EMPTY, RING_CORRUPT };

void ring_init(struct ring *ring, void *memory, size_t page_size, size_t data_size);
/* Starts a pass over what has been written so far, so that a busy ring cannot starve others. */
void ring_begin_pass(struct ring *ring);
/* Gives the next record of the pass. It is valid until the next call, which frees its space. */
enum ring_result ring_next(struct ring *ring, struct ring_scratch *scratch, const uint8_t **bytes,
			   uint32_t *size);

/* How far the kernel has written by now, which may be beyond the pass. */
static inline uint64_t ring_latest_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED);
}
