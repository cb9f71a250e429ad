/* Student's t distribution with `freedom` degrees of freedom. Pure arithmetic, for any thread. */
#pragma once

/* The share of the distribution that lies below -t or above t. */
double student_tails(double t, double freedom);
/* The t for which the share `confidence` lies between -t and t. */
double student_quantile(double confidence, double freedom);
