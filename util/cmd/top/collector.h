/*
 * A profile of what a target did lately, kept up to date with no file. It borrows all that it is
 * given, and is for the main thread.
 */
#pragma once

#include "cmd/record/pipeline.h"
#include "cmd/top/sliding_window.h"

struct monitor_request {
	struct sampler *sampler; /* started */
	const struct recording *recording; /* its codec is the sampler's */
	unsigned details; /* a set of enum profile_detail */
	uint64_t window_ns;
};

/* Every field is for reading only. */
struct monitor {
	struct profile *profile; /* with its notes, as of the last refresh */
	struct strbuf heading; /* the target, the window, the rate and the losses */
	bool has_ended; /* the target has, or sampling was stopped */
	bool was_stopped; /* before the target had ended */
	struct sampler *sampler;
	struct modules *modules;
	struct live *live;
	struct window *window;
};

/* Begins to empty the rings, so call it just before target_start(). */
struct monitor *monitor_new(const struct monitor_request *request, struct error *err);
void monitor_free(struct monitor *monitor);
DEFINE_OWNED(monitor);

/* Takes in samples until the target ends or the time is up; with 0, just those that wait. */
bool monitor_follow(struct monitor *monitor, uint64_t deadline_ns, struct error *err);
/* Stops sampling, and takes in the rest. */
bool monitor_stop(struct monitor *monitor, struct error *err);
/* Replaces the profile and the heading. */
void monitor_refresh(struct monitor *monitor);
