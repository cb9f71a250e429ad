/*
 * Fills the gaps that a full ring leaves, with samples of the backup events: see helper_events.h.
 * It starts as { 0 }, and is for the thread that reads the rings.
 */
#pragma once

#include "base/hashmap.h"
#include "data/record.h"

struct backup {
	bool is_on; /* set it when the backup events are enabled */
	VECTOR(struct ring_gaps) rings;
	struct hashmap ring_by_cpu;
};

void backup_release(struct backup *backup);

/* Takes each record of a ring of stacks. Returns whether it tells of a loss that is made good. */
bool backup_observe(struct backup *backup, const struct record *record);
/* Call when the backup events are enabled, for each CPU whose ring has been full before that. */
void backup_came_late(struct backup *backup, uint32_t cpu);
/*
 * Whether a backup's sample falls in a gap. Call after the ring of stacks of its CPU has been read,
 * and say whether that ring was full at the point where the reading ended.
 */
bool backup_is_needed(struct backup *backup, const struct record *sample, bool ring_was_full);
