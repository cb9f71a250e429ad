/*
 * Finds out which events really count: each is opened alone on the calling thread, around a
 * workload that provokes it. The results start as { 0 }, borrow the events and own the rest.
 */
#pragma once

#include "event/event.h"

enum trial_status {
	TRIAL_ACTIVE,
	TRIAL_INACTIVE, /* it had a counter throughout, and stayed at 0 */
	TRIAL_UNSUPPORTED,
	TRIAL_DENIED,
	TRIAL_STATUS_COUNT,
};

struct trial {
	const struct event *event;
	enum trial_status status;
	uint64_t count; /* if it is active or inactive */
	const char *unit; /* or NULL */
	const char *workload; /* what ran, or NULL */
	const char *reason; /* why it is not active */
	bool scaled, user_only;
};

struct selftest {
	VECTOR(struct trial) trials; /* one for each event */
	struct notes notes;
	struct arena arena;
};

/* Appends the 50 generic events that the kernel has had since 2.6.31. */
bool selftest_add_classic_events(struct event_list *events, struct machine *machine,
				 struct error *err);
bool selftest_run(struct selftest *selftest, const struct event_list *events,
		  struct machine *machine, struct error *err);
void selftest_release(struct selftest *selftest);
