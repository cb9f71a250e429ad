/* Accounts for the samples that a stream lacks: lost and throttled. Starts as { 0 }. One thread. */
#pragma once

#include "data/evlist.h"
#include "profile/profile.h"

struct gaps {
	VECTOR(struct event_gaps) events;
	/* When each counter was throttled, or 0 while it runs. */
	VECTOR(uint64_t) throttled_at_ns;
	struct map counters;
};

/* Follows LOST, LOST_SAMPLES, THROTTLE and UNTHROTTLE, and ignores the rest. */
void gaps_apply(struct gaps *gaps, const struct record *record);
/* Sets `lost` in the profile's events, which are the codec's, and adds the notes. */
void gaps_settle(struct gaps *gaps, const struct codec *codec, struct profile *profile);
void gaps_release(struct gaps *gaps);
