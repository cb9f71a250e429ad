/*
 * Events opened for sampling on a target, and the rings that they fill. It knows nothing of files.
 * It borrows the events, the target and the machine, and is for the main thread.
 */
#pragma once

#include "sample/rate.h"
#include "sample/rings.h"

struct sampler_request {
	const struct event_list *events;
	struct sample_rate rate;
	uint64_t ring_bytes; /* for each CPU; 0 for the default */
	bool strict; /* refuse, instead of sampling cpu-clock where there is no PMU */
};

/* Every field is for reading only. */
struct sampler {
	/* In the order of the codec's events: those that are sampled, and last the tracker. */
	VECTOR(struct counter) counters;
	struct rings *rings;
	struct notes caveats; /* what a reader of the samples must know, substitution aside */
	struct notes advice; /* what concerns only whoever runs the sampler */
	struct event stand_in, tracker;
};

/* The kernel's own account of one event, over all of its places. */
struct event_totals {
	uint64_t count;
	uint64_t enabled_ns, running_ns;
	uint64_t lost; /* records that never reached their ring; 0 before Linux 6.0 */
};

/* Describes the open events in `codec`, which must be empty and outlive the sampler. */
struct sampler *sampler_open(const struct sampler_request *request, struct target *target,
			     struct machine *machine, struct codec *codec, struct error *err);
void sampler_free(struct sampler *sampler);
DEFINE_OWNED(sampler);

static inline size_t sampler_sampled_count(const struct sampler *sampler)
{
	return sampler->counters.len - 1;
}

/* Starts what the exec of a workload will not. Call just before target_start(). */
bool sampler_start(struct sampler *sampler, struct error *err);
bool sampler_covers_kernel(const struct sampler *sampler);
/* Stops every event, in tasks that outlive the workload too. The rings keep what they hold. */
void sampler_stop(struct sampler *sampler);
struct event_totals sampler_totals(const struct sampler *sampler, size_t event);
