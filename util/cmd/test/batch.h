/*
 * Names that are counted together, in one run of a workload. Their hardware events are pinned, so
 * none takes turns: one that finds no free counter says so, and can wait for another batch.
 * A batch starts with its first four fields set, and borrows them. For the main thread.
 */
#pragma once

#include "cmd/stat/counts.h"

struct batch {
	const struct event_list *events;
	struct counter *counters; /* one for each event of the list; they keep why they failed */
	struct host *host;
	pid_t tid; /* 0 for the caller, -1 for the whole system, or a held command's */
	struct ids names; /* indexes into the list's */
	size_t hardware_count; /* of the events that are open */
	/* The leader of a topdown-* event. A batch holds one such event at most. */
	struct event slots_event;
	struct counter slots;
};

/* Opens a name's events, and adds it unless one of its terms is refused. */
bool batch_add(struct batch *batch, size_t name);
/* Why a name was not added. */
const struct counter *batch_refusal(const struct batch *batch, size_t name);
bool batch_start(const struct batch *batch, struct error *err);
/* Stops counting, and fills the readings of its events in `counts`, which is initialised. */
bool batch_finish(const struct batch *batch, struct counts *counts, struct error *err);
/* Closes its counters. */
void batch_release(struct batch *batch);
