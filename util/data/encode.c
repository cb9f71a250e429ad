/* Writes a struct record as the bytes that the kernel would write. parse.c does the reverse. */
#include <limits.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "data/evlist.h"
#include "data/packer.h"
#include "data/sample_layout.h"

/* A sample keeps its id unless it was given to another event. Other records take the first. */
static uint64_t find_id(const struct evlist *evlist, const struct record *record)
{
	const struct evsel *event = &evlist->events.at[record->event];

	if (record->type == PERF_RECORD_SAMPLE &&
	    hashmap_get(&evlist->event_by_id, record->sample.id) == record->event)
		return record->sample.id;
	return event->ids.len ? event->ids.at[0] : 0;
}

static void encode_task(struct packer p, const struct record *record)
{
	pack_u32(p, record->pid);
	pack_u32(p, record->tid);
}

static void encode_string(struct packer p, const char *text)
{
	size_t length = strnlen(text, PATH_MAX - 1);

	pack_padded(p, text, length, roundup(length + 1, WORD));
}

static void encode_words(struct packer p, struct cursor words)
{
	while (words.left >= WORD)
		pack_u64(p, cursor_u64(&words));
}

/* The fields from TID to CPU. The trailer of other records has the same ones, but for ADDR. */
static void encode_sample_id(struct packer p, uint64_t type, uint64_t id,
			     const struct record *record)
{
	if (type & PERF_SAMPLE_TID)
		encode_task(p, record);
	if (type & PERF_SAMPLE_TIME)
		pack_u64(p, record->time_ns);
	if (type & PERF_SAMPLE_ADDR)
		pack_u64(p, record->sample.addr);
	if (type & PERF_SAMPLE_ID)
		pack_u64(p, id);
	if (type & PERF_SAMPLE_STREAM_ID)
		pack_u64(p, record->type == PERF_RECORD_SAMPLE ? record->sample.stream_id : id);
	if (type & PERF_SAMPLE_CPU) {
		pack_u32(p, record->cpu);
		pack_u32(p, 0);
	}
}

static void encode_counters(struct packer p, uint64_t format, struct cursor counters)
{
	if (counters.left)
		encode_words(p, counters);
	else
		pack_zeros(p, words_size(format & READ_TIME_FIELDS) +
				      (format & PERF_FORMAT_GROUP ? WORD : counter_size(format)));
}

static void encode_raw(struct packer p, struct cursor raw)
{
	size_t size = roundup(sizeof(uint32_t) + raw.left, WORD) - sizeof(uint32_t);

	pack_u32(p, size);
	pack_padded(p, raw.at, raw.left, size);
}

static void encode_stack(struct packer p, struct cursor stack)
{
	pack_u64(p, roundup(stack.left, WORD));
	if (stack.left) {
		pack_padded(p, stack.at, stack.left, roundup(stack.left, WORD));
		pack_u64(p, stack.left);
	}
}

static void encode_branch_stack(struct packer p, uint64_t type, const struct branch_stack *stack)
{
	pack_u64(p, stack->entries.left / sizeof(struct perf_branch_entry));
	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		pack_u64(p, stack->hw_index);
	encode_words(p, stack->entries);
	if (type & BRANCH_HAS_COUNTERS)
		encode_words(p, stack->counters);
}

static void encode_registers(struct packer p, uint64_t abi, struct cursor registers)
{
	pack_u64(p, registers.left ? abi : PERF_SAMPLE_REGS_ABI_NONE);
	encode_words(p, registers);
}

static void encode_sample(struct packer p, const struct perf_event_attr *attr, uint64_t id,
			  const struct record *record)
{
	const struct sample *sample = &record->sample;
	uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_IDENTIFIER)
		pack_u64(p, id);
	if (type & PERF_SAMPLE_IP)
		pack_u64(p, sample->ip);
	encode_sample_id(p, type, id, record);
	if (type & PERF_SAMPLE_PERIOD)
		pack_u64(p, sample->period);
	if (type & PERF_SAMPLE_READ)
		encode_counters(p, attr->read_format, sample->counters);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		pack_u64(p, sample->callchain.left / WORD);
		encode_words(p, sample->callchain);
	}
	if (type & PERF_SAMPLE_RAW)
		encode_raw(p, sample->raw);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		encode_branch_stack(p, attr->branch_sample_type, &sample->branch_stack);
	if (type & PERF_SAMPLE_REGS_USER)
		encode_registers(p, sample->user_registers_abi, sample->user_registers);
	if (type & PERF_SAMPLE_STACK_USER)
		encode_stack(p, sample->user_stack);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		pack_u64(p, sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		pack_u64(p, sample->data_src);
	if (type & PERF_SAMPLE_TRANSACTION)
		pack_u64(p, sample->transaction);
	if (type & PERF_SAMPLE_REGS_INTR)
		encode_registers(p, sample->intr_registers_abi, sample->intr_registers);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		pack_u64(p, sample->phys_addr);
	if (type & PERF_SAMPLE_CGROUP)
		pack_u64(p, sample->cgroup);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		pack_u64(p, sample->data_page_size);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		pack_u64(p, sample->code_page_size);
	if (type & PERF_SAMPLE_AUX) {
		pack_u64(p, sample->aux.left);
		strbuf_add(p.out, sample->aux.at, sample->aux.left);
	}
}

