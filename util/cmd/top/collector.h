/*
 * A profile of what a target did lately, kept up to date with no file. It borrows all that it is
 * given, and is for the main thread.
 */
#pragma once

#include "cmd/record/pipeline.h"
#include "cmd/top/sliding_window.h"

struct collector_request {
	struct sampler *sampler; /* started */
	const struct recording *recording; /* its evlist is the sampler's */
	unsigned details; /* a set of enum profile_detail */
	uint64_t window_ns;
};

/* Every field is for reading only. */
struct collector {
	struct profile *profile; /* with its notes, as of the last refresh */
	struct strbuf heading; /* the target, the window, the rate and the losses */
	bool has_ended; /* the target has ended, or sampling was stopped */
	bool was_stopped; /* before the target had ended */
	struct sampler *sampler;
	struct dsos *dsos;
	struct pipeline *pipeline;
	struct sliding_window *window;
};

/* Begins to empty the rings, so call it just before target_start(). */
struct collector *collector_new(const struct collector_request *request, struct error *err);
void collector_free(struct collector *collector);
DEFINE_OWNED(collector);

/* Reads samples until the target ends or the deadline; with 0, only those already queued. */
bool collector_follow(struct collector *collector, uint64_t deadline_ns, struct error *err);
/* Stops sampling, and reads the remaining samples. */
bool collector_stop(struct collector *collector, struct error *err);
/* Replaces the profile and the heading. */
void collector_refresh(struct collector *collector);
