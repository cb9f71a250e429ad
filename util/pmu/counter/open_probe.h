/* Gathers the facts about a failed perf_event_open, for open_error.h. For the main thread. */
#pragma once

#include "pmu/counter/open_error.h"

/* `counter` must still be open on the targets before the one that failed. */
struct open_failure open_failure_probe(const struct counter *counter,
				       const struct counter_request *request, int cause,
				       struct host *host);
