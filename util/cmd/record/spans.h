/*
 * Pairs the record that begins something in a thread, such as a wait, with the record that ends
 * it. A thread has at most one open span. A span that lost records may have interrupted is counted
 * and left out, so that none is stretched across a gap. It starts as { on_span, context }, takes
 * records in time order, and is for one thread.
 */
#pragma once

#include "base/hashmap.h"
#include "data/record.h"

struct span {
	uint32_t pid, tid, cpu; /* where it began */
	uint64_t tag; /* as given to spans_begin() */
	uint64_t begin_ns, end_ns;
	VECTOR(uint64_t) callchain; /* as given to spans_set_callchain(), or empty */
};

struct spans {
	/* Gets each span as it ends. The span lasts until the call returns. */
	void (*on_span)(void *context, const struct span *span);
	void *context;
	uint64_t last_loss_ns; /* raise it to the time of each loss, as soon as that is known */
	uint64_t left_out; /* how many spans began before a loss */
	VECTOR(struct thread_span) threads;
	struct hashmap thread_by_tid;
};

void spans_release(struct spans *spans);

/* Takes every record, to learn which threads start and exit. */
void spans_track_threads(struct spans *spans, const struct record *record);
/* Forgets the open span of the record's thread, and its call chain. */
void spans_cancel(struct spans *spans, const struct record *record);
/* Gives the sample's call chain to the next span of its thread, and cancels an open one. */
void spans_set_callchain(struct spans *spans, const struct record *sample);
/* Begins a span at the record's thread, CPU and time, and cancels an open one. */
void spans_begin(struct spans *spans, const struct record *record, uint64_t tag);
/* Ends the open span of the record's thread, if there is one. */
void spans_end(struct spans *spans, const struct record *record);
void spans_end_all(struct spans *spans, uint64_t time_ns);
