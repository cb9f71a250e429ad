#include "data/reader.h"

#include <inttypes.h>

#include "data/feature.h"
#include "data/reader_private.h"

/* Mapped pages are given back after this many bytes of work; all of them, if more are pending. */
#define EVICT_EVERY_BYTES ((size_t)4 << 20)
#define MAX_PENDING_BYTES ((size_t)16 << 20)

#define EVENT_UPDATE_NAME 2

/* One record, not yet decoded. */
struct frame {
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

static inline void account(struct data_reader *reader, size_t size)
{
	reader->bytes_since_eviction += size;
	/* An eviction looks at every run, so it must be rare beside their number too. */
	if (reader->bytes_since_eviction >= EVICT_EVERY_BYTES + reader->order.heap.len)
		evict(reader);
}

static bool is_simpleperf_type(uint32_t type)
{
	return type >= RECORD_SIMPLEPERF_FIRST && type <= RECORD_SIMPLEPERF_LAST;
}

static inline struct frame read_frame(const struct data_reader *reader, const uint8_t *bytes)
{
	struct perf_event_header header = evlist_header(&reader->recording.evlist, bytes);
	uint32_t size_high = is_simpleperf_type(header.type) ? header.misc : 0;

	return (struct frame){ header.type, size_high << 16 | header.size };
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
		header_add_event(&reader->recording.evlist, &reader->outline, attr, body);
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

	if (number == FEATURE_VERSION)
		pipe_read_piece(&reader->blocks, body, &reader->recording, &reader->outline);
	if (number == FEATURE_EVENT_DESC) {
		reader->event_names.len = 0;
		strbuf_add(&reader->event_names, body.at, body.left);
	} else {
		header_add_feature(&reader->recording, &reader->outline, number, body);
	}
	return !body.failed;
}

static void name_events(struct data_reader *reader)
{
	struct strbuf *names = &reader->event_names;
	const struct evlist *evlist = &reader->recording.evlist;

	if (!names->len || !evlist->events.len)
		return;
	header_add_feature(&reader->recording, &reader->outline, FEATURE_EVENT_DESC,
			   cursor_over(names->at, names->len, evlist->swap));
	names->len = 0;
}

static struct cursor frame_body(const struct data_reader *reader, struct frame frame)
{
	return cursor_over(frame.bytes + RECORD_HEADER_SIZE, frame.size - RECORD_HEADER_SIZE,
			   reader->recording.evlist.swap);
}

/* After a record, or what it said, was copied: a small input may decompress to any amount. */
static inline enum step check_memory(struct data_reader *reader)
{
	if (ordered_events_held_bytes(&reader->order) + reader->description_bytes <=
	    reader->most_held_bytes)
		return STEP_ON;
	reader->outline.exceeded = LIMIT_MEMORY;
	return STEP_REFUSED;
}

static inline enum step take_copy(struct data_reader *reader, struct frame frame)
{
	ordered_events_add_copy(&reader->order, frame.bytes, frame.size);
	return check_memory(reader);
}

/* A record that is not the kernel's, and that has no bytes outside itself. */
static enum step take_description(struct data_reader *reader, struct frame frame)
{
	struct evlist *evlist = &reader->recording.evlist;
	struct cursor body = frame_body(reader, frame);
	bool sound = true;

	switch (frame.type) {
	case RECORD_FINISHED_ROUND:
		return STEP_ROUND;
	case RECORD_ATTR:
		sound = add_event(reader, body);
		break;
	case RECORD_EVENT_UPDATE:
		sound = update_event(evlist, body);
		break;
	case RECORD_FEATURE:
		sound = add_feature(reader, body);
		break;
	case RECORD_BUILD_ID:
		sound = feature_read(&reader->recording, FEATURE_BUILD_ID,
				     cursor_over(frame.bytes, frame.size, evlist->swap));
		break;
	default:
		if ((frame.type < RECORD_ATTR || frame.type > RECORD_PERF_LAST) &&
		    !is_simpleperf_type(frame.type) && !reader->unknown_records++)
			reader->first_unknown_type = frame.type;
		return STEP_ON;
	}
	reader->damaged_records += !sound;
	reader->description_bytes += frame.size;
	return reader->outline.exceeded ? STEP_REFUSED : check_memory(reader);
}

static enum step skip_payload(struct data_reader *reader, uint64_t size)
{
	return input_skip(&reader->input, size) ? STEP_ON : STEP_CUT;
}

static enum step take_tracing_data(struct data_reader *reader, uint32_t size)
{
	struct input *input = &reader->input;

