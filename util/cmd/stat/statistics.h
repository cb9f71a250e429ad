/* Means, spreads, and whether two sets of runs differ. Pure arithmetic, for any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CONFIDENCE_PERCENT 95

/* Of the values so far. It starts as { 0 }. */
struct stats {
	uint32_t count;
	double origin; /* the first value: the sums are of distances from it, which keeps digits */
	double sum, sum_of_squares;
};

void stats_add(struct stats *moments, double value);
double stats_mean(const struct stats *moments);
/* The sample standard deviation, or 0 for fewer than two values. */
double stats_deviation(const struct stats *moments);

/* An estimate, and its interval. */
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

/* `confidence` is that of the intervals, from 0 to 1. */
struct change change_between(const struct stats *baseline, const struct stats *other,
			     double confidence);

enum limit_verdict { LIMIT_KEPT, LIMIT_UNDECIDED, LIMIT_EXCEEDED };

/* Where the interval lies against a rise of `percent`. From 0, any clear rise exceeds it. */
enum limit_verdict change_against_limit(const struct stats *baseline, const struct stats *other,
					double percent, double confidence);

/*
 * A group-sequential test: limits are judged after some runs, and while one is undecided, again
 * after twice as many, up to `most`. This is the number for the look that follows one at `runs`.
 */
uint32_t next_look(uint32_t runs, uint32_t most);
/*
 * The confidence that each interval needs, so that those of `tests` limits, at every look from
 * `first` runs to `most`, all hold at once with CONFIDENCE_PERCENT.
 */
double look_confidence(uint32_t first, uint32_t most, size_t tests);