static void encode_dso_id(struct packer p, const struct dso_id *identity)
{
	const struct build_id *id = &identity->build_id;

	if (id->size) {
		pack_padded(p, &id->size, sizeof(id->size), sizeof(uint32_t));
		pack_padded(p, id->bytes, id->size, sizeof(id->bytes));
	} else {
		pack_u32(p, major(identity->device));
		pack_u32(p, minor(identity->device));
		pack_u64(p, identity->inode);
		pack_u64(p, 0);
	}
}

static void encode_mapping(struct packer p, const struct record *record)
{
	const struct mapping *mapping = &record->mapping;

	encode_task(p, record);
	pack_u64(p, mapping->start);
	pack_u64(p, mapping->size);
	pack_u64(p, mapping->file_offset);
	if (record->type == PERF_RECORD_MMAP2) {
		encode_dso_id(p, &mapping->identity);
		pack_u32(p, mapping->executable ? PROT_READ | PROT_EXEC : PROT_READ);
		pack_u32(p, MAP_PRIVATE);
	}
	encode_string(p, mapping->path);
}

static void encode_other(struct packer p, const struct perf_event_attr *attr, uint64_t id,
			 const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		encode_mapping(p, record);
		break;
	case PERF_RECORD_COMM:
		encode_task(p, record);
		encode_string(p, record->comm);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		pack_u32(p, record->pid);
		pack_u32(p, record->parent.pid);
		pack_u32(p, record->tid);
		pack_u32(p, record->parent.tid);
		pack_u64(p, record->time_ns);
		break;
	case PERF_RECORD_LOST:
		pack_u64(p, id);
		pack_u64(p, record->lost);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		pack_u64(p, record->lost);
		break;
	case PERF_RECORD_READ:
		encode_task(p, record);
		pack_u64(p, record->count);
		pack_zeros(p, words_size(attr->read_format));
		break;
	default:
		break;
	}
	if (!attr->sample_id_all)
		return;
	encode_sample_id(p, attr->sample_type & TRAILER_FIELDS, id, record);
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		pack_u64(p, id);
}

/* A mapping's MMAP_DATA and MMAP_BUILD_ID bits are set from its fields. */
static uint16_t find_misc(const struct record *record)
{
	if (record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2)
		return record->misc;

	unsigned misc = record->misc &
			~(PERF_RECORD_MISC_MMAP_DATA | PERF_RECORD_MISC_MMAP_BUILD_ID);

	if (!record->mapping.executable)
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	if (record->type == PERF_RECORD_MMAP2 && record->mapping.identity.build_id.size)
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	return misc;
}

void evlist_encode_record(const struct evlist *evlist, const struct record *record,
			  struct strbuf *out)
{
	const struct perf_event_attr *attr = &evlist->events.at[record->event].attr;
	uint64_t id = find_id(evlist, record);
	struct packer p = { out, evlist->swap };
	size_t start = out->len;
	struct record stored;

	if (record_is_unsampled(record)) {
		stored = *record;
		stored.type = PERF_RECORD_READ;
		stored.misc = READ_IS_UNSAMPLED;
		stored.count = record->sample.period;
		record = &stored;
	}
	pack_u32(p, record->type);
	pack_u16(p, find_misc(record));
	pack_u16(p, 0);
	if (record->type == PERF_RECORD_SAMPLE)
		encode_sample(p, attr, id, record);
	else
		encode_other(p, attr, id, record);

	uint16_t size = evlist->swap ? bswap_16(out->len - start) : out->len - start;

	memcpy(out->at + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

/* Appends the bytes from `*from` to `to`, and goes on at `next`. */
static void copy_until(struct strbuf *out, const uint8_t **from, const uint8_t *to,
		       const uint8_t *next)
{
	strbuf_add(out, *from, (size_t)(to - *from));
	*from = next;
}

/* The call chain, the registers and the stack each follow one word: a count, an ABI or a size. */
void sample_splice_callchain(const struct record *record, struct cursor callchain,
			     struct strbuf *out)
{
	const struct cursor *old = &record->sample.callchain, *stack = &record->sample.user_stack;
	const struct cursor *registers = &record->sample.user_registers;
	const uint8_t *from = record->bytes;
	struct perf_event_header header = { record->type, record->misc };
	size_t start = out->len;

	copy_until(out, &from, old->at - WORD, old->at + old->left);
	pack_u64((struct packer){ out }, callchain.left / WORD);
	strbuf_add(out, callchain.at, callchain.left);
	if (registers->at)
		copy_until(out, &from, registers->at - WORD, registers->at + registers->left);
	if (stack->at) {
		uint64_t size;

		/* Unless a stack's size is 0, the count of its filled bytes follows it. */
		memcpy(&size, stack->at - WORD, WORD);
		copy_until(out, &from, stack->at - WORD, stack->at + size + (size ? WORD : 0));
	}
	copy_until(out, &from, record->bytes + record->size, NULL);
	header.size = out->len - start;
	memcpy(out->at + start, &header, sizeof(header));
}
