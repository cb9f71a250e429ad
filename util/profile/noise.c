/* The statistical test that tells a change in cost from noise. */
#include "profile/noise.h"

#include "base/student.h"

/*
 * The chance that any row of two equal programs is called changed. Each row gets the part of it
 * that its share of the cost gives it (a weighted Bonferroni correction), so a verdict does not
 * depend on how many other rows a view has.
 */
#define TABLE_RISK 0.05
#define MOST_ROW_RISK 0.01
/* Three runs give one degree of freedom, whose critical t of 64 would call a tripled cost noise. */
#define MIN_DEGREES_OF_FREEDOM 2
/* The variance of a count that is one of two neighbouring numbers, and may repeat by chance. */
#define LEAST_RUN_VARIANCE 0.25

static const struct cost *runs_of(const struct noise *noise, const struct cost *by_run, size_t side)
{
	return side == OLD ? by_run : by_run + noise->sides[OLD].runs;
}

struct mean_cost noise_mean(const struct noise *noise, const struct cost *by_run, size_t side)
{
	const struct cost *costs = runs_of(noise, by_run, side);
	uint32_t runs = noise->sides[side].runs;
	struct cost sum = { 0 };

	for (uint32_t i = 0; i < runs; i++)
		cost_add(&sum, costs[i]);
	return (struct mean_cost){ (double)sum.samples / runs, (double)sum.period / runs };
}

/*
 * The number of samples is taken to be Poisson, so the variance of a cost is the cost times the
 * period of a sample, which this returns. A period that no sample covers counts as the samples
 * that it might have had.
 */
static double variance_per_period(const struct noise_side *side, struct mean_cost cost)
{
	double tick = (double)side->tick_ns;

	if (cost.samples == 0 || cost.period == 0)
		return tick > 0 ? tick : side->mean_period;
	/* A wait is timed exactly, so it adds only the variance of one sampling period. */
	if (tick > 0)
		return tick * fmin(1, tick * cost.samples / cost.period);
	return fmin(cost.period / cost.samples, side->longest_period);
}

/*
 * The variance of the difference between the means. With few samples, an estimate from each side's
 * own cost and one from their common cost can each be too low, so this is the larger.
 */
static double sampling_variance(const struct noise *noise, const struct mean_cost *means)
{
	double per_period[SIDES], own = 0;

	for (size_t i = 0; i < SIDES; i++) {
		const struct noise_side *side = &noise->sides[i];
		double each = variance_per_period(side, means[i]);

		per_period[i] = each / side->runs;
		/* A cost with no sample could as well have had one. */
		own += per_period[i] * fmax(means[i].period, per_period[i]);
	}
	return fmax(own, per_period[OLD] * means[NEW].period + per_period[NEW] * means[OLD].period);
}

/* Student's test. Equal programs vary alike, so a side with one run takes the other's spread. */
static double chance_from_spread(const struct noise *noise, const struct cost *by_run,
				 const struct mean_cost *means, double change)
{
	double squares = 0, scale = 0, freedom = noise_runs(noise) - SIDES;

	for (size_t side = 0; side < SIDES; side++) {
		const struct cost *costs = runs_of(noise, by_run, side);

		for (uint32_t i = 0; i < noise->sides[side].runs; i++)
			squares += pow((double)costs[i].period - means[side].period, 2);
		scale += 1.0 / noise->sides[side].runs;
	}

	double variance = fmax(squares / freedom, noise->totals_vary ? LEAST_RUN_VARIANCE : 0);

	if (variance == 0)
		return 0;
	return student_tails(change / sqrt(variance * scale),
			     fmax(freedom, MIN_DEGREES_OF_FREEDOM));
}

/* How much of an [unsampled] row may be hidden on the side that has none. */
static double hidden_period(const struct noise *noise, const struct mean_cost *means)
{
	size_t smaller = means[OLD].period < means[NEW].period ? OLD : NEW;

	if (means[OLD].samples > 0 || means[NEW].samples > 0 || means[smaller].period > 0)
		return 0;
	return UNSAMPLED_NOTABLE_PERCENT / 100 * noise->sides[smaller].total;
}

bool noise_explains(const struct noise *noise, const struct cost *by_run)
{
	const struct mean_cost means[SIDES] = { noise_mean(noise, by_run, OLD),
						noise_mean(noise, by_run, NEW) };
	double change = fabs(means[NEW].period - means[OLD].period) - hidden_period(noise, means);

	if (change <= 0)
		return true;

	double share = (means[OLD].period + means[NEW].period) /
		       fmax(noise->sides[OLD].total + noise->sides[NEW].total, 1);
	double risk = fmin(TABLE_RISK * share, MOST_ROW_RISK);
	double variance = sampling_variance(noise, means);

	if (variance > 0 && erfc(change / sqrt(2 * variance)) >= risk)
		return true;
	return noise_has_spread(noise) && chance_from_spread(noise, by_run, means, change) >= risk;
}

const char *noise_name(const struct noise *noise)
{
	if (noise_has_spread(noise))
		return "the noise between runs";
	return noise_is_sampled(noise) ? "sampling noise" : NULL;
}
