/* Every field of a sample: against bytes laid out by hand, and against the kernel's own. */
#include <sys/mman.h>

#include "unit.h"

#include "data/evlist.h"
#include "data/packer.h"
#include "pmu/counter/ring.h"
#include "pmu/host/perf_fd.h"

#define BRANCH_COUNTERS (UINT64_C(1) << 19)
#define USER_STATE (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* In the order of perf_event_open(2). A word that holds two u32s has the same in both halves. */
static const struct {
	uint64_t bit;
	size_t count;
	uint64_t words[10];
} fields[] = {
	{ PERF_SAMPLE_IDENTIFIER, 1, { 41 } },
	{ PERF_SAMPLE_IP, 1, { 1 } },
	{ PERF_SAMPLE_TID, 1, { 0x200000002 } },
	{ PERF_SAMPLE_TIME, 1, { 3 } },
	{ PERF_SAMPLE_ADDR, 1, { 4 } },
	{ PERF_SAMPLE_ID, 1, { 41 } },
	{ PERF_SAMPLE_STREAM_ID, 1, { 5 } },
	{ PERF_SAMPLE_CPU },
	{ PERF_SAMPLE_PERIOD, 1, { 7 } },
	{ PERF_SAMPLE_READ, 1, { 8 } },
	{ PERF_SAMPLE_CALLCHAIN, 3, { 2, 9, 90 } },
	{ PERF_SAMPLE_RAW },
	{ PERF_SAMPLE_BRANCH_STACK, 10, { 2, 10, 11, 110, 111, 112, 113, 114, 12, 120 } },
	{ PERF_SAMPLE_REGS_USER, 3, { 2, 13, 130 } },
	{ PERF_SAMPLE_STACK_USER, 4, { 16, 14, 140, 16 } },
	{ PERF_SAMPLE_WEIGHT_TYPE, 1, { 15 } },
	{ PERF_SAMPLE_DATA_SRC, 1, { 16 } },
	{ PERF_SAMPLE_TRANSACTION, 1, { 17 } },
	{ PERF_SAMPLE_REGS_INTR, 2, { 1, 18 } },
	{ PERF_SAMPLE_PHYS_ADDR, 1, { 19 } },
	{ PERF_SAMPLE_CGROUP, 1, { 20 } },
	{ PERF_SAMPLE_DATA_PAGE_SIZE, 1, { 21 } },
	{ PERF_SAMPLE_CODE_PAGE_SIZE, 1, { 22 } },
	{ PERF_SAMPLE_AUX, 2, { 8, 23 } },
};

