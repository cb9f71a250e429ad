/*
 * Makes a sampler: opens its events and maps its rings. Beside the events that were asked for, it
 * may open a cpu-clock as a fallback for some, and context switches. For the main thread.
 */
#pragma once

#include "cmd/record/attr.h"
#include "cmd/record/sampler.h"

struct sampler_request {
	const struct event_list *events;
	struct attr_options attr;
	uint64_t ring_bytes; /* for each CPU; 0 for the default */
	bool strict; /* refuse, instead of sampling cpu-clock where there is no PMU */
	bool off_cpu; /* sample waits too; needs stacks, and only cpu-clock, at a frequency */
};

/* Describes the open events in `evlist`, which must be empty and outlive the sampler. */
struct sampler *sampler_open(const struct sampler_request *request, struct target *target,
			     struct host *host, struct evlist *evlist, struct error *err);
/* Notes which events the fallback `event` replaces, and why. */
struct note *sampler_note_substitution(const struct evsel *event, struct notes *notes);
