/* The rule for noise in a difference, against seeded simulations. pmt-diff(1) quotes the rates. */
#include "profile/noise.h"

#include "random.h"
#include "unit.h"

#define TRIALS 1000
#define ROWS 100
#define MOST_RUNS 10
#define SAMPLES 4000
#define PERIOD 250000
#define MS UINT64_C(1000000)

static struct noise sampled(uint32_t old_runs, uint32_t new_runs)
{
	double total = (double)SAMPLES * PERIOD;

	return (struct noise){
		{ { old_runs, total, PERIOD, PERIOD }, { new_runs, total, PERIOD, PERIOD } }, true
	};
}

static uint64_t poisson(double mean, unsigned short *seed)
{
	uint64_t count = 0;

	if (mean > 50)
		return (uint64_t)llround(mean + sqrt(mean) * normal(seed));

	double product = erand48(seed);

	while (product > exp(-mean)) {
		product *= erand48(seed);
		count++;
	}
	return count;
}

struct scenario {
	uint32_t runs[SIDES];
	double (*noise)(unsigned short *seed);
	double variation; /* of each row from run to run, as a share of its cost */
};

static bool is_marked(const struct scenario *scenario, double share, double ratio,
		      unsigned short *seed)
{
	struct noise noise = sampled(scenario->runs[OLD], scenario->runs[NEW]);
	struct cost by_run[MOST_RUNS];

	for (uint32_t run = 0; run < noise_runs(&noise); run++) {
		double mean = SAMPLES * share * (run < scenario->runs[OLD] ? 1 : ratio);
		uint64_t count = poisson(mean * (1 + scenario->variation * scenario->noise(seed)),
					 seed);

		by_run[run] = (struct cost){ count, count * PERIOD };
	}
	return !noise_explains(&noise, by_run);
}

/* The percentage of tables of equal programs with any change. Row n has 1/n of the first's cost. */
static double false_alarms(struct scenario scenario)
{
	unsigned short seed[] = { 1, 2, 3 };
	double harmonic = 0, percent = 0;

	for (int row = 1; row <= ROWS; row++)
		harmonic += 1.0 / row;
	for (int trial = 0; trial < TRIALS; trial++) {
		bool any = false;

		for (int row = 1; row <= ROWS; row++)
			any |= is_marked(&scenario, 1 / (row * harmonic), 1, seed);
		percent += any * 100.0 / TRIALS;
	}
	print_message("%u against %u, varying by %g%%: %.1f%% of tables\n", scenario.runs[OLD],
		      scenario.runs[NEW], 100 * scenario.variation, percent);
	return percent;
}

TEST(equal_programs_differ_in_at_most_one_table_in_twenty)
{
	static const struct scenario scenarios[] = {
		{ { 1, 1 }, normal, 0 },   { { 1, 9 }, normal, 0 },   { { 3, 3 }, normal, 0 },
		{ { 2, 2 }, normal, 0.2 }, { { 3, 3 }, normal, 0.2 }, { { 5, 5 }, normal, 0.2 },
		{ { 1, 3 }, normal, 0.2 }, { { 3, 1 }, normal, 0.2 }, { { 2, 2 }, skewed, 0.2 },
		{ { 3, 3 }, skewed, 0.2 }, { { 5, 5 }, skewed, 0.2 },
	};

	/* 1.4 is two standard errors of the simulation. */
	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
		assert_true(false_alarms(scenarios[i]) < 5 + 1.4);
}

TEST(fewer_runs_know_less)
{
	assert_true(false_alarms((struct scenario){ { 1, 1 }, normal, 0.2 }) > 90);
	assert_true(false_alarms((struct scenario){ { 1, 2 }, normal, 0.2 }) < 25);
	assert_true(false_alarms((struct scenario){ { 1, 3 }, skewed, 0.2 }) < 10);
}

static double found(struct scenario scenario, double share, double ratio)
{
	unsigned short seed[] = { 1, 2, 3 };
	double percent = 0;

	for (int trial = 0; trial < TRIALS; trial++)
		percent += is_marked(&scenario, share, ratio, seed) * 100.0 / TRIALS;
	print_message("%u against %u, %g%% of the cost, times %g: found in %.1f%%\n",
		      scenario.runs[OLD], scenario.runs[NEW], 100 * share, ratio, percent);
	return percent;
}

TEST(real_changes_are_found)
{
	assert_true(found((struct scenario){ { 3, 3 }, normal, 0.05 }, 0.2, 1.5) > 90);
	assert_true(found((struct scenario){ { 5, 5 }, normal, 0.05 }, 0.05, 1.5) > 90);
	assert_true(found((struct scenario){ { 1, 2 }, normal, 0.05 }, 0.2, 3) > 60);
}

#define IS_NOISE(noise, ...) noise_explains(noise, (struct cost[]){ __VA_ARGS__ })

TEST(time_without_samples_is_neither_exact_nor_one_large_sample)
{
	struct noise noise = sampled(1, 1);

	assert_true(IS_NOISE(&noise, { 0, 500 * MS }, { 0, 505 * MS }));
	assert_false(IS_NOISE(&noise, { 0, 500 * MS }, { 0, 700 * MS }));
	assert_false(IS_NOISE(&noise, { 2, 500 * MS }, { 1, 700 * MS }));
	/* Under 1% there is no such row, so the old run may have had 9 ms. */
	assert_true(IS_NOISE(&noise, { 0, 0 }, { 0, 12 * MS }));
	assert_false(IS_NOISE(&noise, { 0, 0 }, { 48, 12 * MS }));
	assert_false(IS_NOISE(&noise, { 0, 0 }, { 0, 100 * MS }));
}

TEST(exact_counts_are_noise_only_if_the_runs_vary)
{
	struct noise noise = { { { 2, 100 }, { 2, 100 } } };

	assert_false(IS_NOISE(&noise, { 3, 3 }, { 3, 3 }, { 4, 4 }, { 4, 4 }));
	noise.totals_vary = true;
	assert_true(IS_NOISE(&noise, { 3, 3 }, { 3, 3 }, { 4, 4 }, { 4, 4 }));
	assert_false(IS_NOISE(&noise, { 3, 3 }, { 3, 3 }, { 40, 40 }, { 40, 40 }));
}

RUN_TESTS(cmocka_unit_test(equal_programs_differ_in_at_most_one_table_in_twenty),
	  cmocka_unit_test(fewer_runs_know_less), cmocka_unit_test(real_changes_are_found),
	  cmocka_unit_test(time_without_samples_is_neither_exact_nor_one_large_sample),
	  cmocka_unit_test(exact_counts_are_noise_only_if_the_runs_vary))
