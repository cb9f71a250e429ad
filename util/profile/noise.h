/*
 * Whether a change in cost between old and new runs may be chance. Every view of a difference
 * asks here; pmt-diff(1) describes the rule. Pure arithmetic, for any thread.
 */
#pragma once

#include <math.h>

#include "profile/calltree.h"

enum { OLD, NEW, SIDES };

/* How one side measured an event. */
struct noise_side {
	uint32_t runs; /* at least 1 */
	double total; /* the period of a run, on average */
	/* The mean and the longest period of a sample; 0 if every occurrence was counted. */
	double mean_period, longest_period;
	uint64_t tick_ns; /* as in struct profile_event */
};

struct noise {
	struct noise_side sides[SIDES];
	bool totals_vary; /* between the runs of a side */
};

struct mean_cost {
	double samples, period;
};

/* For printing a mean to programs: a whole number stays one. */
static inline int mean_decimals(double mean)
{
	return mean == floor(mean) ? 0 : 3;
}

/* An array "by run" has a cost for each, the old ones first. A run that lacks the row has 0. */
static inline uint32_t noise_runs(const struct noise *noise)
{
	return noise->sides[OLD].runs + noise->sides[NEW].runs;
}

struct mean_cost noise_mean(const struct noise *noise, const struct cost *by_run, size_t side);
bool noise_explains(const struct noise *noise, const struct cost *by_run);

/* Whether a side has several runs, which show how the program itself varies. */
static inline bool noise_has_spread(const struct noise *noise)
{
	return noise_runs(noise) > SIDES;
}

static inline bool noise_is_sampled(const struct noise *noise)
{
	return noise->sides[OLD].mean_period > 0 || noise->sides[NEW].mean_period > 0;
}

/* What a change is "within" if it is noise, or NULL if no change can be. */
const char *noise_name(const struct noise *noise);