	reader->recording.tracing_data.len = 0;
	while (size) {
		if (!input_peek(input, 1))
			return STEP_CUT;

		size_t part = MIN(size, input->left);

		strbuf_add(&reader->recording.tracing_data, input->at, part);
		input_advance(input, part);
		size -= part;
	}
	return STEP_ON;
}

static enum step take_compressed(struct data_reader *reader, struct cursor block)
{
	if (block.failed)
		return STEP_DAMAGED;
	decompressor_feed(&reader->unzip, block.at, block.left);
	return STEP_ON;
}

static enum step take_outer(struct data_reader *reader, struct frame frame)
{
	struct cursor body = frame_body(reader, frame);
	uint64_t size;

	switch (frame.type) {
	case RECORD_TRACING_DATA:
		/* simpleperf once used this number in files, with the payload inside. */
		return reader->outline.is_pipe ? take_tracing_data(reader, cursor_u32(&body)) :
						 STEP_ON;
	case RECORD_AUXTRACE:
		size = cursor_u64(&body);
		reader->trace_bytes += size;
		return skip_payload(reader, size);
	case RECORD_COMPRESSED:
		return take_compressed(reader, body);
	case RECORD_COMPRESSED2:
		size = cursor_u64(&body);
		return take_compressed(reader, cursor_split(&body, size));
	default:
		return take_description(reader, frame);
	}
}

static inline enum step step_outer(struct data_reader *reader)
{
	struct input *input = &reader->input;

	reader->record_offset = input->offset;
	if (!input_peek(input, RECORD_HEADER_SIZE))
		return input->left || reader->unzip.left ? STEP_CUT : STEP_END;

	struct frame frame = read_frame(reader, input->at);

	if (frame.size < RECORD_HEADER_SIZE)
		return STEP_DAMAGED;
	if (is_simpleperf_type(frame.type))
		return skip_payload(reader, frame.size);
	if (!input_peek(input, frame.size))
		return STEP_CUT;
	frame.bytes = input->at;
	account(reader, frame.size);
	input_advance(input, frame.size);
	if (!is_kernel_type(frame.type))
		return take_outer(reader, frame);
	if (!input->map)
		return take_copy(reader, frame);
	ordered_events_add_borrowed(&reader->order, frame.bytes, frame.size);

	size_t more = ordered_events_add_following(&reader->order,
						   MIN(input->left, EVICT_EVERY_BYTES));

	input_advance(input, more);
	account(reader, more);
	return STEP_ON;
}

/* Takes the next record out of the current compressed block, or else out of the input. */
static inline enum step step(struct data_reader *reader)
{
	struct decompressor *unzip = &reader->unzip;

	if (unzip->stream && decompressor_peek(unzip, RECORD_HEADER_SIZE)) {
		struct frame frame = read_frame(reader, unzip->at);

		if (frame.size < RECORD_HEADER_SIZE || frame.size > UINT16_MAX)
			return STEP_DAMAGED;
		if (decompressor_peek(unzip, frame.size)) {
			frame.bytes = unzip->at;
			decompressor_advance(unzip, frame.size);
			return is_kernel_type(frame.type) ? take_copy(reader, frame) :
							    take_description(reader, frame);
		}
	}
	if (!unzip->failed)
		return step_outer(reader);
	if (!unzip->expands_too_far)
		return STEP_DAMAGED;
	reader->outline.exceeded = LIMIT_EXPANSION;
	return STEP_REFUSED;
}

static void read_round(struct data_reader *reader)
{
	enum step last;

	while ((last = step(reader)) == STEP_ON)
		;
	reader->last_step = last;
	name_events(reader);
	if (last == STEP_ROUND)
		ordered_events_end_round(&reader->order);
	else if (last != STEP_REFUSED)
		ordered_events_finish(&reader->order);
}

static bool is_within_limits(const struct data_reader *reader, struct error *err)
{
	return !reader->outline.exceeded ||
	       limit_refuse(reader->outline.exceeded, reader->input.name, err);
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
	struct leader_samples *members = &reader->members;

	while (!members->counters.left || !leader_samples_next(members, evlist, record)) {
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
		account(reader, record->size);
		if (record->type != PERF_RECORD_SAMPLE || !record->sample.counters.left ||
		    !leader_samples_begin(members, evlist, record))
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
	    !header_read(&reader->input, &reader->recording, &reader->outline, err))
		return NULL;
	/* A pipe describes itself in its first records. */
	while (!reader->recording.evlist.events.len && !reader->order.finished &&
	       !reader->outline.exceeded)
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
	strbuf_release(&reader->blocks.pieces);
	leader_samples_release(&reader->members);
	deferred_callchains_release(&reader->deferred);
	ordered_events_release(&reader->order);
	decompressor_release(&reader->unzip);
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
	return reader->outline.is_pipe;
}

uint64_t data_reader_offset(const struct data_reader *reader)
{
	return reader->input.offset;
}
