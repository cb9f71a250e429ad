/*
 * Events that a sampler opens for its own use, and that no recording lists. Each serves one sampled
 * event. Sampling works without them, so one that does not open is left out. For the main thread.
 */
#pragma once

#include "pmu/counter/counter.h"

/* How many times as fast as the sampled clock a HELPER_FAST_CLOCK event samples. */
#define FAST_CLOCK_FACTOR 4

enum helper_kind {
	/* Samples without stacks, in rings of their own, for the times when a ring is full. */
	HELPER_BACKUP,
	/* A faster clock, for the times when most tasks end within a period or two. */
	HELPER_FAST_CLOCK,
	/* Writes a task's count on each CPU, as READ records, when the task exits. */
	HELPER_EXIT_COUNT,
	/* Never runs. It keeps the kernel from swapping the first task's HELPER_EXIT_COUNT. */
	HELPER_ANCHOR,
	/* For a clock, in place of those two: context switches, which give each task's CPU time. */
	HELPER_SWITCHES,
};

struct helper_event {
	enum helper_kind kind;
	uint32_t event; /* the index of the sampled event that it serves */
	struct counter counter; /* disabled at first */
};

static inline bool helper_runs_from_start(const struct helper_event *helper)
{
	return helper->kind == HELPER_EXIT_COUNT || helper->kind == HELPER_SWITCHES;
}

VECTOR_TYPE(helper_events, struct helper_event);

struct helper_events_request {
	const struct counter *sampled;
	size_t sampled_count;
	bool has_default_rate;
	struct target *target;
	struct host *host;
};

void helper_events_open(struct helper_events *all, const struct helper_events_request *request);
void helper_events_release(struct helper_events *all);

/* The helper of that kind which serves the sampled `event`, or NULL. */
const struct helper_event *helper_events_find(const struct helper_events *all,
					      enum helper_kind kind, uint32_t event);