static void lay_out(uint64_t type, struct packer p)
{
	pack_u32(p, PERF_RECORD_SAMPLE);
	pack_u32(p, 0);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (!(type & fields[i].bit))
			continue;
		for (size_t word = 0; word < fields[i].count; word++)
			pack_u64(p, fields[i].words[word]);
		if (!fields[i].count) {
			pack_u32(p, fields[i].bit == PERF_SAMPLE_CPU ? 6 : 4);
			pack_u32(p, fields[i].bit == PERF_SAMPLE_CPU ? 0 : 24);
		}
	}

	uint16_t size = p.swap ? bswap_16(p.out->len) : p.out->len;

	memcpy(p.out->at + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

static struct record parse(struct evlist *evlist, uint64_t type, struct strbuf *bytes)
{
	struct perf_event_attr attr = {
		.sample_type = type,
		.sample_period = 99,
		.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | BRANCH_COUNTERS,
		.sample_regs_user = 0x101,
		.sample_regs_intr = 0x100,
	};
	struct record record;

	evlist_add(evlist, &attr, NULL);
	evlist_add_id(evlist, 0, 40);
	evlist_add_id(evlist, 0, 41);
	lay_out(type, (struct packer){ bytes, evlist->swap });
	memset(&record, 0xff, sizeof(record));
	assert_true(evlist_parse_record(evlist, (uint8_t *)bytes->at, bytes->len, &record));
	return record;
}

static void assert_fields(uint64_t type, struct record record)
{
	struct sample *got = &record.sample;

#define ASSERT_FIELD(bits, value, wanted) assert_int_equal(value, type &(bits) ? (wanted) : 0)
	ASSERT_FIELD(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID, got->id, 41);
	ASSERT_FIELD(PERF_SAMPLE_IP, got->ip, 1);
	ASSERT_FIELD(PERF_SAMPLE_TIME, record.time_ns, 3);
	ASSERT_FIELD(PERF_SAMPLE_ADDR, got->addr, 4);
	ASSERT_FIELD(PERF_SAMPLE_STREAM_ID, got->stream_id, 5);
	ASSERT_FIELD(PERF_SAMPLE_READ, cursor_u64(&got->counters), 8);
	ASSERT_FIELD(PERF_SAMPLE_CALLCHAIN, cursor_u64(&got->callchain), 9);
	ASSERT_FIELD(PERF_SAMPLE_RAW, cursor_u32(&got->raw), 24);
	ASSERT_FIELD(PERF_SAMPLE_BRANCH_STACK, got->branch_stack.hw_index, 10);
	ASSERT_FIELD(PERF_SAMPLE_BRANCH_STACK, cursor_u64(&got->branch_stack.entries), 11);
	ASSERT_FIELD(PERF_SAMPLE_BRANCH_STACK, cursor_u64(&got->branch_stack.counters), 12);
	ASSERT_FIELD(PERF_SAMPLE_REGS_USER, got->user_registers_abi, 2);
	ASSERT_FIELD(PERF_SAMPLE_REGS_USER, cursor_u64(&got->user_registers), 13);
	ASSERT_FIELD(PERF_SAMPLE_STACK_USER, cursor_u64(&got->user_stack), 14);
	ASSERT_FIELD(PERF_SAMPLE_WEIGHT_TYPE, got->weight, 15);
	ASSERT_FIELD(PERF_SAMPLE_DATA_SRC, got->data_src, 16);
	ASSERT_FIELD(PERF_SAMPLE_TRANSACTION, got->transaction, 17);
	ASSERT_FIELD(PERF_SAMPLE_REGS_INTR, got->intr_registers_abi, 1);
	ASSERT_FIELD(PERF_SAMPLE_REGS_INTR, cursor_u64(&got->intr_registers), 18);
	ASSERT_FIELD(PERF_SAMPLE_PHYS_ADDR, got->phys_addr, 19);
	ASSERT_FIELD(PERF_SAMPLE_CGROUP, got->cgroup, 20);
	ASSERT_FIELD(PERF_SAMPLE_DATA_PAGE_SIZE, got->data_page_size, 21);
	ASSERT_FIELD(PERF_SAMPLE_CODE_PAGE_SIZE, got->code_page_size, 22);
	ASSERT_FIELD(PERF_SAMPLE_AUX, cursor_u64(&got->aux), 23);
	assert_int_equal(record.tid, type & PERF_SAMPLE_TID ? 2 : NO_ID);
	assert_int_equal(record.cpu, type & PERF_SAMPLE_CPU ? 6 : NO_ID);
	assert_int_equal(got->period, type & PERF_SAMPLE_PERIOD ? 7 : 99);
}

static void assert_same_bytes(const struct strbuf *got, const void *wanted, size_t size)
{
	assert_int_equal(got->len, size);
	assert_memory_equal(got->at, wanted, size);
}

/* Each bit by itself, and then mixtures. */
static uint64_t nth_type(unsigned n)
{
	return n < 64 && UINT64_C(1) << n < PERF_SAMPLE_MAX ? UINT64_C(1) << n :
							      hash_u64(n) % PERF_SAMPLE_MAX;
}

TEST(every_field_is_parsed_and_encoded_in_either_byte_order)
{
	for (unsigned i = 0; i < 4000; i++) {
		SCOPED(evlist) evlist = { .swap = i & 1 };
		SCOPED(strbuf) bytes = { 0 }, again = { 0 };
		struct record record = parse(&evlist, nth_type(i / 2), &bytes);

		assert_fields(nth_type(i / 2), record);
		evlist_encode_record(&evlist, &record, &again);
		assert_same_bytes(&again, bytes.at, bytes.len);
	}
}

TEST(a_new_callchain_leaves_every_other_field_but_the_user_state)
{
	static const uint64_t longer[] = { 1, 2, 3, 4, 5 }, laid_out[] = { 9, 90 };

	for (unsigned i = 0; i < 2000; i++) {
		uint64_t type = nth_type(i) | PERF_SAMPLE_CALLCHAIN;
		SCOPED(evlist) raw = { 0 }, finished = { 0 };
		SCOPED(strbuf) bytes = { 0 }, wanted = { 0 }, first = { 0 }, second = { 0 };
		struct record record = parse(&raw, type, &bytes);

		parse(&finished, type & ~(uint64_t)USER_STATE, &wanted);
		sample_splice_callchain(&record, cursor_over(longer, sizeof(longer), false),
					&first);
		assert_true(
			evlist_parse_record(&finished, (uint8_t *)first.at, first.len, &record));
		assert_int_equal(record.sample.callchain.left, sizeof(longer));
		assert_memory_equal(record.sample.callchain.at, longer, sizeof(longer));
		sample_splice_callchain(&record, cursor_over(laid_out, sizeof(laid_out), false),
					&second);
		assert_same_bytes(&second, wanted.at, wanted.len);
	}
}

/* The fault on a fresh page is sampled with what any kernel gives any user. */
TEST(a_sample_from_the_kernel_has_its_address_and_survives_whole)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_STREAM_ID |
			       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC |
			       PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_DATA_PAGE_SIZE |
			       PERF_SAMPLE_CODE_PAGE_SIZE,
		.sample_regs_intr = 3,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	size_t page = page_bytes();
	OWNED_FD int fd = perf_fd_open(&attr, 0, -1, -1);
	uint8_t *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED) {
		print_message("page faults cannot be sampled with page sizes here\n");
		skip();
	}

	volatile uint8_t *fresh = mmap(NULL, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	SCOPED(evlist) evlist = { 0 };
	static struct ring_scratch scratch;
	struct ring ring;
	struct record record;
	const uint8_t *bytes;
	uint32_t size;
	uint64_t id;

	assert_true(perf_fd_id(fd, &id) && perf_fd_enable(fd));
	fresh[100] = 1;
	assert_true(perf_fd_disable(fd));
	evlist_add(&evlist, &attr, NULL);
	ring_init(&ring, memory, page, page);
	ring_begin_pass(&ring);
	do {
		assert_int_equal(ring_next(&ring, &scratch, &bytes, &size), RING_RECORD);
		assert_true(evlist_parse_record(&evlist, bytes, size, &record));
	} while (record.sample.addr != (uintptr_t)&fresh[100]);

	SCOPED(strbuf) again = { 0 };

	assert_int_equal(record.sample.stream_id, id);
	assert_int_equal(record.sample.data_src & PERF_MEM_S(OP, NA), PERF_MEM_S(OP, NA));
	assert_int_equal(record.sample.intr_registers.left, 2 * sizeof(uint64_t));
	assert_int_equal(record.sample.data_page_size, 0); /* the page is not there yet */
	assert_true(record.sample.code_page_size >= page);
	evlist_encode_record(&evlist, &record, &again);
	assert_same_bytes(&again, bytes, size);
}

RUN_TESTS(cmocka_unit_test(every_field_is_parsed_and_encoded_in_either_byte_order),
	  cmocka_unit_test(a_new_callchain_leaves_every_other_field_but_the_user_state),
	  cmocka_unit_test(a_sample_from_the_kernel_has_its_address_and_survives_whole))
