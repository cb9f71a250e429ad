/*
 * Opens a counter. It asks the kernel for what the user wanted, falls back one step at a time
 * (open_fallback.h), and diagnoses only the last failure (open_error.h). For the main thread.
 */
#pragma once

#include "pmu/counter/counter.h"

/* Fills `counter` whatever happens, and returns whether it is open. */
bool counter_open(struct counter *counter, const struct counter_request *request,
		  struct host *host);
/* The calling thread, or a CPU of a PMU outside the cores. `pmu` may be NULL. */
struct open_target counter_probe_target(const struct pmu *pmu);
/*
 * For a request with no leader. If its event needs Intel's `slots`, opens that, with `event` as its
 * storage, and makes the request one for a member.
 */
void counter_open_slots(struct counter *slots, struct event *event, struct counter_request *request,
			struct host *host);
/* Tries an event there, and closes it again. */
bool counter_probe(struct counter *counter, const struct event *event, struct host *host);
