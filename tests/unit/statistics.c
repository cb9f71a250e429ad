/* Quantiles against published tables, and intervals against seeded simulations. */
#include "cmd/stat/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "base/macros.h"
#include "base/student.h"
#include "random.h"
#include "unit.h"

#define TRIALS 4000

static void assert_near(double got, double wanted, double tolerance)
{
	if (!(fabs(got - wanted) <= tolerance))
		fail_msg("%.9g is not within %g of %.9g", got, tolerance, wanted);
}

static struct stats stats_of(const double *values, size_t count)
{
	struct stats stats = { 0 };

	for (size_t i = 0; i < count; i++)
		stats_add(&stats, values[i]);
	return stats;
}

#define MOMENTS(...) stats_of((double[]){ __VA_ARGS__ }, ARRAY_SIZE(((double[]){ __VA_ARGS__ })))

static bool exceeds(const struct stats *baseline, const struct stats *other, double percent)
{
	return change_against_limit(baseline, other, percent, 0.95) == LIMIT_EXCEEDED;
}

TEST(quantiles_match_the_tables)
{
	static const double table[][3] = {
		{ 0.95, 1, 12.706205 },	 { 0.95, 2, 4.302653 },	 { 0.95, 5, 2.570582 },
		{ 0.95, 9, 2.262157 },	 { 0.95, 30, 2.042272 }, { 0.95, 120, 1.979930 },
		{ 0.95, 1e7, 1.959964 }, { 0.99, 1, 63.656741 }, { 0.99, 10, 3.169273 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		assert_near(student_quantile(table[i][0], table[i][1]), table[i][2], 1e-6);
}

TEST(large_counts_keep_their_small_spread)
{
	struct stats stats = MOMENTS(1e15 + 4, 1e15 + 7, 1e15 + 13, 1e15 + 16);

	assert_near(stats_mean(&stats), 1e15 + 10, 0);
	assert_near(stats_deviation(&stats), sqrt(30), 1e-12);
}

/* R's t.test(extra ~ group, data = sleep), on Student's data of 1908. */
TEST(the_difference_is_welchs)
{
	struct stats a = MOMENTS(0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2);
	struct stats b = MOMENTS(1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4);
	struct change change = change_between(&a, &b, 0.95);

	assert_near(change.difference.low, -0.2054832, 1e-6);
	assert_near(change.difference.high, 3.3654832, 1e-6);
	assert_int_equal(change.direction, 0);
	assert_false(change.has_percent);
}

TEST(exact_counts_and_zero_baselines)
{
	struct stats zero = MOMENTS(0, 0), base = MOMENTS(100, 100), more = MOMENTS(107, 107);
	struct change change = change_between(&base, &more, 0.95);

	assert_int_equal(change.direction, 1);
	assert_near(change.percent.low, 7, 1e-12);
	assert_near(change.percent.high, 7, 1e-12);
	assert_true(exceeds(&base, &more, 6.99));
	assert_false(exceeds(&base, &more, 7));
	assert_int_equal(change_between(&more, &base, 0.95).direction, -1);
	assert_int_equal(change_between(&base, &base, 0.95).direction, 0);

	assert_false(change_between(&zero, &more, 0.95).has_percent);
	assert_true(exceeds(&zero, &more, 1000));
	assert_int_equal(change_between(&zero, &zero, 0.95).direction, 0);
	assert_false(exceeds(&zero, &zero, 0));
}

struct scenario {
	double (*noise)(unsigned short *seed);
	unsigned runs;
	double deviations[2]; /* around a baseline of 100 */
};

static const struct scenario scenarios[] = {
	{ normal, 10, { 2, 2 } }, { normal, 30, { 4, 4 } }, { normal, 10, { 1, 3 } },
	{ skewed, 10, { 2, 2 } }, { skewed, 30, { 4, 4 } },
};

/* In percent of the trials. */
struct rates {
	double different, higher, covered, above_true_shift;
};

static struct rates simulate(const struct scenario *scenario, double shift)
{
	unsigned short seed[] = { 1, 2, 3 };
	struct rates rates = { 0 };
	double share = 100.0 / TRIALS;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct stats a = { 0 }, b = { 0 };

		for (unsigned run = 0; run < scenario->runs; run++) {
			stats_add(&a, 100 + scenario->deviations[0] * scenario->noise(seed));
			stats_add(&b,
				  100 + shift + scenario->deviations[1] * scenario->noise(seed));
		}

		struct change change = change_between(&a, &b, 0.95);
		bool is_above = exceeds(&a, &b, shift);

		/* The verdict, the interval and the limit never contradict each other. */
		assert_int_equal(change.direction,
				 (change.percent.low > 0) - (change.percent.high < 0));
		assert_int_equal(is_above, change.percent.low > shift);
		rates.different += share * (change.direction != 0);
		rates.higher += share * (change.direction > 0);
		rates.covered += share * (!is_above && shift <= change.percent.high);
		rates.above_true_shift += share * is_above;
	}
	return rates;
}

TEST(equal_commands_differ_one_time_in_twenty)
{
	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
		assert_near(simulate(&scenarios[i], 0).different, 4.75, 1.5);
}

TEST(a_shift_of_five_percent_is_found_and_covered)
{
	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++) {
		struct rates rates = simulate(&scenarios[i], 5);

		assert_near(rates.higher, 100, 3);
		assert_near(rates.covered, 95.25, 1.5);
		assert_near(rates.above_true_shift, 2.5, 1.25);
	}
}

