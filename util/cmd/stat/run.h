/*
 * One counting run, from a request to its counts, for stat and compare. It can be repeated, as only
 * the result outlives it. For the main thread.
 */
#pragma once

#include "cmd/stat/counters.h"
#include "pmu/target/control.h"

/* When to count. All zeros mean the whole run, in one piece. */
struct run_timing {
	uint64_t delay_ns; /* before counting is enabled; NO_DEADLINE leaves that to `control` */
	uint64_t timeout_ns; /* after the delay: the command gets SIGTERM, or else the run ends */
	struct control *control; /* or NULL */
	uint64_t interval_ns;
	uint32_t interval_limit; /* counting stops after this many; a command runs on */
	/* Gets each interval's deltas. The first has the notes that are known by then. */
	bool (*show_interval)(void *context, struct counts *delta, struct error *err);
	void *context;
};

struct run_request;
struct run_result;

/* Another way to count: by simulation, or in several passes. `count` works as run_count() does. */
struct count_producer {
	bool (*count)(const struct run_request *request, struct host *host,
		      struct run_result *result, struct error *err);
	const void *context;
};

struct run_request {
	struct count_producer producer; /* all zeros for the kernel's counters */
	struct target_request target; /* borrowed */
	struct stat_counters_request counters;
	struct run_timing timing; /* borrowed */
	bool keeps_input; /* another run may follow, and must read the same standard input */
};

/* It starts as { 0 }, and borrows the request's events. */
struct run_result {
	struct counts counts;
	struct strbuf subject; /* what was measured, for a heading */
	int stop_signal; /* the signal that asked pmt to stop, or 0 */
	/* If the run failed: the status to exit with, or 0 if the failure is pmt's own. */
	int launch_status;
};

/* Replaces `result`. A workload that fails is a result, with its status in `counts.outcome`. */
bool run_count(const struct run_request *request, struct host *host, struct run_result *result,
	       struct error *err);
void run_result_release(struct run_result *result);

static inline void run_timing_release(struct run_timing *timing)
{
	control_free(take(&timing->control));
}
