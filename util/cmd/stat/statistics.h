/* Means, spreads, and whether two sets of runs differ. Pure arithmetic, for any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CONFIDENCE_PERCENT 95

/* A running mean and variance. It starts as { 0 }. */
struct stats {
	uint32_t count;
	double origin; /* the first value; the sums are of offsets from it, for precision */
	double sum, sum_of_squares;
};

void stats_add(struct stats *stats, double value);
double stats_mean(const struct stats *stats);
/* The sample standard deviation, or 0 for fewer than two values. */
double stats_deviation(const struct stats *stats);

/* An estimate, and its confidence interval. */
struct estimate {
	double value, low, high;
};

/* How one mean differs from a baseline's. Each needs at least two values. */
struct change {
	struct estimate difference; /* in the values' unit, by Welch's method */
	struct estimate percent; /* of the baseline, by Fieller's method */
	bool has_percent; /* false unless the baseline is clearly above 0 */
	int direction; /* 1 or -1 if the intervals exclude 0, on which they agree; else 0 */
};

/* `confidence` is that of the intervals, from 0 to 1. */
struct change change_between(const struct stats *baseline, const struct stats *other,
			     double confidence);

enum limit_verdict { LIMIT_KEPT, LIMIT_UNDECIDED, LIMIT_EXCEEDED };

/* Compares the confidence interval with a rise of `percent`. From 0, any clear rise exceeds it. */
enum limit_verdict change_against_limit(const struct stats *baseline, const struct stats *other,
					double percent, double confidence);

/*
 * A group-sequential test: limits are checked after some runs (a "look"), and while one is
 * undecided, again after twice as many, up to `most`. Returns the next look's number of runs.
 */
uint32_t next_look(uint32_t runs, uint32_t most);
/*
 * The confidence that each interval needs, so that those of `tests` limits, at every look from
 * `first` runs to `most`, all hold at once with CONFIDENCE_PERCENT.
 */
double look_confidence(uint32_t first, uint32_t most, size_t tests);
