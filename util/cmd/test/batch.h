/*
 * Event names that are counted together, in one run of a workload. Hardware events are pinned, so
 * none is multiplexed: one that gets no counter can wait for another batch. Set the first four
 * fields, which are borrowed, and zero the rest. For the main thread.
 */
#pragma once

#include "cmd/stat/counts.h"

struct batch {
	const struct event_list *events;
	struct counter *counters; /* one for each event of the list; they keep why they failed */
	struct host *host;
	pid_t tid; /* 0 for the caller, -1 for the whole system, or a held command's pid */
	struct ids names; /* indexes into the list's names */
	size_t hardware_count; /* how many hardware events are open */
	/* The leader of a topdown-* event. A batch holds one such event at most. */
	struct event slots_event;
	struct counter slots;
};

/* Opens a name's events, and adds the name unless one of its terms fails to open. */
bool batch_add(struct batch *batch, size_t name);
/* The counter that kept a name from being added, or NULL. */
const struct counter *batch_failed_counter(const struct batch *batch, size_t name);
bool batch_start(const struct batch *batch, struct error *err);
/* Stops counting, and reads the batch's events into `counts`, which is initialised. */
bool batch_finish(const struct batch *batch, struct counts *counts, struct error *err);
void batch_release(struct batch *batch);
