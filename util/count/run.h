/*
 * One run, from a request to its counts: the one way in which anything is counted. It may be
 * called again and again, as nothing outlives it but the result. For the main thread.
 */
#pragma once

#include "count/meter.h"

struct run_request {
	struct target_request target; /* borrowed */
	struct meter_request meter;
};

/* It starts as { 0 }, and borrows the request's events. */
struct run_result {
	struct counts counts;
	struct strbuf subject; /* what was measured, for a heading */
	int stop_signal; /* with which pmt itself was asked to stop, or 0: a series ends here */
	/* If the run failed: the status to exit with, or 0 if the failure is pmt's own. */
	int launch_status;
};

/* Replaces `result`. A workload that fails is a result, with its status in `counts.outcome`. */
bool run_count(const struct run_request *request, struct machine *machine,
	       struct run_result *result, struct error *err);
void run_result_release(struct run_result *result);
