#include "profile/noise.h"

#include <math.h>

double noise_period(const struct profile_event *event)
{
	if (profile_event_is_simulated(event) || event->period == event->samples)
		return 0;
	return (double)event->period / (double)MAX(event->samples, 1);
}

/* The number of samples is taken to be Poisson; a cost with none could as well have had one. */
static double variance(struct cost cost, const struct profile_event *event)
{
	double each = noise_period(event);
	uint64_t count = cost.samples;

	if (each == 0)
		return 0;
	if (event->tick_ns) {
		/* Waits are measured, so the only chance is in as many ticks as the cost could
		 * hold. */
		each = (double)event->tick_ns;
		count = MIN(count, cost.period / event->tick_ns);
	} else if (count) {
		each = (double)cost.period / (double)count;
	}
	return each * each * (double)MAX(count, 1);
}

bool change_is_noise(struct cost old, const struct profile_event *old_event, struct cost new,
		     const struct profile_event *new_event)
{
	double deviation = sqrt(variance(old, old_event) + variance(new, new_event));

	return fabs((double)new.period - (double)old.period) <= NOISE_DEVIATIONS * deviation;
}
