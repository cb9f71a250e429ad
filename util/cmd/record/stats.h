/*
 * What became of one event's samples, and the words for it. Tallies borrow nothing. For the main
 * thread.
 */
#pragma once

#include "cmd/record/sampler.h"
#include "pmu/counter/counter_value.h"

struct sample_tally {
	uint64_t samples;
	uint64_t left_out; /* on purpose, as of other programs */
	uint64_t lost; /* by the kernel, usually to a full ring, or shed */
	uint64_t shed; /* by pmt, to a full queue */
	uint64_t dropped; /* by the PMU itself */
	uint64_t throttles;
	struct reading totals; /* once sampling has stopped */
	int totals_failure; /* the errno of reading them, or 0 */
};

/* In the order of the sampler's counters. */
VECTOR_TYPE(tallies, struct sample_tally);

void tallies_init(struct tallies *tallies, const struct sampler *sampler);
void tallies_release(struct tallies *tallies);
void tallies_count(struct tallies *tallies, const struct record *record);
/* Call once the sampler is stopped and drained: losses at the end of a run leave no record. */
void tally_settle(struct sample_tally *tally, const struct counter *counter);
/* Notes what was lost, throttled or multiplexed, and why an event has no samples. */
void tallies_explain(const struct tallies *tallies, const struct sampler *sampler,
		     struct notes *notes);
/* The part of that which a reader of the records could not work out. */
void tallies_explain_multiplexing(const struct tallies *tallies, const struct sampler *sampler,
				  struct notes *notes);
/* The part that is known while sampling goes on. */
void tallies_explain_throttling(const struct tallies *tallies, const struct sampler *sampler,
				struct notes *notes);
