/*
 * Samples faster while most tasks end within a period or two, and would otherwise get no sample.
 * It turns HELPER_FAST_CLOCK on and off, and keeps the samples of either that or the sampled clock.
 * It borrows the sampler, and is for the reader thread until that has stopped.
 */
#pragma once

#include "cmd/record/sampler.h"

struct fast_clock {
	const struct helper_event *helper; /* NULL if there is no fast clock */
	const struct counter *normal; /* the sampled clock */
	bool is_on, was_toggled;
	uint64_t sampled_ns; /* the sum of the periods of the fast samples that were kept */
	/* Of the last update: the normal samples since then, and the exits until then. */
	uint64_t new_samples, exits, due_ns;
	/* Of the last read of the normal clock. */
	uint64_t read_count_ns, read_exits;
};

void fast_clock_init(struct fast_clock *clock, const struct sampler *sampler);
/* Takes every sample of the sample rings. `is_fast` says that it came from the fast clock. */
bool fast_clock_keeps(struct fast_clock *clock, const struct record *sample, bool is_fast);
/* Call after each pass over the rings, with the number of tasks that have exited so far. */
void fast_clock_update(struct fast_clock *clock, uint64_t exits);
