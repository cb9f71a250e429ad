/* Tail probabilities and quantiles of Student's t distribution. */
#include "base/student.h"

#include <math.h>

/* The regularised incomplete beta function, by the series of DLMF 8.17.8. For x up to 1/2. */
static double incomplete_beta(double x, double a, double b)
{
	double sum = 0, term = 1;
	int sign;

	for (unsigned n = 0; sum + term != sum; n++) {
		sum += term;
		term *= x * (a + b + n) / (a + 1 + n);
	}
	return sum / a *
	       exp(a * log(x) + b * log1p(-x) + lgamma_r(a + b, &sign) - lgamma_r(a, &sign) -
		   lgamma_r(b, &sign));
}

double student_tails(double t, double freedom)
{
	double x = t * t / (freedom + t * t);

	if (x <= 0.5)
		return 1 - incomplete_beta(x, 0.5, freedom / 2);
	return incomplete_beta(freedom / (freedom + t * t), freedom / 2, 0.5);
}

double student_quantile(double confidence, double freedom)
{
	double low = 0, high = 1;

	while (student_tails(high, freedom) > 1 - confidence)
		high *= 2;
	while (high - low > 1e-12 * high) {
		double middle = (low + high) / 2;

		if (student_tails(middle, freedom) > 1 - confidence)
			low = middle;
		else
			high = middle;
	}
	return high;
}
