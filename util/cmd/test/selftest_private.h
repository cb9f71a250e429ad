/* What selftest.c shares with selftest_notes.c. */
#pragma once

#include "cmd/test/selftest.h"
#include "cmd/test/workloads.h"
#include "pmu/counter/counter.h"

/* How a name is to be tried. */
struct plan {
	const struct test_workload *provocation; /* NULL for the user's command */
	const struct pmu *home; /* one that counts it, if some kind of core does not; or NULL */
	bool alone; /* other counters are not reliable beside it */
	bool settled;
	int attempts;
};

struct runner {
	struct selftest *selftest;
	const struct selftest_request *request;
	const struct event_list *events;
	struct host *host;
	struct plan *plans; /* one for each name */
	struct counter *counters; /* one for each event */
	struct workload_buffers bench;
	size_t width; /* how many hardware events a batch may hold */
	size_t command_runs;
	bool interrupted;
};

/* The reasons of a trial that opened and was never counted. They are compared by address. */
extern const char no_free_counter_reason[], never_ran_reason[];

/* Once all has run: drops the trials that an interruption left untried, and adds the notes. */
void runner_add_notes(struct runner *runner);
