/*
 * Finds out which events really count, and whether they count right. Events are opened in batches
 * that fit the counters, around a workload that triggers them or around the user's command. The
 * results start as { 0 }, borrow the events and own the rest. For the main thread.
 */
#pragma once

#include "pmu/event/event.h"

struct selftest_request {
	const struct event_list *events;
	bool system_wide; /* count on every CPU, not only in the workload */
	char *const *argv; /* a command to run, once for each batch, in place of pmt's workloads */
};

enum test_status {
	TEST_ACTIVE,
	TEST_INACTIVE, /* it had a counter throughout, and stayed at 0 */
	TEST_UNSUPPORTED,
	TEST_DENIED,
	TEST_STATUS_COUNT,
};

enum verdict {
	VERDICT_NONE, /* there is nothing to compare the count with */
	/* Against an expected count. */
	VERDICT_RIGHT,
	VERDICT_WRONG,
	/* Against a quiet workload. */
	VERDICT_RESPONDS,
	VERDICT_FLAT,
	VERDICT_COUNT,
};

struct test_result {
	const struct event_name *name;
	enum test_status status;
	enum verdict verdict;
	int64_t count; /* if it is active or inactive */
	int64_t expected; /* if the verdict is right or wrong */
	int64_t quiet; /* if the verdict is responds or flat */
	const char *unit; /* or NULL */
	const char *workload; /* which of pmt's ran, or NULL */
	const char *reason; /* why it is not active */
	const char *explanation; /* what the workload does and how it was judged, or NULL */
	bool scaled, user_only, lacks_pmu;
};

struct selftest {
	VECTOR(struct test_result) results; /* one for each name */
	int exit_status; /* of the command's last run, as in struct target_outcome */
	struct notes notes;
	struct arena arena;
};

/* If the command could not start, it fails with 126 or 127 in `exit_status`. */
bool selftest_run(struct selftest *selftest, const struct selftest_request *request,
		  struct host *host, struct error *err);
void selftest_release(struct selftest *selftest);
