/* Runs a command under callgrind, for --simulate. For the main thread. */
#pragma once

#include "cmd/simulate/simulation.h"

/* After a success there may be no task, as after a kill -9; `partial_reason` then says why. */
bool simulation_run(struct simulation *simulation, const struct simulation_request *request,
		    struct host *host, struct error *err);
