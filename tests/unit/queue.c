/* The way from the rings to the unwinder: the queue, and what is given up under pressure. */
#include <pthread.h>
#include <sched.h>

#include "cmd/record/backpressure.h"
#include "unit.h"

#define MIB ((size_t)1024 * 1024)
#define LIMIT_BYTES (16 * MIB)
#define STACK_BYTES 32768
#define NUMBERS 300000

struct bench {
	struct evlist evlist;
	struct queue *queue;
	struct backpressure backpressure;
	uint8_t stack[STACK_BYTES];
	uint64_t time_ns;
	size_t whole, trimmed, names, lost; /* as read back */
};

static void bench_init(struct bench *bench)
{
	struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT,
		.sample_id_all = 1,
	};

	evlist_add_id(&bench->evlist, evlist_add(&bench->evlist, &attr, "event"), 7);
	bench->queue = queue_new();
	backpressure_init(&bench->backpressure, bench->queue, &bench->evlist, LIMIT_BYTES);
	for (size_t i = 0; i < STACK_BYTES; i++)
		bench->stack[i] = i % 251;
}

static void bench_release(struct bench *bench)
{
	backpressure_release(&bench->backpressure);
	queue_free(bench->queue);
	evlist_release(&bench->evlist);
}

/* A sample has room for the whole stack, of which the kernel filled `filled` bytes. */
static void offer(struct bench *bench, struct record record, uint64_t filled)
{
	SCOPED(strbuf) bytes = { 0 };

	record.time_ns = ++bench->time_ns;
	evlist_encode_record(&bench->evlist, &record, &bytes);
	if (record.type == PERF_RECORD_SAMPLE)
		memcpy(bytes.at + bytes.len - 2 * sizeof(filled), &filled, sizeof(filled));
	assert_true(evlist_parse_record(&bench->evlist, (uint8_t *)bytes.at, bytes.len, &record));
	backpressure_add(&bench->backpressure, &record);
}

static void offer_sample(struct bench *bench, uint64_t filled)
{
	offer(bench,
	      (struct record){ PERF_RECORD_SAMPLE,
			       .sample.user_stack = cursor_over(bench->stack, STACK_BYTES, false) },
	      filled);
}

static void check_record(struct bench *bench, const struct record *record, size_t filled)
{
	struct cursor stack = record->sample.user_stack;

	if (record->type == PERF_RECORD_COMM) {
		bench->names++;
	} else if (record->type == PERF_RECORD_LOST) {
		bench->lost += record->lost;
	} else {
		bool trimmed = record->misc & SAMPLE_WAS_TRIMMED;

		assert_int_equal(trimmed, stack.left < filled);
		assert_in_range(stack.left, 1, filled);
		assert_memory_equal(stack.at, bench->stack, stack.left);
		assert_in_range(record->size, stack.left, stack.left + 64);
		bench->trimmed += trimmed;
		bench->whole += !trimmed;
	}
}

static void read_back(struct bench *bench, size_t filled)
{
	struct record record;
	size_t size;

	queue_publish(bench->queue);
	for (const uint8_t *bytes; (bytes = queue_take(bench->queue, &size));) {
		for (size_t at = 0; at < size; at += record.size) {
			assert_true(
				evlist_parse_record(&bench->evlist, bytes + at,
						    evlist_header(&bench->evlist, bytes + at).size,
						    &record));
			check_record(bench, &record, filled);
		}
	}
	queue_consume(bench->queue, UINT64_MAX);
}

TEST(only_the_filled_part_of_a_stack_is_copied)
{
	SCOPED(bench) bench = { 0 };

	bench_init(&bench);
	offer_sample(&bench, 1001);
	read_back(&bench, 1001);
	assert_int_equal(bench.whole, 1);
}

TEST(stacks_go_before_samples_and_samples_before_names)
{
	SCOPED(bench) bench = { 0 };
	size_t offered = 0;

	bench_init(&bench);
	for (; bench.backpressure.drops->total < 100; offered++)
		offer_sample(&bench, STACK_BYTES);
	for (int i = 0; i < 1000; i++)
		offer(&bench, (struct record){ PERF_RECORD_COMM, .comm = "name" }, 0);
	assert_in_range(queue_size(bench.queue), LIMIT_BYTES / 2, LIMIT_BYTES);

	read_back(&bench, STACK_BYTES);
	assert_in_range(bench.whole, 200, LIMIT_BYTES / 2 / STACK_BYTES);
	assert_true(bench.trimmed > 10 * bench.whole);
	assert_int_equal(bench.whole + bench.trimmed, offered - 100);
	assert_int_equal(bench.names, 1000);

	size_t whole = bench.whole;

	backpressure_announce_losses(&bench.backpressure, false);
	offer_sample(&bench, STACK_BYTES);
	read_back(&bench, STACK_BYTES);
	assert_int_equal(bench.lost, 100);
	assert_int_equal(bench.whole, whole + 1);
}

TEST(a_full_queue_still_accounts_for_every_record)
{
	SCOPED(bench) bench = { 0 };
	size_t offered = 0;

	bench_init(&bench);
	for (; bench.backpressure.drops->total < 10; offered++)
		offer(&bench, (struct record){ PERF_RECORD_COMM, .comm = "name" }, 0);
	offer(&bench, (struct record){ PERF_RECORD_LOST, .lost = 5 }, 0);
	assert_int_equal(queue_size(bench.queue), LIMIT_BYTES);
	backpressure_announce_losses(&bench.backpressure, true);
	read_back(&bench, 0);
	assert_int_equal(bench.names, offered - 10);
	assert_int_equal(bench.lost, 15);
}

TEST(records_last_until_their_time_has_passed)
{
	OWNED(queue) *queue = queue_new();
	size_t size;

	for (uint64_t time_ns = 100; time_ns > 0; time_ns--)
		queue_extend(queue, 60000, time_ns);
	queue_publish(queue);

	size_t full = queue_size(queue);

	queue_consume(queue, UINT64_MAX);
	assert_int_equal(queue_size(queue), full);
	while (queue_take(queue, &size))
		continue;
	queue_consume(queue, 100);
	assert_int_equal(queue_size(queue), full);
	queue_consume(queue, 101);
	assert_in_range(queue_size(queue), 1, MIB);
}

static void *write_numbers(void *queue)
{
	for (uint64_t number = 0; number < NUMBERS; number++) {
		memcpy(queue_extend(queue, 200, number), &number, sizeof(number));
		if (number % 7 == 0)
			queue_publish(queue);
		while (queue_size(queue) > 2 * MIB)
			sched_yield();
	}
	queue_publish(queue);
	return NULL;
}

TEST(another_thread_reads_what_was_written)
{
	OWNED(queue) *queue = queue_new();
	pthread_t writer;

	assert_int_equal(pthread_create(&writer, NULL, write_numbers, queue), 0);
	for (uint64_t expected = 0; expected < NUMBERS; queue_consume(queue, expected)) {
		size_t size;
		const uint8_t *bytes = queue_take(queue, &size);

		for (size_t at = 0; at < size; at += 200, expected++)
			assert_memory_equal(bytes + at, &expected, sizeof(expected));
		if (!bytes)
			sched_yield();
	}
	pthread_join(writer, NULL);
}

RUN_TESTS(cmocka_unit_test(only_the_filled_part_of_a_stack_is_copied),
	  cmocka_unit_test(stacks_go_before_samples_and_samples_before_names),
	  cmocka_unit_test(a_full_queue_still_accounts_for_every_record),
	  cmocka_unit_test(records_last_until_their_time_has_passed),
	  cmocka_unit_test(another_thread_reads_what_was_written))
