/* Gathers the facts of a refusal, mostly by trying variants of the event. For the main thread. */
#pragma once

#include "pmu/counter/open_error.h"

/* `counter` is as the last attempt left it: open on the places before the one that refused. */
struct open_failure open_failure_probe(const struct counter *counter,
				       const struct counter_request *request, int cause,
				       struct host *host);
