/*
 * The figure that makes a count meaningful: a rate, a frequency, or a ratio to another count. It
 * owns nothing.
 */
#pragma once

#include "cmd/stat/counts.h"

struct derived_metric {
	const char *unit; /* static; NULL if there is no figure */
	double value;
	int decimals;
};

/* There is none unless both counts exist, cover the same levels, and the divisor is above zero. */
struct derived_metric derived_metric_compute(const struct counts *counts,
					     const struct aggr_row *scope,
					     const struct stat_value *tally);
