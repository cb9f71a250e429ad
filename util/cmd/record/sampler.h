/*
 * Events opened for sampling on a target, and the rings that they fill. It knows nothing of files.
 * It borrows the events, the target and the host, and is for the main thread.
 */
#pragma once

#include "cmd/record/callchain_param.h"
#include "cmd/record/rings.h"
#include "pmu/counter/counter_value.h"
#include "pmu/counter/switch_repeat.h"

/* With `off_cpu`, the indexes of the clock and of the context switches. */
enum { WALL_TIME_EVENT, SWITCHES_EVENT };

/* Every field is for reading only. */
struct sampler {
	/* In the order of the evlist: the sampled events, and last the tracker (see attr.h). */
	VECTOR(struct counter) counters;
	struct helper_events helpers; /* in `raw_evlist`, they follow the tracker */
	struct rings *rings;
	struct notes caveats; /* what a reader of the samples must know, substitution aside */
	struct notes advice; /* what concerns only whoever runs the sampler */
	struct strbuf synthesized; /* once started: records of what was already running */
	struct event fallback, switches, tracker;
	bool off_cpu;
	uint64_t started_ns, stopped_ns; /* on the clock of the records, with `off_cpu` */
	struct switch_repeat repeat; /* of the start */
	struct target *target;
	struct callchain_param callchain;
	struct evlist raw_evlist; /* describes the records in the rings */
	const struct evlist *evlist; /* of the same events, once stacks have become call chains */
};

void sampler_free(struct sampler *sampler);
DEFINE_OWNED(sampler);

static inline size_t sampler_sampled_count(const struct sampler *sampler)
{
	return sampler->counters.len - 1;
}

/* Synthesizes records, and enables the events that no exec will. Call before target_start(). */
bool sampler_start(struct sampler *sampler, struct error *err);
/* Enables the events again, if `repeat` says that it is time. */
void sampler_repeat_start(struct sampler *sampler);
/* Stops every event, in tasks that outlive the workload too. The rings keep what they hold. */
void sampler_stop(struct sampler *sampler);

/* A counter that cannot be read gives 0 throughout, and so nothing unsampled or lost. */
static inline struct counter_value counter_read_or_zero(const struct counter *counter)
{
	struct counter_value value;
	struct error ignored;

	return counter_read(counter, &value, &ignored) ? value : (struct counter_value){ 0 };
}
