/* Copies records into the queue, and trims or drops them as it fills. */
#include "cmd/record/backpressure.h"

#define WORD sizeof(uint64_t)
/* A longer copy costs the reader thread a fresh page of the queue for each sample. */
#define STARVED_STACK_BYTES 512

/* How much of a stack is kept while the queue is less than so many eighths full. */
static const struct {
	size_t eighths, stack_bytes;
} pressures[] = { { 4, SIZE_MAX }, { 6, 4096 }, { 7, 512 } };

void backpressure_init(struct backpressure *backpressure, struct queue *queue,
		       const struct evlist *evlist, size_t limit_bytes)
{
	*backpressure =
		(struct backpressure){ queue, evlist, limit_bytes,
				       xcalloc(evlist->events.len, sizeof(*backpressure->drops)) };
}

void backpressure_release(struct backpressure *backpressure)
{
	free(backpressure->drops);
	strbuf_release(&backpressure->scratch);
}

static bool has_room_for_sample(const struct backpressure *backpressure, size_t *stack_bytes)
{
	size_t size = queue_size(backpressure->queue);

	for (size_t i = 0; i < ARRAY_SIZE(pressures); i++) {
		*stack_bytes = MIN(pressures[i].stack_bytes,
				   backpressure->is_starved ? STARVED_STACK_BYTES : SIZE_MAX);
		if (size < backpressure->limit_bytes / 8 * pressures[i].eighths)
			return true;
	}
	return false;
}

static bool is_full(const struct backpressure *backpressure)
{
	return queue_size(backpressure->queue) >= backpressure->limit_bytes;
}

static uint8_t *add_whole(struct backpressure *backpressure, const void *bytes, uint32_t size,
			  uint64_t time_ns)
{
	return memcpy(queue_extend(backpressure->queue, size, time_ns), bytes, size);
}

/* In a sample, a stack is its size, that many bytes, and how many of them were filled. */
static uint8_t *add_with_stack(struct backpressure *backpressure, const struct record *record,
			       size_t most_bytes)
{
	struct cursor stack = record->sample.user_stack;
	struct perf_event_header header = { record->type, record->misc };
	uint64_t reserved, filled = MIN(stack.left, most_bytes), kept = roundup(filled, WORD);
	size_t start = (size_t)(stack.at - record->bytes);

	memcpy(&reserved, stack.at - WORD, WORD);
	header.size = record->size - (reserved - kept);
	if (filled < stack.left)
		header.misc |= SAMPLE_WAS_TRIMMED;

	uint8_t *copy = queue_extend(backpressure->queue, header.size, record->time_ns);

	memcpy(copy, record->bytes, start + kept);
	memcpy(copy + start + kept, stack.at + reserved, header.size - start - kept);
	memcpy(copy, &header, sizeof(header));
	memcpy(copy + start - WORD, &kept, WORD);
	memcpy(copy + start + kept, &filled, WORD);
	return copy;
}

static void drop_record(struct backpressure *backpressure, const struct record *record)
{
	struct drop_counts *drops = &backpressure->drops[record->event];

	drops->latest_ns = MAX(drops->latest_ns, record->time_ns);
	if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES) {
		drops->unannounced += record->lost;
	} else if (record->type != PERF_RECORD_THROTTLE && record->type != PERF_RECORD_UNTHROTTLE &&
		   record->type != PERF_RECORD_READ) {
		drops->unannounced++;
		drops->total++;
	}
}

/* Returns the copy, or NULL if there was no room. */
static uint8_t *add_record(struct backpressure *backpressure, const struct record *record)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	size_t stack_bytes = 0;

	if (is_sample ? !has_room_for_sample(backpressure, &stack_bytes) : is_full(backpressure)) {
		drop_record(backpressure, record);
		return NULL;
	}
	if (is_sample && record->sample.user_stack.left)
		return add_with_stack(backpressure, record, stack_bytes);
	return add_whole(backpressure, record->bytes, record->size, record->time_ns);
}

void backpressure_add(struct backpressure *backpressure, const struct record *record)
{
	add_record(backpressure, record);
}

void backpressure_add_encoded(struct backpressure *backpressure, struct record record)
{
	strbuf_truncate(&backpressure->scratch, 0);
	evlist_encode_record(backpressure->evlist, &record, &backpressure->scratch);
	record.bytes = (const uint8_t *)backpressure->scratch.at;
	record.size = backpressure->scratch.len;
	add_record(backpressure, &record);
}

void backpressure_add_renamed(struct backpressure *backpressure, const struct record *sample)
{
	uint8_t *copy = add_record(backpressure, sample);

	if (copy)
		memcpy(copy + RECORD_HEADER_SIZE,
		       backpressure->evlist->events.at[sample->event].ids.at, WORD);
}

void backpressure_announce_losses(struct backpressure *backpressure, bool is_last)
{
	size_t stack_bytes;

	if (!is_last && !has_room_for_sample(backpressure, &stack_bytes))
		return;
	for (uint32_t event = 0; event < backpressure->evlist->events.len; event++) {
		struct drop_counts *drops = &backpressure->drops[event];

		if (!drops->unannounced)
			continue;
		strbuf_truncate(&backpressure->scratch, 0);
		evlist_encode_record(backpressure->evlist,
				     &(struct record){ .type = PERF_RECORD_LOST,
						       .event = event,
						       .time_ns = drops->latest_ns,
						       .lost = drops->unannounced },
				     &backpressure->scratch);
		add_whole(backpressure, backpressure->scratch.at, backpressure->scratch.len,
			  drops->latest_ns);
		drops->unannounced = 0;
	}
}
