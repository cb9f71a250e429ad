#include "data/evlist.h"

#include <sys/sysmacros.h>

#include "data/sample_layout.h"

/* Field order is not bit order: each mask below holds the fields up to the one that is wanted. */
static struct field_offset find_place(const struct perf_event_attr *attr, uint64_t field,
				      uint64_t before_in_sample, uint64_t after_in_trailer)
{
	uint64_t type = attr->sample_type;
	struct field_offset place = { 0 };

	if (type & field) {
		place.in_sample = RECORD_HEADER_SIZE + words_size(type & before_in_sample);
		if (attr->sample_id_all)
			place.in_trailer = words_size(field | (type & after_in_trailer));
	}
	return place;
}

static struct field_offset find_id(const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		return find_place(attr, PERF_SAMPLE_IDENTIFIER, 0, 0);
	return find_place(attr, PERF_SAMPLE_ID,
			  PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
			  PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}

static struct field_offset find_time(const struct perf_event_attr *attr)
{
	return find_place(attr, PERF_SAMPLE_TIME,
			  PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
			  TRAILER_FIELDS & ~(uint64_t)PERF_SAMPLE_TID);
}

uint32_t evlist_add(struct evlist *evlist, const struct perf_event_attr *attr, const char *name)
{
	struct evsel *event = vector_add(&evlist->events);
	const struct evsel *first = evlist->events.at;

	event->attr = *attr;
	event->name = arena_strdup(&evlist->arena, name);
	event->id_place = find_id(attr);
	event->time_place = find_time(attr);
	event->fixed_size = RECORD_HEADER_SIZE + words_size(attr->sample_type & FIXED_FIELDS);
	if (event->time_place.in_sample != first->time_place.in_sample ||
	    event->time_place.in_trailer != first->time_place.in_trailer)
		evlist->time_place_varies = true;
	evlist->sample_time_offset = evlist->time_place_varies || !first->time_place.in_trailer ?
					     0 :
					     first->time_place.in_sample;
	return evlist->events.len - 1;
}

void evlist_add_id(struct evlist *evlist, uint32_t event, uint64_t id)
{
	vector_push(&evlist->events.at[event].ids, id);
	hashmap_put(&evlist->event_by_id, id, event);
}

void evlist_release(struct evlist *evlist)
{
	vector_for_each(struct evsel, event, &evlist->events)
		vector_release(&event->ids);
	vector_release(&evlist->events);
	hashmap_release(&evlist->event_by_id);
	arena_release(&evlist->arena);
	*evlist = (struct evlist){ 0 };
}

/* A cursor without checks, for the fields of every sample, whose size is checked just once. */
struct fields {
	const uint8_t *at;
	bool swap;
};

static inline uint32_t next_u32(struct fields *f)
{
	uint32_t value;

	memcpy(&value, f->at, sizeof(value));
	f->at += sizeof(value);
	return f->swap ? bswap_32(value) : value;
}

static inline uint64_t next_u64(struct fields *f)
{
	uint64_t value;

	memcpy(&value, f->at, sizeof(value));
	f->at += sizeof(value);
	return f->swap ? bswap_64(value) : value;
}

/* Gives 0 for a field that is absent, or that the record is too short to hold. */
static inline uint64_t peek(const struct evlist *evlist, const uint8_t *bytes, uint32_t size,
			    struct field_offset place)
{
	bool is_sample = evlist_header(evlist, bytes).type == PERF_RECORD_SAMPLE;
	uint64_t offset = is_sample ? place.in_sample : size - place.in_trailer;

	if (offset < RECORD_HEADER_SIZE || offset + sizeof(uint64_t) > size)
		return 0;
	return next_u64(&(struct fields){ bytes + offset, evlist->swap });
}

/* Records that a recorder made up carry id 0, and are laid out as the first event's. */
static uint32_t find_event(const struct evlist *evlist, const uint8_t *bytes, uint32_t size)
{
	uint64_t id = peek(evlist, bytes, size, evlist->events.at[0].id_place);
	uint32_t event = hashmap_get(&evlist->event_by_id, id);

	if (event != HASHMAP_ABSENT)
		return event;
	return id && evlist_header(evlist, bytes).type == PERF_RECORD_SAMPLE ? HASHMAP_ABSENT : 0;
}

uint64_t evlist_find_sort_time_ns(const struct evlist *evlist, const uint8_t *bytes, uint32_t size)
{
	uint32_t event = evlist->time_place_varies ? find_event(evlist, bytes, size) : 0;

	if (event >= evlist->events.len || !evlist->events.at[event].time_place.in_trailer)
		return 0;
	return peek(evlist, bytes, size, evlist->events.at[event].time_place);
}

/* From the task to the CPU. A trailer is the same, with no address. */
static inline void decode_origin(struct fields *f, uint64_t type, struct record *record)
{
	if (type & PERF_SAMPLE_TID) {
		record->pid = next_u32(f);
		record->tid = next_u32(f);
	}
	if (type & PERF_SAMPLE_TIME)
		record->time_ns = next_u64(f);
	record->sample.address = type & PERF_SAMPLE_ADDR ? next_u64(f) : 0;
	if (type & PERF_SAMPLE_ID)
		next_u64(f);
	if (type & PERF_SAMPLE_STREAM_ID)
		next_u64(f);
	if (type & PERF_SAMPLE_CPU) {
		record->cpu = next_u32(f);
		next_u32(f);
	}
}

static inline struct cursor split_array(struct cursor *c, uint64_t count, size_t element_size)
{
	return cursor_split(c, count > c->left ? UINT64_MAX : count * element_size);
}

static inline struct cursor decode_counters(struct cursor *c, uint64_t format)
{
	struct cursor counters = *c;
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(c) : 1;

	cursor_bytes(c, words_size(format & READ_TIME_FIELDS));
	split_array(c, count, counter_size(format));
	counters.left -= c->left;
	return counters;
}

static inline void skip_branches(struct cursor *c, uint64_t branch_type)
{
	uint64_t count = cursor_u64(c);

	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(c);
	split_array(c, count, sizeof(struct perf_branch_entry));
	if (branch_type & BRANCH_HAS_COUNTERS)
		split_array(c, count, sizeof(uint64_t));
}

/* A kernel thread has no user registers, and then the ABI word stands alone. */
static inline struct cursor decode_registers(struct cursor *c, uint64_t mask, uint64_t *abi)
{
	*abi = cursor_u64(c);
	return cursor_split(c, *abi ? words_size(mask) : 0);
}

static inline struct cursor decode_stack(struct cursor *c)
{
	struct cursor stack = cursor_split(c, cursor_u64(c));
	uint64_t filled = stack.left ? cursor_u64(c) : 0;

	stack.left = MIN(stack.left, filled);
	return stack;
}

/* Everything after the period. Fields that nothing uses are still checked for their size. */
static __attribute__((noinline)) bool decode_payloads(struct fields f, size_t size,
						      const struct perf_event_attr *attr,
						      struct sample *sample)
{
	struct cursor c = cursor_over(f.at, size, f.swap);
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

/* The usual payload. */
static inline bool decode_lone_callchain(struct fields f, size_t size, struct sample *sample)
{
	if (size < sizeof(uint64_t))
		return false;

	uint64_t count = next_u64(&f);

	/* By member: gcc builds a whole cursor on the stack, and its copy then waits for the
	 * stores. */
	sample->callchain.at = f.at;
	sample->callchain.left = count * sizeof(uint64_t);
	sample->callchain.swap = f.swap;
	return count < size / sizeof(uint64_t);
}

static bool decode_sample(const struct evlist *evlist, struct record *record)
{
	const struct evsel *event = &evlist->events.at[record->event];
	const struct perf_event_attr *attr = &event->attr;
	struct fields f = { record->bytes + RECORD_HEADER_SIZE, evlist->swap };
	struct sample *sample = &record->sample;
	uint64_t type = attr->sample_type;

	if (record->size < event->fixed_size)
		return false;
	if (type & PERF_SAMPLE_IDENTIFIER)
		next_u64(&f);
	sample->ip = type & PERF_SAMPLE_IP ? next_u64(&f) : 0;
	decode_origin(&f, type, record);
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = next_u64(&f);
	else /* A frequency says nothing of a sample's weight, so all weigh the same. */
		sample->period = attr->freq || !attr->sample_period ? 1 : attr->sample_period;

	/* One by one: clearing the whole structure compiles to a slow string instruction. */
	memset(&sample->counters, 0, sizeof(struct cursor));
	memset(&sample->callchain, 0, sizeof(struct cursor));
	memset(&sample->raw, 0, sizeof(struct cursor));
	memset(&sample->user_registers, 0, sizeof(struct cursor));
	memset(&sample->user_stack, 0, sizeof(struct cursor));
	sample->user_registers_abi = 0;

	uint64_t payloads = type & ~(uint64_t)FIXED_FIELDS;
	size_t size = record->size - event->fixed_size;

	if (payloads == PERF_SAMPLE_CALLCHAIN)
		return decode_lone_callchain(f, size, sample);
	return !payloads || decode_payloads(f, size, attr, sample);
}

/* Takes the trailer off the end of the body. */
static void decode_trailer(struct cursor *body, uint64_t type, struct record *record)
{
	struct cursor c = *body;

	*body = cursor_split(&c, c.left - words_size(type & TRAILER_FIELDS));
	if (!c.failed)
		decode_origin(&(struct fields){ c.at, c.swap }, type & TRAILER_FIELDS, record);
}

static void decode_task(struct cursor *c, struct record *record)
{
	record->pid = cursor_u32(c);
	record->tid = cursor_u32(c);
}

static void decode_identity(struct cursor *c, uint16_t misc, struct dso_id *identity)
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

static void decode_event_id(const struct evlist *evlist, struct cursor *c, struct record *record)
{
	uint32_t event = hashmap_get(&evlist->event_by_id, cursor_u64(c));

	if (event != HASHMAP_ABSENT)
		record->event = event;
}

static void decode_read(struct cursor *c, const struct perf_event_attr *attr, struct record *record)
{
	static const uint64_t chain[] = { PERF_CONTEXT_USER, UNSAMPLED_IP };

	decode_task(c, record);
	record->count = cursor_u64(c);
	if (!(record->misc & READ_IS_UNSAMPLED))
		return;
	record->type = PERF_RECORD_SAMPLE;
	record->misc = PERF_RECORD_MISC_USER;
	record->sample = (struct sample){ .ip = UNSAMPLED_IP, .period = record->count };
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		record->sample.callchain = cursor_over(chain, sizeof(chain), false);
}

/* Apart from the samples' path, which then needs fewer registers saved. */
static __attribute__((noinline)) bool decode_other(const struct evlist *evlist,
						   struct record *record)
{
	const struct perf_event_attr *attr = &evlist->events.at[record->event].attr;
	struct cursor c = cursor_over(record->bytes + RECORD_HEADER_SIZE,
				      record->size - RECORD_HEADER_SIZE, evlist->swap);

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
		decode_event_id(evlist, &c, record);
		record->lost = cursor_u64(&c);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->lost = cursor_u64(&c);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		record->time_ns = cursor_u64(&c);
		decode_event_id(evlist, &c, record);
		break;
	case PERF_RECORD_READ:
		decode_read(&c, attr, record);
		break;
	default:
		break;
	}
	return !c.failed;
}

bool evlist_parse_record(const struct evlist *evlist, const uint8_t *bytes, uint32_t size,
			 struct record *record)
{
	if (size < RECORD_HEADER_SIZE || !evlist->events.len)
		return false;

	struct perf_event_header header = evlist_header(evlist, bytes);

	record->type = header.type;
	record->misc = header.misc;
	record->bytes = bytes;
	record->size = size;
	record->pid = record->tid = record->cpu = NO_ID;
	record->time_ns = 0;
	record->event = evlist->events.len == 1 ? 0 : find_event(evlist, bytes, size);
	if (header.type != PERF_RECORD_SAMPLE)
		return decode_other(evlist, record);
	return record->event != HASHMAP_ABSENT && decode_sample(evlist, record);
}
