/*
 * Moves a sampler's records into a file for as long as the target runs. It borrows all that it is
 * given, and is for the main thread.
 */
#pragma once

#include "cmd/record/pipeline.h"
#include "data/writer.h"

struct recorder;

struct recorder_request {
	struct sampler *sampler; /* started */
	const struct pattern *pattern; /* of the programs whose samples are kept, or NULL */
	struct recording *recording; /* its evlist is the sampler's; gains notes and build ids */
	struct data_writer *writer; /* not yet begun */
};

/* Begins to empty the rings, so call it before target_start(). */
struct recorder *recorder_new(const struct recorder_request *request, struct error *err);
void recorder_free(struct recorder *recorder);
DEFINE_OWNED(recorder);

/* After a failure sampling has stopped, the workload runs on, and what was flushed is readable. */
bool recorder_run(struct recorder *recorder, struct error *err);
/* The pipeline has the counts of samples and losses, and their notes. */
const struct pipeline *recorder_pipeline(const struct recorder *recorder);
