/* Reads the records of a perf.data file or pipe, and passes them on in time order. */
#include "data/reader.h"

#include <inttypes.h>

#include "data/feature.h"
#include "data/reader_private.h"

/*
 * The pages of a mapped file are dropped after every EVICT_EVERY_BYTES, to keep memory flat. Those
 * of records that wait to be sorted stay, unless there are more than MAX_PENDING_BYTES of them.
 */
#define EVICT_EVERY_BYTES ((size_t)4 << 20)
#define MAX_PENDING_BYTES ((size_t)16 << 20)

#define EVENT_UPDATE_NAME 2

/* One record, not yet parsed. */
struct raw_record {
	uint32_t type, size;
	const uint8_t *bytes;
};

static void evict(struct data_reader *reader)
{
	const struct input *input = &reader->input;
	const uint8_t *pending = ordered_events_lowest_borrowed(&reader->order);

	reader->bytes_since_eviction = 0;
	if (!input->map)
		return;
	if (!pending)
		pending = input->at;
	input_evict(input, reader->evicted_until ? reader->evicted_until : input->map,
		    (size_t)(input->at - pending) > MAX_PENDING_BYTES ? input->at : pending);
	reader->evicted_until = pending;
}

static inline void count_bytes(struct data_reader *reader, size_t size)
{
	reader->bytes_since_eviction += size;
	/* An eviction visits every sorted run, so with many runs it must be rarer. */
	if (reader->bytes_since_eviction >= EVICT_EVERY_BYTES + reader->order.heap.len)
		evict(reader);
}

static bool is_simpleperf_type(uint32_t type)
{
	return type >= RECORD_SIMPLEPERF_FIRST && type <= RECORD_SIMPLEPERF_LAST;
}

static inline struct raw_record read_header(const struct data_reader *reader, const uint8_t *bytes)
{
	struct perf_event_header header = evlist_header(&reader->recording.evlist, bytes);
	uint32_t size_high = is_simpleperf_type(header.type) ? header.misc : 0;

	return (struct raw_record){ header.type, size_high << 16 | header.size };
}

static inline bool is_kernel_type(uint32_t type)
{
	return type && type <= RECORD_KERNEL_LAST;
}

static bool add_event(struct data_reader *reader, struct cursor body)
{
	struct cursor sizing = body;

	cursor_u32(&sizing);

	uint32_t size = cursor_u32(&sizing);
	struct cursor attr = cursor_split(&body, MAX(size, PERF_ATTR_SIZE_VER0));

	if (!body.failed)
		header_add_event(&reader->recording.evlist, &reader->status, attr, body);
	return !body.failed;
}

static bool update_event(struct evlist *evlist, struct cursor body)
{
	uint64_t what = cursor_u64(&body);
	uint32_t event = hashmap_get(&evlist->event_by_id, cursor_u64(&body));

	if (what == EVENT_UPDATE_NAME && event != HASHMAP_ABSENT) {
		const char *name = cursor_string(&body);

		if (*name)
			evsel_set_name(&evlist->events.at[event],
				       arena_strdup(&evlist->arena, name));
	}
	return !body.failed;
}

static bool add_feature(struct data_reader *reader, struct cursor body)
{
	uint64_t number = cursor_u64(&body);

	if (number == HEADER_VERSION)
		pipe_read_chunk(&reader->blocks, body, &reader->recording, &reader->status);
	if (number == HEADER_EVENT_DESC) {
		reader->event_names.len = 0;
		strbuf_add(&reader->event_names, body.at, body.left);
	} else {
		header_add_feature(&reader->recording, &reader->status, number, body);
	}
	return !body.failed;
}

static void name_events(struct data_reader *reader)
{
	struct strbuf *names = &reader->event_names;
	const struct evlist *evlist = &reader->recording.evlist;

	if (!names->len || !evlist->events.len)
		return;
	header_add_feature(&reader->recording, &reader->status, HEADER_EVENT_DESC,
			   cursor_over(names->at, names->len, evlist->swap));
	names->len = 0;
}

static struct cursor record_body(const struct data_reader *reader, struct raw_record raw)
{
	return cursor_over(raw.bytes + RECORD_HEADER_SIZE, raw.size - RECORD_HEADER_SIZE,
			   reader->recording.evlist.swap);
}

/* Call after copying from a record: a small input may decompress to any amount. */
static inline enum read_result check_memory(struct data_reader *reader)
{
	if (ordered_events_held_bytes(&reader->order) + reader->description_bytes <=
	    reader->most_held_bytes)
		return READ_MORE;
	reader->status.exceeded = LIMIT_MEMORY;
	return READ_OVER_LIMIT;
}

static inline enum read_result queue_copy(struct data_reader *reader, struct raw_record raw)
{
	ordered_events_add_copy(&reader->order, raw.bytes, raw.size);
	return check_memory(reader);
}

