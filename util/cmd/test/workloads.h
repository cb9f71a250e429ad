/* Small workloads, each built to trigger one kind of event, and which event gets which. */
#pragma once

#include "cmd/test/workload_steps.h"
#include "pmu/event/event.h"

#define TEST_WORKLOAD_STEPS 10

/* The memory that a workload uses, which must be prepared. */
enum test_workload_span {
	SPAN_NEAR_DATA = 1 << 0,
	SPAN_DATA = 1 << 1,
	SPAN_NEAR_CODE = 1 << 2,
	SPAN_CODE = 1 << 3,
};

struct test_workload {
	const char *summary;
	const char *method;
	unsigned spans;
	workload_step *steps[TEST_WORKLOAD_STEPS];
};

/* The baseline that other workloads are compared with. */
extern const struct test_workload quiet_workload;

/* Chooses by the event's generic meaning, or else by its topic, or else a mix. */
const struct test_workload *test_workload_for(const struct event *event, struct host *host);
/* Call before each run, before the counters start. */
void test_workload_prepare(const struct test_workload *workload, struct step_state *state);
/* Stores the expected range, or the error, in `state`. */
void test_workload_run(const struct test_workload *workload, struct step_state *state);
/* Appends what the workload does, with its sizes on this machine. */
void test_workload_describe(const struct test_workload *workload, const struct step_state *state,
			    struct strbuf *out);
