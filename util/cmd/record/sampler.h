/*
 * Events opened for sampling on a target, and the rings that they fill. It knows nothing of files.
 * It borrows the events, the target and the machine, and is for the main thread.
 */
#pragma once

#include "cmd/record/callchain.h"
#include "cmd/record/rate.h"
#include "cmd/record/rings.h"

/* With `off_cpu`, the indexes of the clock and of the context switches. */
enum { WALL_TIME_EVENT, SWITCHES_EVENT };

/* Takes the stand-in's name, the events that it stands in for, and the reason. */
#define SUBSTITUTION_NOTE "sampling %s instead of %s: %s"

struct sampler_request {
	const struct event_list *events;
	struct sample_rate rate;
	struct callchain_param stacks;
	uint64_t ring_bytes; /* for each CPU; 0 for the default */
	bool strict; /* refuse, instead of sampling cpu-clock where there is no PMU */
	bool off_cpu; /* sample waits too; takes stacks, and cpu-clock alone at a frequency */
};

/* Every field is for reading only. */
struct sampler {
	/* In the order of the codec's events: those that are sampled, and last the tracker. */
	VECTOR(struct counter) counters;
	struct helper_events helpers; /* in the raw codec, they follow the tracker */
	struct rings *rings;
	struct notes caveats; /* what a reader of the samples must know, substitution aside */
	struct notes advice; /* what concerns only whoever runs the sampler */
	struct strbuf synthesized; /* once started: records of what was there before the rings' */
	struct event fallback, switches, tracker;
	bool off_cpu;
	uint64_t started_ns, stopped_ns; /* on the clock of the records, with `off_cpu` */
	struct target *target;
	struct callchain_param stacks;
	struct evlist raw_evlist; /* of the rings */
	const struct evlist *evlist; /* of the same events, once stacks have become call chains */
};

/* Describes the open events in `evlist`, which must be empty and outlive the sampler. */
struct sampler *sampler_open(const struct sampler_request *request, struct target *target,
			     struct host *host, struct evlist *evlist, struct error *err);
void sampler_free(struct sampler *sampler);
DEFINE_OWNED(sampler);

static inline size_t sampler_sampled_count(const struct sampler *sampler)
{
	return sampler->counters.len - 1;
}

/* Describes what exists, and starts what no exec will. Call just before target_start(). */
bool sampler_start(struct sampler *sampler, struct error *err);
/* Stops every event, in tasks that outlive the workload too. The rings keep what they hold. */
void sampler_stop(struct sampler *sampler);
