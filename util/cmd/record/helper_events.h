/*
 * Events that a sampler opens for its own use, and that no recording lists. Each serves one sampled
 * event. Sampling works without them, so one that does not open is left out. For the main thread.
 */
#pragma once

#include "pmu/counter/counter.h"

/* How many times as fast as its clock an AUXILIARY_FAST event samples. */
#define FAST_CLOCK_FACTOR 4

enum auxiliary_kind {
	/* Samples without stacks, in rings of their own, for the times when a ring is full. */
	AUXILIARY_BACKUP,
	/* A faster clock, for the times when most tasks end within a period or two. */
	AUXILIARY_FAST,
	/* Writes a task's count on each CPU, as READ records, when the task exits. */
	AUXILIARY_EXIT_COUNT,
	/* Goes with that. It never runs, and keeps the first task's events from being swapped. */
	AUXILIARY_ANCHOR,
	/* For a clock instead: context switches, from which each task's CPU time follows. */
	AUXILIARY_SWITCHES,
};

struct auxiliary {
	enum auxiliary_kind kind;
	uint32_t event; /* the index of the sampled event that it serves */
	struct counter counter; /* disabled at first */
};

static inline bool auxiliary_runs_from_start(const struct auxiliary *auxiliary)
{
	return auxiliary->kind == AUXILIARY_EXIT_COUNT || auxiliary->kind == AUXILIARY_SWITCHES;
}

VECTOR_TYPE(auxiliaries, struct auxiliary);

struct auxiliaries_request {
	const struct counter *sampled;
	size_t sampled_count;
	bool has_default_rate;
	struct target *target;
	struct host *host;
};

void auxiliaries_open(struct auxiliaries *all, const struct auxiliaries_request *request);
void auxiliaries_release(struct auxiliaries *all);
