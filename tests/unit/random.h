/* Seeded noise for simulations. Each has mean 0 and deviation 1. */
#pragma once

#include <math.h>
#include <stdlib.h>

static inline double normal(unsigned short *seed)
{
	double radius = sqrt(-2 * log(1 - erand48(seed)));

	return radius * cos(2 * M_PI * erand48(seed));
}

static inline double skewed(unsigned short *seed)
{
	return -log(1 - erand48(seed)) - 1;
}
