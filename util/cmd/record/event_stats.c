/* Counts an event's samples, losses and throttles. sample_notes.c puts them into words. */
#include "cmd/record/event_stats.h"

void event_stats_count(struct event_stats *stats, const struct record *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		stats->samples += !record_is_unsampled(record);
	else if (record->type == PERF_RECORD_LOST)
		stats->lost += record->lost;
	else if (record->type == PERF_RECORD_LOST_SAMPLES)
		stats->dropped += record->lost;
	else if (record->type == PERF_RECORD_THROTTLE)
		stats->throttles++;
}

void event_stats_finish(struct event_stats *stats, const struct counter *counter)
{
	struct error failure;

	/* The samples are good without the totals. */
	if (!counter_read(counter, &stats->totals, &failure))
		stats->totals_failure = failure.cause;
	if (stats->totals_failure || !stats->totals.enabled_ns)
		return;
	/* A LOST record blames whichever event next writes to the ring; this count is exact. */
	if (counter->attr.read_format & PERF_FORMAT_LOST)
		stats->lost = stats->totals.lost + stats->lost_in_queue;
}
