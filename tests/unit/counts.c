/* stat's scaling, sums of terms and derived metrics. */
#include <math.h>

#include "cmd/stat/derived.h"
#include "cmd/stat/warnings.h"
#include "pmu/event/parse_events.h"
#include "unit.h"

struct run {
	struct event_list events;
	struct counts counts;
};

static void run_release(struct run *run)
{
	counts_release(&run->counts);
	event_list_release(&run->events);
}

static struct counter_value whole(uint64_t value)
{
	return (struct counter_value){ COUNT_COUNTED, value, 1000, 1000 };
}

static void run_init(struct run *run, const char *list, const struct counter_value *raw)
{
	OWNED(host) *host = host_new_at("/nonexistent", "/nonexistent");
	struct error err = { 0 };

	assert_true(event_list_parse(&run->events, host, list, &err));
	counts_init(&run->counts, &run->events);
	for (size_t i = 0; i < run->events.events.len; i++) {
		counts_total(&run->counts)->raw[i] = raw[i];
		run->counts.facts[i].exclusions = attr_exclusions(&run->events.events.at[i].attr);
	}
}

static struct stat_value value_of(const struct run *run, size_t row)
{
	return counts_value(&run->counts, counts_total(&run->counts), &run->events.names.at[row]);
}

static struct derived_metric derived_of(const struct run *run, size_t row)
{
	struct stat_value value = value_of(run, row);

	return derived_metric_compute(&run->counts, counts_total(&run->counts), &value);
}

static void assert_derived(const struct run *run, size_t row, double value, const char *unit)
{
	struct derived_metric derived = derived_of(run, row);

	assert_non_null(derived.unit);
	assert_string_equal(derived.unit, unit);
	assert_true(fabs(derived.value - value) < 1e-9);
}

TEST(estimates_round_and_do_not_overflow)
{
	const uint64_t hour_ns = 3600 * NS_PER_SECOND;
	const struct {
		uint64_t value, enabled_ns, running_ns, estimate;
	} cases[] = {
		{ 100, 1000, 250, 400 },
		{ 1, 5, 3, 2 },
		{ 7, 10, 10, 7 },
		{ 7, 10, 11, 7 },
		{ 3 * hour_ns + 1, 4 * hour_ns, hour_ns, 12 * hour_ns + 4 },
		{ UINT64_MAX, 2, 1, UINT64_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct counter_value raw = { COUNT_COUNTED, cases[i].value, cases[i].enabled_ns,
					     cases[i].running_ns };

		assert_int_equal(counter_value_scaled(&raw), cases[i].estimate);
	}
}

TEST(a_name_is_the_signed_sum_of_its_scaled_terms)
{
	SCOPED(run) run = { 0 };

	run_init(&run, "branches,branch-misses",
		 (struct counter_value[]){ whole(1000), { COUNT_COUNTED, 100, 1000, 250 } });
	run.events.names.at[0].count = 2;
	run.events.events.at[1].sign = -1;
	assert_int_equal(value_of(&run, 0).count, 600);
	assert_true(value_of(&run, 0).scaled);
	assert_int_equal(value_of(&run, 0).running_ns, 250);

	counts_total(&run.counts)->raw[0].value = 300;
	assert_true(value_of(&run, 0).count == -100);

	counts_total(&run.counts)->raw[1].status = COUNT_DENIED;
	run.counts.facts[1].reason = "why";
	assert_int_equal(value_of(&run, 0).status, COUNT_DENIED);
	assert_string_equal(value_of(&run, 0).facts.reason, "why");
}

TEST(derived_metrics_follow_their_rules)
{
	SCOPED(run) run = { 0 };

	run_init(&run,
		 "task-clock,cycles,instructions,branches,branch-misses,page-faults,"
		 "L1-dcache-loads,L1-dcache-load-misses",
		 (struct counter_value[]){ whole(2000000000), whole(6000000000), whole(9000000000),
					   whole(8000000), whole(400000), whole(10), whole(4000),
					   whole(1000) });
	run.counts.outcome.elapsed_ns = NS_PER_SECOND;
	assert_derived(&run, 0, 2, "CPUs utilized");
	assert_derived(&run, 1, 3, "GHz");
	assert_derived(&run, 2, 1.5, "insn per cycle");
	assert_derived(&run, 3, 4, "M/sec");
	assert_derived(&run, 4, 5, "% of all branches");
	assert_derived(&run, 5, 5, "/sec");
	assert_derived(&run, 7, 25, "% of all L1-dcache loads");
}

TEST(a_ratio_needs_the_same_modifiers)
{
	SCOPED(run) run = { 0 };

	run_init(&run, "cycles:k,cycles:u,instructions:u,instructions",
		 (struct counter_value[]){ whole(10), whole(100), whole(200), whole(300) });
	assert_derived(&run, 2, 2, "insn per cycle");
	assert_null(derived_of(&run, 3).unit);
}

TEST(nothing_is_divided_by_zero_or_by_a_missing_count)
{
	SCOPED(run) run = { 0 };

	run_init(&run, "cycles,instructions,branches,branch-misses,task-clock",
		 (struct counter_value[]){ whole(0),
					   whole(5),
					   { COUNT_NOT_COUNTED, 9, 1000, 0 },
					   whole(5),
					   whole(0) });
	for (size_t row = 0; row < run.events.names.len; row++)
		assert_null(derived_of(&run, row).unit);
}

TEST(events_that_never_ran_share_a_note)
{
	SCOPED(run) run = { 0 };
	struct counter_value never = { COUNT_NOT_COUNTED, 0, 1000, 0 };
	struct error err = { 0 };

	run_init(&run, "cycles,page-faults,branches",
		 (struct counter_value[]){ never, whole(1), never });
	run.counts.facts[0].reason = run.counts.facts[2].reason = "busy";
	counts_add_warnings(&run.counts);
	assert_int_equal(run.counts.notes.len, 1);
	assert_non_null(strstr(run.counts.notes.at[0].text, "cycles and branches"));
	assert_false(counts_check_complete(&run.counts, &err));
}

RUN_TESTS(cmocka_unit_test(estimates_round_and_do_not_overflow),
	  cmocka_unit_test(a_name_is_the_signed_sum_of_its_scaled_terms),
	  cmocka_unit_test(derived_metrics_follow_their_rules),
	  cmocka_unit_test(a_ratio_needs_the_same_modifiers),
	  cmocka_unit_test(nothing_is_divided_by_zero_or_by_a_missing_count),
	  cmocka_unit_test(events_that_never_ran_share_a_note))
