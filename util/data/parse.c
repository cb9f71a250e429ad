/* Parses the bytes of a record into a struct record. encode.c does the reverse. */
#include <sys/sysmacros.h>

#include "data/evlist.h"
#include "data/sample_layout.h"

/* Reads the fixed fields that start a sample with no checks: their total size is checked first. */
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

/* The fields from TID to CPU. The trailer of other records has the same ones, but for ADDR. */
static inline void parse_sample_id(struct fields *f, uint64_t type, struct record *record)
{
	if (type & PERF_SAMPLE_TID) {
		record->pid = next_u32(f);
		record->tid = next_u32(f);
	}
	if (type & PERF_SAMPLE_TIME)
		record->time_ns = next_u64(f);
	record->sample.addr = type & PERF_SAMPLE_ADDR ? next_u64(f) : 0;
	if (type & PERF_SAMPLE_ID)
		record->sample.id = next_u64(f);
	record->sample.stream_id = type & PERF_SAMPLE_STREAM_ID ? next_u64(f) : 0;
	if (type & PERF_SAMPLE_CPU) {
		record->cpu = next_u32(f);
		next_u32(f);
	}
}

static inline struct cursor split_array(struct cursor *c, uint64_t count, size_t element_size)
{
	return cursor_split(c, count > c->left ? UINT64_MAX : count * element_size);
}

static inline struct cursor parse_counters(struct cursor *c, uint64_t format)
{
	struct cursor counters = *c;
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(c) : 1;

	cursor_bytes(c, words_size(format & READ_TIME_FIELDS));
	split_array(c, count, counter_size(format));
	counters.left -= c->left;
	return counters;
}

static inline void parse_branch_stack(struct cursor *c, uint64_t type, struct branch_stack *stack)
{
	uint64_t count = cursor_u64(c);

	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		stack->hw_index = cursor_u64(c);
	stack->entries = split_array(c, count, sizeof(struct perf_branch_entry));
	if (type & BRANCH_HAS_COUNTERS)
		stack->counters = split_array(c, count, WORD);
}

/* A kernel thread has no user registers, and then the ABI word stands alone. */
static inline struct cursor parse_registers(struct cursor *c, uint64_t mask, uint64_t *abi)
{
	*abi = cursor_u64(c);
	return cursor_split(c, *abi ? words_size(mask) : 0);
}

static inline struct cursor parse_stack(struct cursor *c)
{
	struct cursor stack = cursor_split(c, cursor_u64(c));
	uint64_t filled = stack.left ? cursor_u64(c) : 0;

	stack.left = MIN(stack.left, filled);
	return stack;
}

/* The fields after the period, in the order in which the kernel writes them. */
static __attribute__((noinline)) bool parse_payloads(struct fields f, size_t size,
						     const struct perf_event_attr *attr,
						     struct sample *sample)
{
	struct cursor c = cursor_over(f.at, size, f.swap);
	uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_READ)
		sample->counters = parse_counters(&c, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->callchain = split_array(&c, cursor_u64(&c), WORD);
	if (type & PERF_SAMPLE_RAW)
		sample->raw = cursor_split(&c, cursor_u32(&c));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		parse_branch_stack(&c, attr->branch_sample_type, &sample->branch_stack);
	if (type & PERF_SAMPLE_REGS_USER)
		sample->user_registers = parse_registers(&c, attr->sample_regs_user,
							 &sample->user_registers_abi);
	if (type & PERF_SAMPLE_STACK_USER)
		sample->user_stack = parse_stack(&c);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		sample->weight = cursor_u64(&c);
	if (type & PERF_SAMPLE_DATA_SRC)
		sample->data_src = cursor_u64(&c);
	if (type & PERF_SAMPLE_TRANSACTION)
		sample->transaction = cursor_u64(&c);
	if (type & PERF_SAMPLE_REGS_INTR)
		sample->intr_registers = parse_registers(&c, attr->sample_regs_intr,
							 &sample->intr_registers_abi);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		sample->phys_addr = cursor_u64(&c);
	if (type & PERF_SAMPLE_CGROUP)
		sample->cgroup = cursor_u64(&c);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		sample->data_page_size = cursor_u64(&c);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		sample->code_page_size = cursor_u64(&c);
	if (type & PERF_SAMPLE_AUX)
		sample->aux = cursor_split(&c, cursor_u64(&c));
	return !c.failed;
}

/* The fast path for -g, whose samples have only a call chain after the period. */
static inline bool parse_lone_callchain(struct fields f, size_t size, struct sample *sample)
{
	if (size < WORD)
		return false;

	uint64_t count = next_u64(&f);

	/* Set by member: gcc would build a whole cursor on the stack, and stall on its copy. */
	sample->callchain.at = f.at;
	sample->callchain.left = count * WORD;
	sample->callchain.swap = f.swap;
	return count < size / WORD;
}

/* Member by member: one memset() of this size compiles to a slow string instruction. */
static inline void clear_payloads(struct sample *sample)
{
	memset(&sample->counters, 0, sizeof(struct cursor));
	memset(&sample->callchain, 0, sizeof(struct cursor));
	memset(&sample->raw, 0, sizeof(struct cursor));
	memset(&sample->branch_stack, 0, sizeof(struct branch_stack));
	memset(&sample->user_registers, 0, sizeof(struct cursor));
	memset(&sample->intr_registers, 0, sizeof(struct cursor));
	memset(&sample->user_stack, 0, sizeof(struct cursor));
	memset(&sample->aux, 0, sizeof(struct cursor));
	sample->user_registers_abi = sample->intr_registers_abi = 0;
	sample->weight = sample->data_src = sample->transaction = sample->phys_addr = 0;
	sample->cgroup = sample->data_page_size = sample->code_page_size = 0;
}

