#include "unit.h"

#include "data/leader_sampling.h"
#include "data/ordered_events.h"
#include "data/packer.h"

#define TIMED (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

static void add_event(struct evlist *evlist, struct perf_event_attr attr, uint64_t id)
{
	evlist_add_id(evlist, evlist_add(evlist, &attr, NULL), id);
}

/* Encodes and decodes, and checks that no shorter record is accepted. */
static struct record round_trip(const struct evlist *evlist, struct record in, struct strbuf *bytes)
{
	struct record out;

	bytes->len = 0;
	evlist_encode_record(evlist, &in, bytes);
	assert_int_equal(bytes->len % 8, 0);
	if (in.type == PERF_RECORD_SAMPLE) {
		for (size_t size = 0; size < bytes->len; size++)
			assert_false(evlist_parse_record(evlist, (uint8_t *)bytes->at, size, &out));
	}
	assert_true(evlist_parse_record(evlist, (uint8_t *)bytes->at, bytes->len, &out));
	return out;
}

TEST(samples_survive_any_choice_of_fields)
{
	static const uint64_t words[] = { 11, 22 };
	struct record in = { PERF_RECORD_SAMPLE, .pid = 1, .tid = 2, .cpu = 3, .time_ns = 4 };
	SCOPED(strbuf) bytes = { 0 };

	in.sample = (struct sample){ .ip = 5, .period = 6, .addr = 7, .user_registers_abi = 2 };
	in.sample.callchain = in.sample.user_registers = cursor_over(words, sizeof(words), false);
	in.sample.raw = in.sample.user_stack = cursor_over("twelve bytes", 12, false);
	for (uint64_t i = 0; i < 2000; i++) {
		uint64_t type = hash_u64(i) % PERF_SAMPLE_MAX;
		SCOPED(evlist) evlist = { .swap = i & 1 };
		struct perf_event_attr attr = { .sample_type = type, .sample_period = 99 };

		attr.sample_regs_user = 0x101;
		attr.read_format = i % PERF_FORMAT_MAX;
		add_event(&evlist, attr, 1);

		struct record out = round_trip(&evlist, in, &bytes);
		struct sample *got = &out.sample;

		assert_int_equal(got->ip, type & PERF_SAMPLE_IP ? 5 : 0);
		assert_int_equal(out.tid, type & PERF_SAMPLE_TID ? 2 : NO_ID);
		assert_int_equal(out.cpu, type & PERF_SAMPLE_CPU ? 3 : NO_ID);
		assert_int_equal(out.time_ns, type & PERF_SAMPLE_TIME ? 4 : 0);
		assert_int_equal(got->period, type & PERF_SAMPLE_PERIOD ? 6 : 99);
		assert_int_equal(cursor_u64(&got->callchain),
				 type & PERF_SAMPLE_CALLCHAIN ? 11 : 0);
		assert_int_equal(got->raw.left, type & PERF_SAMPLE_RAW ? 12 : 0);
		assert_int_equal(got->user_registers.left, type & PERF_SAMPLE_REGS_USER ? 16 : 0);
		assert_int_equal(got->user_stack.left, type & PERF_SAMPLE_STACK_USER ? 12 : 0);
	}
}

