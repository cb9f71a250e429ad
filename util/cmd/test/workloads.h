/*
 * Small workloads, each built to provoke one kind of event, and which event gets which. They are
 * constant.
 */
#pragma once

#include "cmd/test/workload_steps.h"
#include "pmu/event/event.h"

#define TEST_WORKLOAD_STEPS 10

/* What a workload ranges over, and so what must be prepared. */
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

/* What the others are compared with. */
extern const struct test_workload quiet_provocation;

/* By the event's generic meaning, or else by its topic, or else a mix. */
const struct test_workload *test_workload_for(const struct event *event, struct host *host);
/* Call it before the counters start, and before each run. */
void test_workload_prepare(const struct test_workload *provocation, struct workload_buffers *bench);
/* Leaves its answer or its obstacle, if it has one, in the bench. */
void test_workload_run(const struct test_workload *provocation, struct workload_buffers *bench);
/* Appends what it does, with its sizes on this machine. */
void test_workload_describe(const struct test_workload *provocation,
			    const struct workload_buffers *bench, struct strbuf *out);
