#include <limits.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "data/packer.h"
#include "data/sample_layout.h"

#define WORD sizeof(uint64_t)

static uint64_t first_id(const struct evsel *event)
{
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

/* From the task to the CPU. A trailer is the same, with no address. */
static void encode_origin(struct packer p, const struct evsel *event, uint64_t type,
			  const struct record *record)
{
	if (type & PERF_SAMPLE_TID)
		encode_task(p, record);
	if (type & PERF_SAMPLE_TIME)
		pack_u64(p, record->time_ns);
	if (type & PERF_SAMPLE_ADDR)
		pack_u64(p, record->sample.address);
	if (type & PERF_SAMPLE_ID)
		pack_u64(p, first_id(event));
	if (type & PERF_SAMPLE_STREAM_ID)
		pack_u64(p, first_id(event));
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

/* A field that `struct sample` does not hold is written as zero or empty. */
static void encode_sample(struct packer p, const struct evsel *event, const struct record *record)
{
	const struct sample *sample = &record->sample;
	uint64_t type = event->attr.sample_type;

	if (type & PERF_SAMPLE_IDENTIFIER)
		pack_u64(p, first_id(event));
	if (type & PERF_SAMPLE_IP)
		pack_u64(p, sample->ip);
	encode_origin(p, event, type, record);
	if (type & PERF_SAMPLE_PERIOD)
		pack_u64(p, sample->period);
	if (type & PERF_SAMPLE_READ)
		encode_counters(p, event->attr.read_format, sample->counters);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		pack_u64(p, sample->callchain.left / WORD);
		encode_words(p, sample->callchain);
	}
	if (type & PERF_SAMPLE_RAW)
		encode_raw(p, sample->raw);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		pack_zeros(p, WORD + words_size(event->attr.branch_sample_type &
						PERF_SAMPLE_BRANCH_HW_INDEX));
	if (type & PERF_SAMPLE_REGS_USER) {
		pack_u64(p, sample->user_registers.left ? sample->user_registers_abi : 0);
		encode_words(p, sample->user_registers);
	}
	if (type & PERF_SAMPLE_STACK_USER)
		encode_stack(p, sample->user_stack);
	pack_zeros(p, words_size(type & (COST_FIELDS | PERF_SAMPLE_REGS_INTR | PAGE_FIELDS |
					 PERF_SAMPLE_AUX)));
}

static void encode_identity(struct packer p, const struct dso_id *identity)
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
		encode_identity(p, &mapping->identity);
		pack_u32(p, mapping->executable ? PROT_READ | PROT_EXEC : PROT_READ);
		pack_u32(p, MAP_PRIVATE);
	}
	encode_string(p, mapping->path);
}

static void encode_other(struct packer p, const struct evsel *event, const struct record *record)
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
		pack_u64(p, first_id(event));
		pack_u64(p, record->lost);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		pack_u64(p, record->lost);
		break;
	case PERF_RECORD_READ:
		encode_task(p, record);
		pack_u64(p, record->count);
		pack_zeros(p, words_size(event->attr.read_format));
		break;
	default:
		break;
	}
	if (!event->attr.sample_id_all)
		return;
	encode_origin(p, event, event->attr.sample_type & TRAILER_FIELDS, record);
	if (event->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		pack_u64(p, first_id(event));
}

/* Two bits say how to read a mapping, so they follow from its fields. */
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
	const struct evsel *event = &evlist->events.at[record->event];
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
		encode_sample(p, event, record);
	else
		encode_other(p, event, record);

	uint16_t size = evlist->swap ? bswap_16(out->len - start) : out->len - start;

	memcpy(out->at + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}
