/* Means, spreads, and whether two sets of runs differ. Pure arithmetic, for any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CONFIDENCE_PERCENT 95

/* Of the values so far. It starts as { 0 }. */
struct moments {
	uint32_t count;
	double origin; /* the first value: the sums are of distances from it, which keeps digits */
	double sum, sum_of_squares;
};

void moments_add(struct moments *moments, double value);
double moments_mean(const struct moments *moments);
/* The sample standard deviation, or 0 for fewer than two values. */
double moments_deviation(const struct moments *moments);

/* An estimate, and its interval at CONFIDENCE_PERCENT. */
struct estimate {
	double value, low, high;
};

/* How one mean differs from a baseline's. Each needs at least two values. */
struct change {
	struct estimate difference; /* in the values' unit, by Welch's method */
	struct estimate percent; /* of the baseline, by Fieller's */
	bool has_percent; /* false unless the baseline is clearly above 0 */
	int direction; /* 1 or -1 if the intervals exclude 0, on which they agree; else 0 */
};

struct change change_between(const struct moments *baseline, const struct moments *other);
/* Whether the whole interval lies above a rise of `percent`. From 0, any clear rise does. */
bool change_exceeds(const struct moments *baseline, const struct moments *other, double percent);
