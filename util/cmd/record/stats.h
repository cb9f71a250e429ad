/*
 * What became of one event's samples, and the words for it. Tallies borrow nothing. For the main
 * thread.
 */
#pragma once

#include "cmd/record/sampler.h"
#include "pmu/counter/counter_value.h"

struct event_stats {
	uint64_t samples;
	uint64_t left_out; /* on purpose, as of other programs */
	uint64_t lost; /* by the kernel, usually to a full ring, or shed */
	uint64_t lost_in_queue; /* by pmt, to a full queue */
	uint64_t dropped; /* by the PMU itself */
	uint64_t throttles;
	struct counter_value totals; /* once sampling has stopped */
	int totals_failure; /* the errno of reading them, or 0 */
};

/* In the order of the sampler's counters. */
VECTOR_TYPE(evlist_stats, struct event_stats);

void evlist_stats_init(struct evlist_stats *all_stats, const struct sampler *sampler);
void evlist_stats_release(struct evlist_stats *all_stats);
void evlist_stats_count(struct evlist_stats *all_stats, const struct record *record);
/* Call once the sampler is stopped and drained: losses at the end of a run leave no record. */
void event_stats_finish(struct event_stats *stats, const struct counter *counter);
/* Notes what was lost, throttled or multiplexed, and why an event has no samples. */
void evlist_stats_add_notes(const struct evlist_stats *all_stats, const struct sampler *sampler,
			    struct notes *notes);
/* The part of that which a reader of the records could not work out. */
void evlist_stats_note_multiplexing(const struct evlist_stats *all_stats,
				    const struct sampler *sampler, struct notes *notes);
/* The part that is known while sampling goes on. */
void evlist_stats_note_throttling(const struct evlist_stats *all_stats,
				  const struct sampler *sampler, struct notes *notes);
