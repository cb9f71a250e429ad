/*
 * Small workloads, each built to provoke one kind of event, and which event gets which. They are
 * constant.
 */
#pragma once

#include "cmd/test/workload_steps.h"
#include "pmu/event/event.h"

#define PROVOCATION_STEPS 10

/* What a workload ranges over, and so what must be prepared. */
enum provocation_span {
	SPAN_NEAR_DATA = 1 << 0,
	SPAN_DATA = 1 << 1,
	SPAN_NEAR_CODE = 1 << 2,
	SPAN_CODE = 1 << 3,
};

struct provocation {
	const char *summary;
	const char *method;
	unsigned spans;
	bench_step *steps[PROVOCATION_STEPS];
};

/* What the others are compared with. */
extern const struct provocation quiet_provocation;

/* By the event's generic meaning, or else by its topic, or else a mix. */
const struct provocation *provocation_for(const struct event *event, struct machine *machine);
/* Call it before the counters start, and before each run. */
void provocation_prepare(const struct provocation *provocation, struct bench *bench);
/* Leaves its answer or its obstacle, if it has one, in the bench. */
void provocation_run(const struct provocation *provocation, struct bench *bench);
/* Appends what it does, with its sizes on this machine. */
void provocation_describe(const struct provocation *provocation, const struct bench *bench,
			  struct strbuf *out);
