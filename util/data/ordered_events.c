/* Sorts records by time, by merging their sorted runs in a heap. */
#include "data/ordered_events.h"

/* Below malloc's threshold for mmap, so that blocks are reused, and above any record's size. */
#define BLOCK_SIZE ((size_t)120 * 1024)
#define PREFETCH_BYTES 1024

struct ordered_events_block {
	size_t users, len;
	uint8_t bytes[BLOCK_SIZE];
};

static void block_drop(struct ordered_events *order, struct ordered_events_block *block)
{
	if (!block || --block->users)
		return;
	order->block_bytes -= sizeof(*block);
	free(block);
}

static bool run_precedes(const struct sorted_run *a, const struct sorted_run *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->serial < b->serial;
}

static void close_growing_run(struct ordered_events *order)
{
	if (!order->growing.at)
		return;

	size_t hole = order->heap.len;

	vector_add(&order->heap);
	for (; hole && run_precedes(&order->growing, &order->heap.at[(hole - 1) / 2]);
	     hole = (hole - 1) / 2)
		order->heap.at[hole] = order->heap.at[(hole - 1) / 2];
	order->heap.at[hole] = order->growing;
	order->growing = (struct sorted_run){ 0 };
	order->first_until_ns = 0;
}

/*
 * Replaces the top of the heap with the run at `from`, which now starts at `at`, and sifts it down.
 */
static inline void sink_run(struct ordered_events *order, size_t from, const uint8_t *at,
			    uint64_t time_ns)
{
	struct sorted_run *heap = order->heap.at;
	struct sorted_run run = { at, heap[from].end, time_ns, heap[from].serial,
				  heap[from].block };
	size_t hole = 0;

	for (size_t child; (child = 2 * hole + 1) < order->heap.len; hole = child) {
		child += child + 1 < order->heap.len &&
			 run_precedes(&heap[child + 1], &heap[child]);
		if (!run_precedes(&heap[child], &run))
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = run;
	order->first_until_ns = order->heap.len > 1 ? heap[1].time_ns : UINT64_MAX;
	if (order->heap.len > 2)
		order->first_until_ns = MIN(order->first_until_ns, heap[2].time_ns);
}

static inline void add(struct ordered_events *order, const uint8_t *bytes, uint32_t size,
		       struct ordered_events_block *block)
{
	uint64_t time_ns = evlist_sort_time_ns(order->evlist, bytes, size);
	struct sorted_run *run = &order->growing;

	if (bytes != run->end || block != run->block || time_ns < order->growing_until_ns) {
		close_growing_run(order);
		*run = (struct sorted_run){ bytes, bytes, time_ns, order->next_serial++, block };
		if (block)
			block->users++;
	}
	run->end += size;
	order->growing_until_ns = time_ns;
	order->newest_ns = MAX(order->newest_ns, time_ns);
}

void ordered_events_add_borrowed(struct ordered_events *order, const uint8_t *bytes, uint32_t size)
{
	add(order, bytes, size, NULL);
}

size_t ordered_events_add_following(struct ordered_events *order, size_t limit)
{
	const size_t time_offset = order->evlist->sample_time_offset;
	const size_t least_size = time_offset + sizeof(uint64_t);
	const uint8_t *start = order->growing.end;
	uint64_t until_ns = order->growing_until_ns, time_ns;
	struct perf_event_header header;
	size_t size = 0;

	if (!time_offset || order->evlist->swap)
		return 0;
	for (; limit - size >= least_size; size += header.size, until_ns = time_ns) {
		/* Each record says where the next is, so the CPU cannot run ahead by itself. */
		__builtin_prefetch(start + MIN(size + PREFETCH_BYTES, limit));
		memcpy(&header, start + size, sizeof(header));
		memcpy(&time_ns, start + size + time_offset, sizeof(time_ns));
		if (header.type != PERF_RECORD_SAMPLE || header.size < least_size ||
		    header.size > limit - size || time_ns < until_ns)
			break;
	}
	order->growing.end += size;
	order->growing_until_ns = until_ns;
	order->newest_ns = MAX(order->newest_ns, until_ns);
	return size;
}

void ordered_events_add_copy(struct ordered_events *order, const uint8_t *bytes, uint32_t size)
{
	struct ordered_events_block *block = order->filling;

	if (!block || size > BLOCK_SIZE - block->len) {
		block_drop(order, block);
		block = order->filling = xmalloc(sizeof(*block));
		block->users = 1;
		block->len = 0;
		order->block_bytes += sizeof(*block);
	}
	add(order, memcpy(block->bytes + block->len, bytes, size), size, block);
	block->len += size;
}

void ordered_events_end_round(struct ordered_events *order)
{
	close_growing_run(order);
	order->ready_until_ns = order->newest_before_round_ns;
	order->newest_before_round_ns = order->newest_ns;
}

void ordered_events_finish(struct ordered_events *order)
{
	close_growing_run(order);
	order->ready_until_ns = UINT64_MAX;
	order->finished = true;
}

static uint32_t size_at(const struct ordered_events *order, const uint8_t *bytes)
{
	return evlist_header(order->evlist, bytes).size;
}

/* Steps over the oldest record, whose bytes stay valid until the next call. */
static void advance(struct ordered_events *order, uint32_t size)
{
	struct sorted_run *heap = order->heap.at;
	const uint8_t *next = heap->at + size;

	if (next < heap->end) {
		uint64_t time_ns = evlist_sort_time_ns(order->evlist, next, size_at(order, next));

		if (time_ns < order->first_until_ns) {
			heap->at = next;
			heap->time_ns = time_ns;
		} else {
			sink_run(order, 0, next, time_ns);
		}
		return;
	}

	size_t last = --order->heap.len;

	block_drop(order, order->lent);
	order->lent = heap->block;
	sink_run(order, last, heap[last].at, heap[last].time_ns);
}

static enum record_source_result ordered_events_next(struct record_source *source,
						     struct record *record, struct error *err)
{
	struct ordered_events *order = CONTAINER_OF(source, struct ordered_events, source);

	(void)err;
	while (order->heap.len && order->heap.at[0].time_ns <= order->ready_until_ns) {
		const uint8_t *bytes = order->heap.at[0].at;
		uint32_t size = size_at(order, bytes);

		/* A mapped file that is rewritten meanwhile may now say 0. */
		advance(order, MAX(size, RECORD_HEADER_SIZE));
		if (evlist_parse_record(order->evlist, bytes, size, record))
			return SOURCE_RECORD;
		order->malformed++;
	}
	return order->finished ? SOURCE_END : SOURCE_EMPTY;
}

uint64_t ordered_events_oldest_ns(const struct ordered_events *order)
{
	return MIN(order->heap.len ? order->heap.at[0].time_ns : UINT64_MAX,
		   order->growing.at ? order->growing.time_ns : UINT64_MAX);
}

const uint8_t *ordered_events_lowest_borrowed(const struct ordered_events *order)
{
	const uint8_t *lowest = order->growing.block ? NULL : order->growing.at;

	vector_for_each(const struct sorted_run, run, &order->heap) {
		if (!run->block && (!lowest || run->at < lowest))
			lowest = run->at;
	}
	return lowest;
}

void ordered_events_init(struct ordered_events *order, const struct evlist *evlist)
{
	*order = (struct ordered_events){ .source = { ordered_events_next }, .evlist = evlist };
}

void ordered_events_release(struct ordered_events *order)
{
	vector_for_each(struct sorted_run, run, &order->heap)
		block_drop(order, run->block);
	vector_release(&order->heap);
	block_drop(order, order->growing.block);
	block_drop(order, order->filling);
	block_drop(order, order->lent);
}
