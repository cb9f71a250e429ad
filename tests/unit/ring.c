/* Tests the ring buffer's reader, with plain memory that is filled as the kernel would. */
#include "pmu/counter/ring.h"

#include <string.h>

#include "unit.h"

#define DATA_SIZE 256

struct fixture {
	struct {
		struct perf_event_mmap_page control;
		uint8_t data[DATA_SIZE];
	} memory;
	struct ring ring;
	struct ring_scratch scratch;
};

static void start_at(struct fixture *f, uint64_t position)
{
	memset(&f->memory, 0, sizeof(f->memory));
	f->memory.control.data_head = f->memory.control.data_tail = position;
	ring_init(&f->ring, &f->memory, sizeof(f->memory.control), DATA_SIZE);
}

static void make_record(uint8_t *bytes, uint16_t size, uint8_t seed)
{
	struct perf_event_header header = { .type = PERF_RECORD_SAMPLE, .size = size };

	for (size_t i = 0; i < DATA_SIZE; i++)
		bytes[i] = (uint8_t)(seed + i);
	memcpy(bytes, &header, sizeof(header));
}

static void write_bytes(struct fixture *f, uint16_t claimed_size, size_t size, uint8_t seed)
{
	uint8_t bytes[DATA_SIZE];

	make_record(bytes, claimed_size, seed);
	for (size_t i = 0; i < size; i++)
		f->memory.data[f->memory.control.data_head++ % DATA_SIZE] = bytes[i];
}

static void write_record(struct fixture *f, uint16_t size, uint8_t seed)
{
	write_bytes(f, size, size, seed);
}

static const uint8_t *expect_record(struct fixture *f, uint16_t size, uint8_t seed)
{
	uint8_t expected[DATA_SIZE];
	const uint8_t *bytes;
	uint32_t got;

	make_record(expected, size, seed);
	assert_int_equal(ring_next(&f->ring, &f->scratch, &bytes, &got), RING_RECORD);
	assert_int_equal(got, size);
	assert_memory_equal(bytes, expected, size);
	return bytes;
}

static void expect(struct fixture *f, enum ring_result result)
{
	const uint8_t *bytes;
	uint32_t size;

	assert_int_equal(ring_next(&f->ring, &f->scratch, &bytes, &size), result);
}

TEST(a_record_of_any_size_is_whole_at_any_offset)
{
	struct fixture f;

	for (uint64_t offset = 0; offset < DATA_SIZE; offset += 4) {
		for (uint16_t size = 8; size <= DATA_SIZE; size += 8) {
			start_at(&f, 7 * DATA_SIZE + offset);
			write_record(&f, size, (uint8_t)offset);
			ring_begin_pass(&f.ring);

			const uint8_t *bytes = expect_record(&f, size, (uint8_t)offset);
			bool wraps = offset + size > DATA_SIZE;

			assert_ptr_equal(bytes, wraps ? f.scratch.bytes : f.memory.data + offset);
			expect(&f, RING_EMPTY);
		}
	}
}

TEST(positions_may_overflow)
{
	struct fixture f;

	start_at(&f, UINT64_MAX - 1023);
	for (uint8_t lap = 0; lap < 20; lap++) {
		write_record(&f, 56, lap);
		write_record(&f, 120, lap + 100);
		ring_begin_pass(&f.ring);
		expect_record(&f, 56, lap);
		expect_record(&f, 120, lap + 100);
		expect(&f, RING_EMPTY);
		assert_int_equal(f.memory.control.data_tail, f.memory.control.data_head);
	}
}

TEST(space_is_freed_only_once_the_record_is_done_with)
{
	struct fixture f;

	start_at(&f, 0);
	write_record(&f, 32, 1);
	write_record(&f, 48, 2);
	ring_begin_pass(&f.ring);
	expect_record(&f, 32, 1);
	assert_int_equal(f.memory.control.data_tail, 0);
	expect_record(&f, 48, 2);
	assert_int_equal(f.memory.control.data_tail, 32);
	expect(&f, RING_EMPTY);
	assert_int_equal(f.memory.control.data_tail, 80);
}

TEST(a_pass_leaves_later_records_to_the_next)
{
	struct fixture f;

	start_at(&f, 0);
	write_record(&f, 32, 1);
	ring_begin_pass(&f.ring);
	write_record(&f, 32, 2);
	expect_record(&f, 32, 1);
	expect(&f, RING_EMPTY);
	ring_begin_pass(&f.ring);
	expect_record(&f, 32, 2);
}

TEST(impossible_sizes_are_refused)
{
	const struct {
		uint16_t claimed, written;
	} cases[] = { { 0, 16 }, { 4, 16 }, { 24, 16 }, { 8, 4 } };
	struct fixture f;

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		start_at(&f, 0);
		write_bytes(&f, cases[i].claimed, cases[i].written, 0);
		ring_begin_pass(&f.ring);
		expect(&f, RING_CORRUPT);
	}
	start_at(&f, 0);
	write_record(&f, DATA_SIZE, 0);
	write_record(&f, 8, 0);
	ring_begin_pass(&f.ring);
	expect(&f, RING_CORRUPT);
}

RUN_TESTS(cmocka_unit_test(a_record_of_any_size_is_whole_at_any_offset),
	  cmocka_unit_test(positions_may_overflow),
	  cmocka_unit_test(space_is_freed_only_once_the_record_is_done_with),
	  cmocka_unit_test(a_pass_leaves_later_records_to_the_next),
	  cmocka_unit_test(impossible_sizes_are_refused))
