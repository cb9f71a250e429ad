/* The rate, frequency or ratio that is printed beside a count: perf's "shadow stat". */
#pragma once

#include "cmd/stat/counts.h"

struct derived_metric {
	const char *unit; /* static; NULL if there is no metric */
	double value;
	int decimals;
};

/* There is no metric unless both counts exist, exclude the same, and the divisor is above zero. */
struct derived_metric derived_metric_compute(const struct counts *counts,
					     const struct aggr_row *row,
					     const struct stat_value *value);
