/* Reads records from a perf ring buffer, and advances data_tail. */
#include "pmu/counter/ring.h"

#include <string.h>

void ring_init(struct ring *ring, void *memory, size_t page_size, size_t data_size)
{
	*ring = (struct ring){
		.control = memory,
		.data = (uint8_t *)memory + page_size,
		.data_size = data_size,
	};
	ring->head = ring->tail = ring->control->data_tail;
}

void ring_begin_pass(struct ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static const uint8_t *ring_peek(const struct ring *ring, size_t size, struct ring_scratch *scratch)
{
	size_t offset = ring->tail & (ring->data_size - 1);
	size_t before_end = ring->data_size - offset;

	if (size <= before_end)
		return ring->data + offset;
	memcpy(scratch->bytes, ring->data + offset, before_end);
	memcpy(scratch->bytes + before_end, ring->data, size - before_end);
	return scratch->bytes;
}

enum ring_result ring_next(struct ring *ring, struct ring_scratch *scratch, const uint8_t **bytes,
			   uint32_t *size)
{
	uint64_t unread = ring->head - ring->tail;
	struct perf_event_header header;

	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
	if (!unread)
		return RING_EMPTY;
	if (unread < sizeof(header) || unread > ring->data_size)
		return RING_CORRUPT;

	memcpy(&header, ring_peek(ring, sizeof(header), scratch), sizeof(header));
	if (header.size < sizeof(header) || header.size > unread)
		return RING_CORRUPT;
	*bytes = ring_peek(ring, header.size, scratch);
	*size = header.size;
	ring->tail += header.size;
	return RING_RECORD;
}
