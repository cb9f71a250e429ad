/*
 * The figure that makes a count meaningful: a rate, a frequency, or a ratio to another count. It
 * owns nothing.
 */
#pragma once

#include "cmd/stat/counts.h"

struct figure {
	const char *unit; /* static; NULL if there is no figure */
	double value;
	int decimals;
};

/* There is none unless both counts exist, cover the same levels, and the divisor is above zero. */
struct figure figure_derive(const struct counts *counts, const struct scope *scope,
			    const struct tally *tally);
