/* Accounts for the samples that a stream lacks: lost and throttled. Starts as { 0 }. One thread. */
#pragma once

#include "data/evlist.h"
#include "profile/profile.h"

struct lost_stats {
	VECTOR(struct event_lost) events;
	/* When each counter was throttled, or 0 while it runs. */
	VECTOR(uint64_t) throttled_at_ns;
	struct hashmap counters;
};

/* Follows LOST, LOST_SAMPLES, THROTTLE and UNTHROTTLE, and ignores the rest. */
void lost_stats_apply(struct lost_stats *stats, const struct record *record);
/* Sets `lost` in the profile's events, which are the evlist's, and adds the notes. */
void lost_finish(struct lost_stats *stats, const struct evlist *evlist, struct profile *profile);
void lost_stats_release(struct lost_stats *stats);
