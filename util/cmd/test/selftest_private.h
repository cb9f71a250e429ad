/* What selftest.c shares with selftest_notes.c. */
#pragma once

#include "cmd/test/selftest.h"
#include "cmd/test/workloads.h"
#include "pmu/counter/counter.h"

/* How an event name is to be tested. */
struct test_plan {
	const struct test_workload *workload; /* NULL for the user's command */
	const struct pmu *only_pmu; /* a PMU that counts it, if some core PMU does not; or NULL */
	bool alone; /* other counters are not reliable beside it, so it runs alone */
	bool done;
	int attempts;
};

struct runner {
	struct selftest *selftest;
	const struct selftest_request *request;
	const struct event_list *events;
	struct host *host;
	struct test_plan *plans; /* one for each name */
	struct counter *counters; /* one for each event */
	struct step_state step_state;
	size_t width; /* how many hardware events a batch may hold */
	size_t command_runs;
	bool interrupted;
};

/* Why an event that opened was never counted. They are compared by address. */
extern const char no_free_counter_reason[], never_ran_reason[];

/* Call at the end: drops the results that an interruption left untested, and adds the notes. */
void runner_add_notes(struct runner *runner);
