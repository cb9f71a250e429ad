/*
 * What a counter has counted, over all of its tasks and CPUs. A reading owns nothing. Any thread.
 */
#pragma once

#include "pmu/counter/counter.h"

enum reading_status {
	READING_NOT_COUNTED, /* it opened and never ran */
	READING_COUNTED,
	READING_UNSUPPORTED,
	READING_DENIED,
};

/* Of the CPUs or tasks in a sum that had a counter at all, each scaled by its own times. */
struct reading_parts {
	uint64_t estimate, enabled_ns;
};

struct reading {
	enum reading_status status;
	uint64_t value;
	uint64_t enabled_ns, running_ns;
	uint64_t elsewhere_ns; /* on other kinds of core, once taken out of `enabled_ns` */
	uint64_t lost; /* records that never reached their ring, with PERF_FORMAT_LOST */
	struct reading_parts parts; /* 0 unless it is a sum */
	/* It is pinned and lost its counter, after which the kernel tells nothing. */
	bool was_evicted;
};

static inline bool reading_is_refused(const struct reading *reading)
{
	return reading->status == READING_UNSUPPORTED || reading->status == READING_DENIED;
}

/* The attr with which an event is counted, and can be read here. */
struct perf_event_attr counting_attr(const struct event *event);

/* The value, scaled up to the time enabled. */
uint64_t reading_estimate(const struct reading *reading);
/* Adds the reading of another CPU or task, which is scaled apart. */
void reading_add(struct reading *sum, const struct reading *more);
/* Reads one of the descriptors of a counter. */
bool reading_take_one(const struct counter *counter, const struct descriptor *descriptor,
		      struct reading *reading, struct error *err);
/* Reads and adds up all the descriptors of a counter, whose read_format has both times. */
bool reading_take(const struct counter *counter, struct reading *reading, struct error *err);
