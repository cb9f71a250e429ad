/* How often an event is sampled, within what the kernel can do. It owns nothing. */
#pragma once

#include "pmu/event/event.h"

#define HIGHEST_FREQUENCY UINT64_MAX /* whatever the kernel allows now */

/* At most one field is not 0. With neither, each event gets the usual rate for its kind. */
struct sample_rate {
	uint64_t frequency_hz;
	uint64_t period; /* in events, or in nanoseconds for a clock */
};

/*
 * Sets the rate in `attr`, unless the event has its own, and notes where it had to be lowered. A
 * clock's round frequency becomes one that is less than 1% below it. Returns whether the rate was
 * asked for as a frequency.
 */
bool sample_rate_apply(struct sample_rate rate, const struct event *event,
		       struct perf_event_attr *attr, struct notes *notes);
/* Whether the rate in `attr` was asked for as a frequency. A slow clock gets a period for it. */
bool sample_rate_is_frequency(const struct event *event, const struct perf_event_attr *attr);
/* The highest frequency that the kernel allows now. */
uint64_t sample_rate_limit_hz(void);