/* A record written by the recorder, not the kernel, with no payload after it. */
static enum read_result process_user_record(struct data_reader *reader, struct raw_record raw)
{
	struct evlist *evlist = &reader->recording.evlist;
	struct cursor body = record_body(reader, raw);
	bool is_valid = true;

	switch (raw.type) {
	case PERF_RECORD_FINISHED_ROUND:
		return READ_ROUND_END;
	case PERF_RECORD_HEADER_ATTR:
		is_valid = add_event(reader, body);
		break;
	case PERF_RECORD_EVENT_UPDATE:
		is_valid = update_event(evlist, body);
		break;
	case PERF_RECORD_HEADER_FEATURE:
		is_valid = add_feature(reader, body);
		break;
	case PERF_RECORD_HEADER_BUILD_ID:
		is_valid = feature_read(&reader->recording, HEADER_BUILD_ID,
					cursor_over(raw.bytes, raw.size, evlist->swap));
		break;
	default:
		if ((raw.type < PERF_RECORD_HEADER_ATTR || raw.type > RECORD_PERF_LAST) &&
		    !is_simpleperf_type(raw.type) && !reader->unknown_records++)
			reader->first_unknown_type = raw.type;
		return READ_MORE;
	}
	reader->damaged_records += !is_valid;
	reader->description_bytes += raw.size;
	return reader->status.exceeded ? READ_OVER_LIMIT : check_memory(reader);
}

static enum read_result skip_payload(struct data_reader *reader, uint64_t size)
{
	return input_skip(&reader->input, size) ? READ_MORE : READ_TRUNCATED;
}

static enum read_result process_tracing_data(struct data_reader *reader, uint32_t size)
{
	struct input *input = &reader->input;

	reader->recording.tracing_data.len = 0;
	while (size) {
		if (!input_peek(input, 1))
			return READ_TRUNCATED;

		size_t part = MIN(size, input->left);

		strbuf_add(&reader->recording.tracing_data, input->at, part);
		input_advance(input, part);
		size -= part;
	}
	return READ_MORE;
}

static enum read_result process_compressed(struct data_reader *reader, struct cursor block)
{
	if (block.failed)
		return READ_DAMAGED;
	decompressor_feed(&reader->decompressor, block.at, block.left);
	return READ_MORE;
}

static enum read_result process_file_record(struct data_reader *reader, struct raw_record raw)
{
	struct cursor body = record_body(reader, raw);
	uint64_t size;

	switch (raw.type) {
	case PERF_RECORD_HEADER_TRACING_DATA:
		/* simpleperf once used this number in files, with the payload inside. */
		return reader->status.is_pipe ? process_tracing_data(reader, cursor_u32(&body)) :
						READ_MORE;
	case PERF_RECORD_AUXTRACE:
		size = cursor_u64(&body);
		reader->trace_bytes += size;
		return skip_payload(reader, size);
	case PERF_RECORD_COMPRESSED:
		return process_compressed(reader, body);
	case PERF_RECORD_COMPRESSED2:
		size = cursor_u64(&body);
		return process_compressed(reader, cursor_split(&body, size));
	default:
		return process_user_record(reader, raw);
	}
}

static inline enum read_result read_from_input(struct data_reader *reader)
{
	struct input *input = &reader->input;

	reader->record_offset = input->offset;
	if (!input_peek(input, RECORD_HEADER_SIZE))
		return input->left || reader->decompressor.left ? READ_TRUNCATED : READ_INPUT_END;

	struct raw_record raw = read_header(reader, input->at);

	if (raw.size < RECORD_HEADER_SIZE)
		return READ_DAMAGED;
	if (is_simpleperf_type(raw.type))
		return skip_payload(reader, raw.size);
	if (!input_peek(input, raw.size))
		return READ_TRUNCATED;
	raw.bytes = input->at;
	count_bytes(reader, raw.size);
	input_advance(input, raw.size);
	if (!is_kernel_type(raw.type))
		return process_file_record(reader, raw);
	if (!input->map)
		return queue_copy(reader, raw);
	ordered_events_add_borrowed(&reader->order, raw.bytes, raw.size);

	size_t more = ordered_events_add_following(&reader->order,
						   MIN(input->left, EVICT_EVERY_BYTES));

	input_advance(input, more);
	count_bytes(reader, more);
	return READ_MORE;
}

