/*
 * The first step of sampler_open(): which events a sampler opens. Beside those that were asked for,
 * there may be a cpu-clock that stands in for some, and context switches. For the main thread.
 */
#pragma once

#include "cmd/record/sampler.h"

/* Fills the counters, the tracker last, and describes them in `evlist` and in the raw codec. */
bool sampler_open_events(struct sampler *sampler, const struct sampler_request *request,
			 struct host *host, struct evlist *evlist, struct error *err);
