#include "stream/codec.h"

#include <sys/sysmacros.h>

#include "stream/layout.h"

/* Field order is not bit order: each mask below holds the fields up to the one that is wanted. */
static struct field_place find_place(const struct perf_event_attr *attr, uint64_t field,
				     uint64_t before_in_sample, uint64_t after_in_trailer)
{
	uint64_t type = attr->sample_type;
	struct field_place place = { 0 };

	if (type & field) {
		place.in_sample = RECORD_HEADER_SIZE + words_size(type & before_in_sample);
		if (attr->sample_id_all)
			place.in_trailer = words_size(field | (type & after_in_trailer));
	}
	return place;
}

static struct field_place find_id(const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		return find_place(attr, PERF_SAMPLE_IDENTIFIER, 0, 0);
	return find_place(attr, PERF_SAMPLE_ID,
			  PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
			  PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}

static struct field_place find_time(const struct perf_event_attr *attr)
{
	return find_place(attr, PERF_SAMPLE_TIME,
			  PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
			  TRAILER_FIELDS & ~(uint64_t)PERF_SAMPLE_TID);
}

uint32_t codec_add_event(struct codec *codec, const struct perf_event_attr *attr, const char *name)
{
	struct stream_event *event = vector_add(&codec->events);
	const struct stream_event *first = codec->events.at;

	event->attr = *attr;
	event->name = arena_strdup(&codec->arena, name);
	event->id_place = find_id(attr);
	event->time_place = find_time(attr);
	if (event->time_place.in_sample != first->time_place.in_sample ||
	    event->time_place.in_trailer != first->time_place.in_trailer)
		codec->time_place_varies = true;
	return codec->events.len - 1;
}

void codec_add_id(struct codec *codec, uint32_t event, uint64_t id)
{
	vector_push(&codec->events.at[event].ids, id);
	map_put(&codec->event_by_id, id, event);
}

void codec_release(struct codec *codec)
{
	vector_for_each(struct stream_event, event, &codec->events)
		vector_release(&event->ids);
	vector_release(&codec->events);
	map_release(&codec->event_by_id);
	arena_release(&codec->arena);
	*codec = (struct codec){ 0 };
}

/* Gives 0 for a field that is absent, or that the record is too short to hold. */
static inline uint64_t peek(struct cursor record, uint32_t type, struct field_place place)
{
	size_t offset = type == PERF_RECORD_SAMPLE ? place.in_sample :
						     record.left - place.in_trailer;

	if (offset < RECORD_HEADER_SIZE)
		return 0;
	cursor_bytes(&record, offset);
	return cursor_u64(&record);
}

/* Records that a recorder made up carry id 0, and are laid out as the first event's. */
static inline uint32_t find_event(const struct codec *codec, struct cursor record, uint32_t type)
{
	if (codec->events.len == 1)
		return 0;

	uint64_t id = peek(record, type, codec->events.at[0].id_place);
	uint32_t event = map_get(&codec->event_by_id, id);

	return event == MAP_ABSENT && (!id || type != PERF_RECORD_SAMPLE) ? 0 : event;
}

uint64_t codec_sort_time_ns(const struct codec *codec, const uint8_t *bytes, uint32_t size)
{
	struct cursor record = cursor_over(bytes, size, codec->swap), header = record;
	uint32_t type = cursor_u32(&header);
	uint32_t event = codec->time_place_varies ? find_event(codec, record, type) : 0;

	if (event >= codec->events.len || !codec->events.at[event].time_place.in_trailer)
		return 0;
	return peek(record, type, codec->events.at[event].time_place);
}

static inline void decode_task(struct cursor *c, struct record *record)
{
	record->pid = cursor_u32(c);
	record->tid = cursor_u32(c);
}

/* The run of fields that samples and trailers have in common after the time and the address. */
static inline void decode_origin(struct cursor *c, uint64_t type, struct record *record)
{
	if (type & PERF_SAMPLE_ID)
		cursor_u64(c);
	if (type & PERF_SAMPLE_STREAM_ID)
		cursor_u64(c);
	if (type & PERF_SAMPLE_CPU) {
		record->cpu = cursor_u32(c);
		cursor_u32(c);
	}
}

static struct cursor split_array(struct cursor *c, uint64_t count, size_t element_size)
{
	return cursor_split(c, count > c->left ? UINT64_MAX : count * element_size);
}

static struct cursor decode_counters(struct cursor *c, uint64_t format)
{
	struct cursor counters = *c;
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(c) : 1;

	cursor_bytes(c, words_size(format & READ_TIME_FIELDS));
	split_array(c, count, counter_size(format));
	counters.left -= c->left;
	return counters;
}

static void skip_branches(struct cursor *c, uint64_t branch_type)
{
	uint64_t count = cursor_u64(c);

	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(c);
	split_array(c, count, sizeof(struct perf_branch_entry));
	if (branch_type & BRANCH_HAS_COUNTERS)
		split_array(c, count, sizeof(uint64_t));
}

/* A kernel thread has no user registers, and then the ABI word stands alone. */
static struct cursor decode_registers(struct cursor *c, uint64_t mask, uint64_t *abi)
{
	*abi = cursor_u64(c);
	return cursor_split(c, *abi ? words_size(mask) : 0);
}

static struct cursor decode_stack(struct cursor *c)
{
	struct cursor stack = cursor_split(c, cursor_u64(c));
	uint64_t filled = stack.left ? cursor_u64(c) : 0;

	stack.left = MIN(stack.left, filled);
	return stack;
}

/* Everything after the period. Fields that nothing uses are still checked for their size. */
static bool decode_payloads(struct cursor c, const struct perf_event_attr *attr,
			    struct sample *sample)
{
	uint64_t type = attr->sample_type, abi;

	if (type & PERF_SAMPLE_READ)
		sample->counters = decode_counters(&c, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->callchain = split_array(&c, cursor_u64(&c), sizeof(uint64_t));
	if (type & PERF_SAMPLE_RAW)
		sample->raw = cursor_split(&c, cursor_u32(&c));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&c, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		sample->user_registers = decode_registers(&c, attr->sample_regs_user,
							  &sample->user_registers_abi);
	if (type & PERF_SAMPLE_STACK_USER)
		sample->user_stack = decode_stack(&c);
	cursor_bytes(&c, words_size(type & COST_FIELDS));
	if (type & PERF_SAMPLE_REGS_INTR)
		decode_registers(&c, attr->sample_regs_intr, &abi);
	cursor_bytes(&c, words_size(type & PAGE_FIELDS));
	if (type & PERF_SAMPLE_AUX)
		cursor_bytes(&c, cursor_u64(&c));
	return !c.failed;
}

static inline bool decode_sample(struct cursor c, const struct perf_event_attr *attr,
				 struct record *record)
{
	const uint64_t plain = TRAILER_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR |
			       PERF_SAMPLE_PERIOD;
	const struct cursor empty = { 0 };
	struct sample *sample = &record->sample;
	uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_IDENTIFIER)
		cursor_u64(&c);
	sample->ip = type & PERF_SAMPLE_IP ? cursor_u64(&c) : 0;
	if (type & PERF_SAMPLE_TID)
		decode_task(&c, record);
	if (type & PERF_SAMPLE_TIME)
		record->time_ns = cursor_u64(&c);
	sample->address = type & PERF_SAMPLE_ADDR ? cursor_u64(&c) : 0;
	decode_origin(&c, type, record);
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = cursor_u64(&c);
	else /* A frequency says nothing of a sample's weight, so all weigh the same. */
		sample->period = attr->freq || !attr->sample_period ? 1 : attr->sample_period;

	/* One by one, because clearing the whole structure compiles to a slow string instruction.
	 */
	sample->counters = sample->callchain = sample->raw = empty;
	sample->user_registers = sample->user_stack = empty;
	sample->user_registers_abi = 0;
	return type & ~plain ? decode_payloads(c, attr, sample) : !c.failed;
}

/* Takes the trailer off the end of the body. */
static void decode_trailer(struct cursor *body, uint64_t type, struct record *record)
{
	struct cursor c = *body;

	*body = cursor_split(&c, c.left - words_size(type & TRAILER_FIELDS));
	if (type & PERF_SAMPLE_TID)
		decode_task(&c, record);
	if (type & PERF_SAMPLE_TIME)
		record->time_ns = cursor_u64(&c);
	decode_origin(&c, type, record);
}

static void decode_identity(struct cursor *c, uint16_t misc, struct file_identity *identity)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		struct build_id *id = &identity->build_id;
		uint8_t size = cursor_u8(c);

		cursor_bytes(c, 3);
		cursor_copy(c, id->bytes, sizeof(id->bytes));
		id->size = MIN(size, sizeof(id->bytes));
		memset(id->bytes + id->size, 0, sizeof(id->bytes) - id->size);
	} else {
		uint32_t device_major = cursor_u32(c);
		uint32_t device_minor = cursor_u32(c);

		identity->device = makedev(device_major, device_minor);
		identity->inode = cursor_u64(c);
		cursor_u64(c); /* the inode's generation */
	}
}

