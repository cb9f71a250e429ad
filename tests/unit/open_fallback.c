/* Tests the fallbacks that are applied to an attr after perf_event_open fails. */
#include "pmu/counter/open_fallback.h"

#include "unit.h"

static const struct event plain = { .name = "cycles" };
static const struct event typed = { .name = "cycles:u", .levels_given = true };

TEST(denial_falls_back_to_user_mode_once)
{
	struct counter counter = { &plain, .attr.sample_type = PERF_SAMPLE_CALLCHAIN };

	assert_true(counter_fallback(&counter, EACCES, 0));
	assert_true(counter.fell_back_to_user && counter.attr.exclude_kernel);
	assert_true(counter.attr.exclude_hv && counter.attr.exclude_callchain_kernel);
	assert_false(counter_fallback(&counter, EACCES, 0));
}

TEST(typed_levels_stay)
{
	struct counter counter = { &typed, .attr.sample_type = PERF_SAMPLE_CALLCHAIN };

	assert_false(counter_fallback(&counter, EPERM, 0));
	counter.attr.exclude_kernel = 1;
	assert_true(counter_fallback(&counter, EACCES, 0));
	assert_true(counter.attr.exclude_callchain_kernel);
	assert_false(counter.fell_back_to_user || counter.attr.exclude_hv);
}

TEST(newest_feature_goes_first)
{
	struct counter counter = { &plain, .attr.build_id = 1,
				   .attr.read_format = PERF_FORMAT_LOST | PERF_FORMAT_ID };

	assert_false(counter_fallback(&counter, ENOENT, 0));
	assert_true(counter_fallback(&counter, EINVAL, 0));
	assert_int_equal(counter.attr.read_format, PERF_FORMAT_ID);
	assert_true(counter.attr.build_id);
	assert_true(counter_fallback(&counter, EINVAL, 0));
	assert_false(counter.attr.build_id);
	assert_false(counter_fallback(&counter, EINVAL, 0));
}

TEST(attr_shrinks_only_past_unused_fields)
{
	struct counter counter = { &plain, .attr.size = sizeof(counter.attr), .attr.config2 = 1 };

	assert_false(counter_fallback(&counter, E2BIG, sizeof(counter.attr)));
	assert_false(counter_fallback(&counter, E2BIG, 0));
	assert_false(counter_fallback(&counter, E2BIG, PERF_ATTR_SIZE_VER0));
	assert_true(counter_fallback(&counter, E2BIG, PERF_ATTR_SIZE_VER5));
	assert_int_equal(counter.attr.size, PERF_ATTR_SIZE_VER5);
}

RUN_TESTS(cmocka_unit_test(denial_falls_back_to_user_mode_once),
	  cmocka_unit_test(typed_levels_stay), cmocka_unit_test(newest_feature_goes_first),
	  cmocka_unit_test(attr_shrinks_only_past_unused_fields))
