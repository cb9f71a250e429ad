/* The kernel's tracepoints, as tracefs lists them. One thread for each host. */
#pragma once

#include "pmu/host/host.h"

struct tracepoint {
	const char *system, *name;
	uint64_t id; /* for perf_event_attr.config */
	const char *events_folder; /* which holds SYSTEM/NAME */
};

VECTOR_TYPE(tracepoints, struct tracepoint);

/*
 * Appends the tracepoints that match both globs in any letter case, sorted, with their strings in
 * `arena`. If tracefs is not mounted, root gets a private mount, which lasts as long as `host`.
 * Fails, with a hint, if tracefs cannot be mounted or read.
 */
bool tracepoints_find(struct tracepoints *found, struct host *host, const char *system,
		      const char *name, struct arena *arena, struct error *err);

static inline void tracepoints_release(struct tracepoints *tracepoints)
{
	vector_release(tracepoints);
}