TEST(looks_double_up_to_the_cap_and_divide_the_risk)
{
	assert_int_equal(next_look(10, 80), 20);
	assert_int_equal(next_look(40, 50), 50);
	assert_int_equal(next_look(UINT32_MAX - 1, UINT32_MAX), UINT32_MAX);
	assert_near(look_confidence(10, 10, 1), 0.95, 1e-12);
	assert_near(look_confidence(10, 80, 1), 0.9875, 1e-12);
	assert_near(look_confidence(10, 81, 2), 0.995, 1e-12);
}

#define GATE_TRIALS 2000
#define GATE_LIMIT 5

struct gate_rates {
	double verdicts[LIMIT_EXCEEDED + 1]; /* in percent of the trials */
	double runs; /* on average */
};

/* Runs vary by 10%, as wall time does on a busy machine. pmt-compare(1) quotes these rates. */
static struct gate_rates gate(double (*noise)(unsigned short *seed), double percent, uint32_t most,
			      double confidence)
{
	unsigned short seed[] = { 1, 2, 3 };
	struct gate_rates rates = { 0 };

	for (int trial = 0; trial < GATE_TRIALS; trial++) {
		struct stats a = { 0 }, b = { 0 };
		enum limit_verdict verdict = LIMIT_UNDECIDED;

		for (uint32_t runs = 10; verdict == LIMIT_UNDECIDED && a.count < most;
		     runs = next_look(runs, most)) {
			while (a.count < runs) {
				stats_add(&a, 100 + 10 * noise(seed));
				stats_add(&b, (100 + 10 * noise(seed)) * (1 + percent / 100));
			}
			verdict = change_against_limit(&a, &b, GATE_LIMIT, confidence);
		}
		rates.verdicts[verdict] += 100.0 / GATE_TRIALS;
		rates.runs += (double)a.count / GATE_TRIALS;
	}
	print_message("%s, %+g%%, up to %u runs at %g: kept %.1f, undecided %.1f, exceeded %.1f; "
		      "%.0f runs\n",
		      noise == normal ? "normal" : "skewed", percent, most, confidence,
		      rates.verdicts[LIMIT_KEPT], rates.verdicts[LIMIT_UNDECIDED],
		      rates.verdicts[LIMIT_EXCEEDED], rates.runs);
	return rates;
}

static void check_gate(double (*noise)(unsigned short *seed))
{
	double confidence = look_confidence(10, 80, 1);
	struct gate_rates equal = gate(noise, 0, 80, confidence);
	struct gate_rates at_limit = gate(noise, GATE_LIMIT, 80, confidence);

	assert_true(equal.verdicts[LIMIT_EXCEEDED] < 0.2 && equal.verdicts[LIMIT_KEPT] > 65);
	assert_true(at_limit.verdicts[LIMIT_EXCEEDED] < 2.5 && at_limit.verdicts[LIMIT_KEPT] < 2.5);
	assert_true(gate(noise, 15, 80, confidence).verdicts[LIMIT_EXCEEDED] > 99);

	/* One look misses half of those rises, and uncorrected looks raise false alarms. */
	assert_true(gate(noise, 15, 10, 0.95).verdicts[LIMIT_EXCEEDED] < 60);
	assert_true(gate(noise, GATE_LIMIT, 80, 0.95).verdicts[LIMIT_EXCEEDED] > 5);
}

TEST(added_rounds_decide_more_and_raise_no_more_false_alarms)
{
	check_gate(normal);
	check_gate(skewed);
}

RUN_TESTS(cmocka_unit_test(looks_double_up_to_the_cap_and_divide_the_risk),
	  cmocka_unit_test(added_rounds_decide_more_and_raise_no_more_false_alarms),
	  cmocka_unit_test(quantiles_match_the_tables),
	  cmocka_unit_test(large_counts_keep_their_small_spread),
	  cmocka_unit_test(the_difference_is_welchs),
	  cmocka_unit_test(exact_counts_and_zero_baselines),
	  cmocka_unit_test(equal_commands_differ_one_time_in_twenty),
	  cmocka_unit_test(a_shift_of_five_percent_is_found_and_covered))
