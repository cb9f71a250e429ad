/*
 * Opens a counter. It asks the kernel for what the user wanted, falls back one step at a time
 * (open_fallback.h), and diagnoses only the last failure (open_error.h). For the main thread.
 */
#pragma once

#include "pmu/counter/counter.h"

/* Fills `counter` whatever happens, and returns whether it is open. */
bool counter_open(struct counter *counter, const struct counter_request *request,
		  struct host *host);
/* Where to try an event: the calling thread, or a CPU of an uncore PMU. `pmu` may be NULL. */
struct open_target counter_probe_target(const struct pmu *pmu);
/*
 * If the request's event needs Intel's `slots` as its leader, opens `slots` and makes it the
 * request's leader. The request must have none. `event` is storage for the `slots` event.
 */
void counter_open_slots(struct counter *slots, struct event *event, struct counter_request *request,
			struct host *host);
/* Opens an event on counter_probe_target() and closes it again. Returns whether it opened. */
bool counter_probe(struct counter *counter, const struct event *event, struct host *host);
