/*
 * Moves a sampler's records into a file for as long as the target runs. It borrows all that it is
 * given, and is for the main thread.
 */
#pragma once

#include "data/writer.h"
#include "sample/tally.h"

struct recorder_request {
	struct target *target; /* started */
	struct sampler *sampler;
	struct recording *recording; /* its codec is the sampler's; gains notes and build ids */
	struct data_writer *writer; /* not yet begun */
	struct tallies *tallies;
};

/* After a failure sampling has stopped, the workload runs on, and what was flushed is readable. */
bool recorder_run(const struct recorder_request *request, struct error *err);
