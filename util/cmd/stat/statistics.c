/* Means, deviations, and confidence intervals for the difference between two sets of runs. */
#include "cmd/stat/statistics.h"

#include <math.h>

#include "base/student.h"

void stats_add(struct stats *stats, double value)
{
	if (!stats->count++)
		stats->origin = value;
	value -= stats->origin;
	stats->sum += value;
	stats->sum_of_squares += value * value;
}

double stats_mean(const struct stats *stats)
{
	return stats->count ? stats->origin + stats->sum / stats->count : 0;
}

static double variance(const struct stats *stats)
{
	double count = stats->count;

	if (count < 2)
		return 0;
	return fmax(stats->sum_of_squares - stats->sum * stats->sum / count, 0) / (count - 1);
}

double stats_deviation(const struct stats *stats)
{
	return sqrt(variance(stats));
}

/* Two means, and the square of each one's margin: its standard error times their common t. */
struct contrast {
	double base, other;
	double base_noise, other_noise;
};

static struct contrast contrast(const struct stats *baseline, const struct stats *other,
				double confidence)
{
	double a = variance(baseline) / baseline->count, b = variance(other) / other->count;
	double t = 0;

	if (a + b > 0) {
		/* Welch and Satterthwaite's degrees of freedom. */
		double freedom = (a + b) * (a + b) /
				 (a * a / (baseline->count - 1) + b * b / (other->count - 1));

		t = student_quantile(confidence, freedom);
	}
	return (struct contrast){ stats_mean(baseline), stats_mean(other), t * t * a, t * t * b };
}

/* The ratios r for which `other - r * base` is within its margin of 0: a quadratic's roots. */
static struct estimate fieller_percent(struct contrast c)
{
	double leading = c.base * c.base - c.base_noise;
	double centre = (c.base * (c.other - c.base) + c.base_noise) / leading;
	double margin = sqrt(c.other * c.other * c.base_noise + leading * c.other_noise) / leading;

	if (margin == 0)
		centre = (c.other - c.base) / c.base;

	/* A value that is never negative cannot fall by more than 100%. */
	double low = c.other < 0 ? centre - margin : fmax(centre - margin, -1);

	return (struct estimate){ 100 * ((c.other - c.base) / c.base), 100 * low,
				  100 * (centre + margin) };
}

struct change change_between(const struct stats *baseline, const struct stats *other,
			     double confidence)
{
	struct contrast c = contrast(baseline, other, confidence);
	double difference = c.other - c.base, margin = sqrt(c.base_noise + c.other_noise);
	struct change change = {
		.difference = { difference, difference - margin, difference + margin },
		.has_percent = c.base > sqrt(c.base_noise),
		.direction = (difference > margin) - (difference < -margin),
	};

	if (change.has_percent)
		change.percent = fieller_percent(c);
	return change;
}

enum limit_verdict change_against_limit(const struct stats *baseline, const struct stats *other,
					double percent, double confidence)
{
	struct contrast c = contrast(baseline, other, confidence);
	double ratio = 1 + (c.base < 0 ? -percent : percent) / 100;
	/* In hundredths, so that exact counts right at the limit do not round over it. */
	double excess = 100 * (c.other - c.base) - percent * fabs(c.base);
	double margin = 100 * sqrt(c.other_noise + ratio * ratio * c.base_noise);

	if (excess > margin)
		return LIMIT_EXCEEDED;
	return excess <= -margin ? LIMIT_KEPT : LIMIT_UNDECIDED;
}

uint32_t next_look(uint32_t runs, uint32_t most)
{
	return runs > most / 2 ? most : 2 * runs;
}

/* Bonferroni's division of the risk, which holds however the looks and the tests are related. */
double look_confidence(uint32_t first, uint32_t most, size_t tests)
{
	double looks = 1;

	for (uint32_t runs = first; runs < most; runs = next_look(runs, most))
		looks++;
	return 1 - (100 - CONFIDENCE_PERCENT) / (100 * looks * (double)tests);
}
