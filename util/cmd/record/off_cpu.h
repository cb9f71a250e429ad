/*
 * Turns context switches into samples of wall time. It holds the stack with which a thread left
 * its CPU, and when the thread comes back gives one sample that weighs as much as the wait.
 * It borrows the sampler, which was opened for `off_cpu`. One thread.
 */
#pragma once

#include "cmd/record/stats.h"

struct waits;

struct waits *waits_new(const struct sampler *sampler);
void waits_free(struct waits *waits);

/* Takes each record other than a sample as soon as it is known, to learn of losses early. */
void waits_preview(struct waits *waits, const struct record *record);
/*
 * Takes finished records in time order, and returns whether to keep one. A switch that ends a
 * wait is replaced with its sample, which lasts until the next call.
 */
bool waits_apply(struct waits *waits, struct record *record);
/* Call after the last record, with settled tallies, until it is false: the waits still open. */
bool waits_take_unfinished(struct waits *waits, const struct evlist_stats *all_stats,
			   struct record *sample);
/* Notes the waits that lost records made it leave out. */
void waits_add_notes(const struct waits *waits, struct notes *notes);

static inline bool record_is_switch(const struct record *record)
{
	return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}
