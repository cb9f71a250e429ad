/* A counter's value, time enabled and time running. It owns nothing. Any thread. */
#pragma once

#include "pmu/counter/counter.h"

enum count_status {
	COUNT_NOT_COUNTED, /* it opened and never ran */
	COUNT_COUNTED,
	COUNT_UNSUPPORTED,
	COUNT_DENIED,
};

/* Totals over the CPUs or tasks of a sum on which the event ran, each scaled by its own times. */
struct counter_value_parts {
	uint64_t estimate, enabled_ns;
};

struct counter_value {
	enum count_status status;
	uint64_t value;
	uint64_t enabled_ns, running_ns;
	uint64_t elsewhere_ns; /* on other kinds of core, once taken out of `enabled_ns` */
	uint64_t lost; /* records that never reached their ring, with PERF_FORMAT_LOST */
	struct counter_value_parts parts; /* set by counter_value_add() */
	/* A pinned event lost its hardware counter, after which read() returns no data. */
	bool was_evicted;
};

static inline bool counter_value_is_unavailable(const struct counter_value *count)
{
	return count->status == COUNT_UNSUPPORTED || count->status == COUNT_DENIED;
}

/* The event's attr, with no sampling and with the read_format that counter_read() needs. */
struct perf_event_attr counting_attr(const struct event *event);

/* The value, scaled up to the time enabled. */
uint64_t counter_value_scaled(const struct counter_value *count);
/* Adds the count of another CPU or task. Each is scaled by its own times. */
void counter_value_add(struct counter_value *sum, const struct counter_value *more);
bool counter_read_one(const struct counter *counter, const struct counter_fd *counter_fd,
		      struct counter_value *count, struct error *err);
/* Reads and adds up all the descriptors of a counter, whose read_format has both times. */
bool counter_read(const struct counter *counter, struct counter_value *count, struct error *err);