/* Takes the next record out of the current compressed block, or else out of the input. */
static inline enum read_result read_record(struct data_reader *reader)
{
	struct decompressor *decompressor = &reader->decompressor;

	if (decompressor->stream && decompressor_peek(decompressor, RECORD_HEADER_SIZE)) {
		struct raw_record raw = read_header(reader, decompressor->at);

		if (raw.size < RECORD_HEADER_SIZE || raw.size > UINT16_MAX)
			return READ_DAMAGED;
		if (decompressor_peek(decompressor, raw.size)) {
			raw.bytes = decompressor->at;
			decompressor_advance(decompressor, raw.size);
			return is_kernel_type(raw.type) ? queue_copy(reader, raw) :
							  process_user_record(reader, raw);
		}
	}
	if (!decompressor->failed)
		return read_from_input(reader);
	if (!decompressor->expands_too_far)
		return READ_DAMAGED;
	reader->status.exceeded = LIMIT_EXPANSION;
	return READ_OVER_LIMIT;
}

static void read_round(struct data_reader *reader)
{
	enum read_result last;

	while ((last = read_record(reader)) == READ_MORE)
		;
	reader->last_result = last;
	name_events(reader);
	if (last == READ_ROUND_END)
		ordered_events_end_round(&reader->order);
	else if (last != READ_OVER_LIMIT)
		ordered_events_finish(&reader->order);
}

static bool is_within_limits(const struct data_reader *reader, struct error *err)
{
	return !reader->status.exceeded ||
	       limit_refuse(reader->status.exceeded, reader->input.name, err);
}

static enum record_source_result end(struct data_reader *reader, struct error *err)
{
	if (reader->input.failure) {
		error_set(err, reader->input.failure, "cannot read %s", reader->input.name);
		return SOURCE_FAILED;
	}
	if (!reader->ended)
		data_reader_add_notes(reader);
	reader->ended = true;
	return SOURCE_END;
}

static enum record_source_result reader_next(struct record_source *source, struct record *record,
					     struct error *err)
{
	struct data_reader *reader = CONTAINER_OF(source, struct data_reader, source);
	const struct evlist *evlist = &reader->recording.evlist;
	struct leader_samples *leader_samples = &reader->leader_samples;

	while (!leader_samples->counters.left ||
	       !leader_samples_next(leader_samples, evlist, record)) {
		enum record_source_result result = record_source_next(&reader->order.source, record,
								      err);

		if (result == SOURCE_END)
			return end(reader, err);
		if (result == SOURCE_EMPTY) {
			read_round(reader);
			if (!is_within_limits(reader, err))
				return SOURCE_FAILED;
			continue;
		}
		count_bytes(reader, record->size);
		if (record->type != PERF_RECORD_SAMPLE || !record->sample.counters.left ||
		    !leader_samples_begin(leader_samples, evlist, record))
			break;
	}
	return SOURCE_RECORD;
}

struct data_reader *data_reader_open(const char *path, struct error *err)
{
	OWNED(data_reader) *reader = xcalloc(1, sizeof(*reader));

	reader->source.next = reader_next;
	reader->most_held_bytes = limit_memory_bytes();
	ordered_events_init(&reader->order, &reader->recording.evlist);
	deferred_callchains_init(&reader->deferred, &reader->source, &reader->recording.evlist);
	if (!input_open(&reader->input, path, err) ||
	    !header_read(&reader->input, &reader->recording, &reader->status, err))
		return NULL;
	/* A pipe describes itself in its first records. */
	while (!reader->recording.evlist.events.len && !reader->order.finished &&
	       !reader->status.exceeded)
		read_round(reader);
	if (!is_within_limits(reader, err))
		return NULL;
	if (reader->order.finished && !reader->recording.evlist.events.len) {
		error_set(err, reader->input.failure,
			  "%s is truncated or damaged at offset %" PRIu64
			  ", before its first event",
			  reader->input.name, reader->record_offset);
		error_hint(err, "check what the recorder printed, and record again");
		return NULL;
	}
	data_reader_add_header_notes(reader);
	return take(&reader);
}

void data_reader_free(struct data_reader *reader)
{
	if (!reader)
		return;
	strbuf_release(&reader->event_names);
	strbuf_release(&reader->blocks.chunks);
	leader_samples_release(&reader->leader_samples);
	deferred_callchains_release(&reader->deferred);
	ordered_events_release(&reader->order);
	decompressor_release(&reader->decompressor);
	input_release(&reader->input);
	notes_release(&reader->notes);
	recording_release(&reader->recording);
	free(reader);
}

const struct recording *data_reader_recording(const struct data_reader *reader)
{
	return &reader->recording;
}

struct record_source *data_reader_source(struct data_reader *reader)
{
	/* A pipe may yet describe more events. */
	bool has_chains = data_reader_is_pipe(reader);

	vector_for_each(const struct evsel, event, &reader->recording.evlist.events)
		has_chains |= event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	return has_chains ? &reader->deferred.source : &reader->source;
}

const struct notes *data_reader_notes(const struct data_reader *reader)
{
	return &reader->notes;
}

bool data_reader_is_pipe(const struct data_reader *reader)
{
	return reader->status.is_pipe;
}

uint64_t data_reader_offset(const struct data_reader *reader)
{
	return reader->input.offset;
}
