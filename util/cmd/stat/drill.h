/* stat --topdown --drill. For the main thread. */
#pragma once

#include "cmd/stat/run.h"

/* A count_producer whose context is the metric plan. Events off the path stay `is_unplanned`. */
bool drill_count(const struct run_request *request, struct host *host, struct run_result *result,
		 struct error *err);
