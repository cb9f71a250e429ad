/* How often an event is sampled, within what the kernel can do. It owns nothing. */
#pragma once

#include "event/event.h"

#define HIGHEST_FREQUENCY UINT64_MAX /* whatever the kernel allows now */

/* At most one field is not 0. With neither, each event gets the usual rate for its kind. */
struct sample_rate {
	uint64_t frequency_hz;
	uint64_t period; /* in events, or in nanoseconds for a clock */
};

/* Sets the rate in `attr`, unless the event has its own, and notes where it had to be changed. */
void sample_rate_apply(struct sample_rate rate, const struct event *event,
		       struct perf_event_attr *attr, struct notes *notes);
