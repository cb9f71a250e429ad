/* Counts what became of each event's samples. It borrows nothing, and is for the main thread. */
#pragma once

#include "data/record.h"
#include "pmu/counter/counter_value.h"

struct event_stats {
	uint64_t samples;
	uint64_t left_out; /* samples that a stage dropped, such as those of other programs */
	uint64_t lost; /* by the kernel, usually to a full ring, or by pmt's queue */
	uint64_t lost_in_queue; /* the part of `lost` that found pmt's queue full */
	uint64_t dropped; /* by the PMU itself */
	uint64_t throttles;
	uint64_t off_cpu_ns; /* the sum of the periods of its samples of waits */
	struct counter_value totals; /* once sampling has stopped */
	int totals_failure; /* the errno of reading them, or 0 */
};

/* In the order of the sampler's counters. */
VECTOR_TYPE(evlist_stats, struct event_stats);

void event_stats_count(struct event_stats *stats, const struct record *record);
/* Call once the rings have been read for the last time: the last losses leave no record. */
void event_stats_finish(struct event_stats *stats, const struct counter *counter);