TEST(other_records_survive_with_and_without_a_trailer)
{
	SCOPED(strbuf) bytes = { 0 };

	for (unsigned i = 0; i < 4; i++) {
		SCOPED(evlist) evlist = { .swap = i & 1 };
		struct perf_event_attr attr = { .sample_id_all = i >> 1 };
		struct record in = { PERF_RECORD_MMAP2, .event = 1, .pid = 1, .tid = 2,
				     .time_ns = 9 };

		attr.sample_type = PERF_SAMPLE_IDENTIFIER | TIMED;
		add_event(&evlist, attr, 10);
		attr.sample_type |= PERF_SAMPLE_CPU;
		add_event(&evlist, attr, 20);
		in.mapping = (struct mapping){ 4096, 8192, 64, "/bin/app", { { "abc", 3 } }, true };

		struct record out = round_trip(&evlist, in, &bytes);

		assert_string_equal(out.mapping.path, "/bin/app");
		assert_int_equal(out.mapping.file_offset, 64);
		assert_true(out.mapping.executable);
		assert_memory_equal(&out.mapping.identity.build_id, &in.mapping.identity.build_id,
				    sizeof(struct build_id));
		assert_int_equal(out.event, attr.sample_id_all);
		assert_int_equal(evlist_sort_time_ns(&evlist, out.bytes, out.size),
				 attr.sample_id_all ? 9 : 0);

		in.type = PERF_RECORD_COMM;
		in.comm = "eight by";
		assert_string_equal(round_trip(&evlist, in, &bytes).comm, "eight by");
		in.type = PERF_RECORD_FORK;
		in.parent.tid = 7;
		assert_int_equal(round_trip(&evlist, in, &bytes).parent.tid, 7);
		in.type = PERF_RECORD_LOST;
		in.lost = 875;
		out = round_trip(&evlist, in, &bytes);
		assert_int_equal(out.lost, 875);
		assert_int_equal(out.event, 1);
	}
}

TEST(order_is_stable_and_lags_by_one_round)
{
	SCOPED(evlist) evlist = { 0 };
	SCOPED(strbuf) bytes = { 0 };
	SCOPED(ordered_events) order;
	struct record record, last = { 0 };
	struct error err;
	uint64_t added = 0, pulled = 0;

	add_event(&evlist, (struct perf_event_attr){ .sample_type = TIMED, .sample_id_all = 1 }, 1);
	ordered_events_init(&order, &evlist);
	for (uint64_t round = 1; round <= 20; round++) {
		for (unsigned i = 0; i < 1000; i++) {
			record = (struct record){ PERF_RECORD_SAMPLE, .sample.ip = ++added };
			record.time_ns = round * 100 + (i % 7 ? i / 5 : hash_u64(added) % 200);
			bytes.len = 0;
			evlist_encode_record(&evlist, &record, &bytes);
			ordered_events_add_copy(&order, (uint8_t *)bytes.at, bytes.len);
		}
		(round < 20 ? ordered_events_end_round : ordered_events_finish)(&order);
		for (; record_source_next(&order.source, &record, &err) == SOURCE_RECORD;
		     last = record) {
			assert_true(record.time_ns > last.time_ns ||
				    (record.time_ns == last.time_ns &&
				     record.sample.ip > last.sample.ip));
			pulled++;
		}
		assert_in_range(pulled, added - 1000, round < 20 ? added - 1 : added);
	}
	assert_int_equal(pulled, added);
	assert_int_equal(record_source_next(&order.source, &record, &err), SOURCE_END);
}

TEST(members_weigh_by_growth)
{
	/* The count of members, then each one's value and id. */
	static const uint64_t reads[2][5] = { { 2, 100, 1, 30, 2 }, { 2, 150, 1, 30, 2 } };
	struct perf_event_attr attr = { .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID };
	SCOPED(evlist) evlist = { 0 };
	SCOPED(leader_samples) members = { 0 };
	SCOPED(strbuf) seen = { 0 };

	add_event(&evlist, attr, 1);
	add_event(&evlist, attr, 2);
	for (size_t i = 0; i < ARRAY_SIZE(reads); i++) {
		struct record record = { PERF_RECORD_SAMPLE };

		record.sample.counters = cursor_over(reads[i], sizeof(reads[i]), false);
		assert_true(leader_samples_begin(&members, &evlist, &record));
		while (leader_samples_next(&members, &evlist, &record))
			strbuf_printf(&seen, "%u:%u ", record.event,
				      (unsigned)record.sample.period);
	}
	assert_string_equal(seen.at, "0:100 1:30 0:50 ");
}

RUN_TESTS(cmocka_unit_test(samples_survive_any_choice_of_fields),
	  cmocka_unit_test(other_records_survive_with_and_without_a_trailer),
	  cmocka_unit_test(order_is_stable_and_lags_by_one_round),
	  cmocka_unit_test(members_weigh_by_growth))
