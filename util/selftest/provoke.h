/*
 * Small workloads, each built to provoke one kind of event in the calling thread. They leave the
 * process as they found it. One thread.
 */
#pragma once

#include "event/event.h"

/* What workloads keep between runs. It starts as { 0 } and owns its memory. */
struct workbench {
	uint64_t *memory;
};

struct provocation {
	const char *summary;
	/* Runs uncounted before `run`; may be NULL. */
	void (*prepare)(struct workbench *bench);
	/* Returns NULL, or why this machine did not let it provoke its event. */
	const char *(*run)(struct workbench *bench);
};

/* Never NULL. */
const struct provocation *provocation_for(const struct event *event);
void workbench_release(struct workbench *bench);
