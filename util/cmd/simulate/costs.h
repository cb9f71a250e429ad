/* The costs that callgrind counts, and which sums of them stand for which events. */
#pragma once

#include "pmu/event/event.h"

/* In callgrind's order. */
enum cost {
	COST_FETCHES,
	COST_READS,
	COST_WRITES,
	COST_L1_FETCH_MISSES,
	COST_L1_READ_MISSES,
	COST_L1_WRITE_MISSES,
	COST_LL_FETCH_MISSES,
	COST_LL_READ_MISSES,
	COST_LL_WRITE_MISSES,
	COST_CONDITIONAL_BRANCHES,
	COST_CONDITIONAL_MISSES,
	COST_INDIRECT_BRANCHES,
	COST_INDIRECT_MISSES,
	COST_COUNT,
};

struct costs {
	uint64_t of[COST_COUNT];
};

#define SIMULATED_EVENTS_HINT                                                         \
	"--simulate counts instructions, branches, branch-misses, cache-references, " \
	"cache-misses, and the L1 and LLC events"

/*
 * The set of enum cost whose sum is the event; 0, with a reason, if it cannot be simulated. Give it
 * the first event of a name, from a list that was parsed with `simulated` set.
 */
unsigned simulated_costs_of(const struct event *event, const char **reason);
/* Adds a note if the sum of these costs is not quite what a PMU would count. */
void simulated_costs_add_notes(unsigned set, struct notes *notes);

static inline uint64_t costs_sum(const struct costs *costs, unsigned set)
{
	uint64_t sum = 0;

	for (unsigned cost = 0; cost < COST_COUNT; cost++)
		sum += set >> cost & 1 ? costs->of[cost] : 0;
	return sum;
}

static inline void costs_add(struct costs *sum, const struct costs *more)
{
	for (unsigned cost = 0; cost < COST_COUNT; cost++)
		sum->of[cost] += more->of[cost];
}
