/* stat --no-multiplex: one run for each set of events that fits. For the main thread. */
#pragma once

#include "cmd/stat/run.h"

/* As run_count(). The times are those of the first run. A run that fails is the last. */
bool multipass_count(const struct run_request *request, struct host *host,
		     struct run_result *result, struct error *err);