static void decode_mapping(struct cursor *c, struct record *record)
{
	struct mapping *mapping = &record->mapping;

	*mapping = (struct mapping){ .executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA) };
	decode_task(c, record);
	mapping->start = cursor_u64(c);
	mapping->size = cursor_u64(c);
	mapping->file_offset = cursor_u64(c);
	if (record->type == PERF_RECORD_MMAP2) {
		decode_identity(c, record->misc, &mapping->identity);
		cursor_u64(c); /* prot and flags, which made-up records may leave at 0 */
	}
	mapping->path = cursor_string(c);
}

static void decode_fork_or_exit(struct cursor *c, struct record *record)
{
	record->pid = cursor_u32(c);
	record->parent.pid = cursor_u32(c);
	record->tid = cursor_u32(c);
	record->parent.tid = cursor_u32(c);

	uint64_t time_ns = cursor_u64(c);

	if (!record->time_ns)
		record->time_ns = time_ns;
}

static void decode_event_id(const struct codec *codec, struct cursor *c, struct record *record)
{
	uint32_t event = map_get(&codec->event_by_id, cursor_u64(c));

	if (event != MAP_ABSENT)
		record->event = event;
}

static bool decode_other(const struct codec *codec, struct cursor c, struct record *record)
{
	const struct perf_event_attr *attr = &codec->events.at[record->event].attr;

	if (attr->sample_id_all)
		decode_trailer(&c, attr->sample_type, record);
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		decode_mapping(&c, record);
		break;
	case PERF_RECORD_COMM:
		decode_task(&c, record);
		record->comm = cursor_string(&c);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		decode_fork_or_exit(&c, record);
		break;
	case PERF_RECORD_LOST:
		decode_event_id(codec, &c, record);
		record->lost = cursor_u64(&c);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->lost = cursor_u64(&c);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		record->time_ns = cursor_u64(&c);
		decode_event_id(codec, &c, record);
		break;
	case PERF_RECORD_READ:
		decode_task(&c, record);
		break;
	default:
		break;
	}
	return !c.failed;
}

bool codec_decode(const struct codec *codec, const uint8_t *bytes, uint32_t size,
		  struct record *record)
{
	struct cursor whole = cursor_over(bytes, size, codec->swap), c = whole;

	record->type = cursor_u32(&c);
	record->misc = cursor_u16(&c);
	cursor_u16(&c);
	record->bytes = bytes;
	record->size = size;
	record->pid = record->tid = record->cpu = NO_ID;
	record->time_ns = 0;
	if (c.failed || !codec->events.len)
		return false;
	record->event = find_event(codec, whole, record->type);
	if (record->type != PERF_RECORD_SAMPLE)
		return decode_other(codec, c, record);
	return record->event != MAP_ABSENT &&
	       decode_sample(c, &codec->events.at[record->event].attr, record);
}