static bool parse_sample(const struct evlist *evlist, struct record *record)
{
	const struct evsel *event = &evlist->events.at[record->event];
	const struct perf_event_attr *attr = &event->attr;
	struct fields f = { record->bytes + RECORD_HEADER_SIZE, evlist->swap };
	struct sample *sample = &record->sample;
	uint64_t type = attr->sample_type;

	if (record->size < event->fixed_size)
		return false;
	sample->id = type & PERF_SAMPLE_IDENTIFIER ? next_u64(&f) : 0;
	sample->ip = type & PERF_SAMPLE_IP ? next_u64(&f) : 0;
	parse_sample_id(&f, type, record);
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = next_u64(&f);
	else /* A frequency says nothing of a sample's period, so all count the same. */
		sample->period = attr->freq || !attr->sample_period ? 1 : attr->sample_period;
	clear_payloads(sample);

	uint64_t payloads = type & ~(uint64_t)FIXED_FIELDS;
	size_t size = record->size - event->fixed_size;

	if (payloads == PERF_SAMPLE_CALLCHAIN)
		return parse_lone_callchain(f, size, sample);
	return !payloads || parse_payloads(f, size, attr, sample);
}

/* Takes the trailer off the end of the body. */
static void parse_trailer(struct cursor *body, uint64_t type, struct record *record)
{
	struct cursor c = *body;

	*body = cursor_split(&c, c.left - words_size(type & TRAILER_FIELDS));
	if (!c.failed)
		parse_sample_id(&(struct fields){ c.at, c.swap }, type & TRAILER_FIELDS, record);
}

static void parse_task(struct cursor *c, struct record *record)
{
	record->pid = cursor_u32(c);
	record->tid = cursor_u32(c);
}

static void parse_dso_id(struct cursor *c, uint16_t misc, struct dso_id *identity)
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

static void parse_mapping(struct cursor *c, struct record *record)
{
	struct mapping *mapping = &record->mapping;

	*mapping = (struct mapping){ .executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA) };
	parse_task(c, record);
	mapping->start = cursor_u64(c);
	mapping->size = cursor_u64(c);
	mapping->file_offset = cursor_u64(c);
	if (record->type == PERF_RECORD_MMAP2) {
		parse_dso_id(c, record->misc, &mapping->identity);
		cursor_u64(c); /* prot and flags, which synthesized records may leave at 0 */
	}
	mapping->path = cursor_string(c);
}

static void parse_fork_or_exit(struct cursor *c, struct record *record)
{
	record->pid = cursor_u32(c);
	record->parent.pid = cursor_u32(c);
	record->tid = cursor_u32(c);
	record->parent.tid = cursor_u32(c);

	uint64_t time_ns = cursor_u64(c);

	if (!record->time_ns)
		record->time_ns = time_ns;
}

static void parse_event_id(const struct evlist *evlist, struct cursor *c, struct record *record)
{
	uint32_t event = hashmap_get(&evlist->event_by_id, cursor_u64(c));

	if (event != HASHMAP_ABSENT)
		record->event = event;
}

static void parse_read(struct cursor *c, const struct perf_event_attr *attr, struct record *record)
{
	static const uint64_t chain[] = { PERF_CONTEXT_USER, UNSAMPLED_IP };

	parse_task(c, record);
	record->count = cursor_u64(c);
	if (!(record->misc & READ_IS_UNSAMPLED))
		return;
	record->type = PERF_RECORD_SAMPLE;
	record->misc = PERF_RECORD_MISC_USER;
	record->sample = (struct sample){ .ip = UNSAMPLED_IP, .period = record->count };
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		record->sample.callchain = cursor_over(chain, sizeof(chain), false);
}

/* Every type but SAMPLE. Not inlined, so that the path of samples saves fewer registers. */
static __attribute__((noinline)) bool parse_other(const struct evlist *evlist,
						  struct record *record)
{
	const struct perf_event_attr *attr = &evlist->events.at[record->event].attr;
	struct cursor c = cursor_over(record->bytes + RECORD_HEADER_SIZE,
				      record->size - RECORD_HEADER_SIZE, evlist->swap);

	if (attr->sample_id_all)
		parse_trailer(&c, attr->sample_type, record);
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		parse_mapping(&c, record);
		break;
	case PERF_RECORD_COMM:
		parse_task(&c, record);
		record->comm = cursor_string(&c);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		parse_fork_or_exit(&c, record);
		break;
	case PERF_RECORD_LOST:
		parse_event_id(evlist, &c, record);
		record->lost = cursor_u64(&c);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->lost = cursor_u64(&c);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		record->time_ns = cursor_u64(&c);
		parse_event_id(evlist, &c, record);
		break;
	case PERF_RECORD_READ:
		parse_read(&c, attr, record);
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
	record->event = evlist->events.len == 1 ? 0 : evlist_find_event(evlist, bytes, size);
	if (header.type != PERF_RECORD_SAMPLE)
		return parse_other(evlist, record);
	return record->event != HASHMAP_ABSENT && parse_sample(evlist, record);
}
