#include "cmd/top/sliding_window.h"

#include <malloc.h>

#include "base/clock.h"
#include "unit.h"

#define SAMPLES_PER_SECOND 1000
#define SLIDING_WINDOW_SECONDS 10

/* Every second has a thread of its own, and every sample an address. */
static void add_second(struct sliding_window *window, uint32_t second)
{
	struct record record = { .type = PERF_RECORD_SAMPLE,
				 .misc = PERF_RECORD_MISC_USER,
				 .pid = 1,
				 .tid = 2 + second,
				 .time_ns = (second + 1) * NS_PER_SECOND };

	for (uint64_t i = 0; i < SAMPLES_PER_SECOND; i++) {
		record.sample.ip = (uint64_t)second * SAMPLES_PER_SECOND + i;
		record.sample.period = 3;
		sliding_window_add(window, &record);
	}
	record.type = PERF_RECORD_EXIT;
	sliding_window_add(window, &record);
	sliding_window_advance(window, record.time_ns);
}

static size_t heap_bytes(void)
{
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
	return mallinfo2().uordblks + mallinfo2().hblkhd;
#else
	return 0;
#endif
}

TEST(size_follows_the_window_and_not_the_run)
{
	OWNED(dsos) *dsos = dsos_new();
	SCOPED(recording) recording = { 0 };
	size_t early_bytes = 0;

	vector_push(&recording.evlist.events, (struct evsel){ .name = "ticks" });

	OWNED(sliding_window) *window =
		sliding_window_new(dsos, &recording, DETAIL_THREAD | DETAIL_CODE,
				   SLIDING_WINDOW_SECONDS * NS_PER_SECOND, 0);

	for (uint32_t second = 0; second < 1000; second++) {
		add_second(window, second);
		if (second % 100 != 99)
			continue;

		uint64_t span_ns;
		const struct profile *sum = sliding_window_sum(window, (second + 1) * NS_PER_SECOND,
							       &span_ns);
		size_t samples = (size_t)SLIDING_WINDOW_SECONDS * SAMPLES_PER_SECOND;

		assert_int_equal(span_ns, SLIDING_WINDOW_SECONDS * NS_PER_SECOND);
		assert_int_equal(sum->events.at[0].samples, samples);
		assert_int_equal(sum->events.at[0].period, 3 * samples);
		assert_int_equal(sum->keys.len, SLIDING_WINDOW_SECONDS);
		assert_int_equal(sum->locations.len, samples);
		assert_int_equal(sum->stacks.len, samples);
		assert_int_equal(sum->entries.len, samples);
		early_bytes = early_bytes ? early_bytes : heap_bytes();
		assert_true(heap_bytes() <= early_bytes + early_bytes / 4);
	}
}

RUN_TESTS(cmocka_unit_test(size_follows_the_window_and_not_the_run))
