/*
 * Makes up for the samples that a full ring of stacks loses. HELPER_BACKUP events sample at the
 * same moments, without stacks, into rings of their own; their samples are kept only where they
 * fall into a gap. It starts as { sampler, backpressure }, and is for the reader thread.
 */
#pragma once

#include "cmd/record/backpressure.h"
#include "cmd/record/sampler.h"

struct backup {
	const struct sampler *sampler;
	struct backpressure *backpressure;
	bool is_on;
	VECTOR(uint64_t) lost_before; /* by each sampled event, before the backup was enabled */
	VECTOR(struct ring_gaps) rings;
	struct hashmap ring_by_cpu;
	VECTOR(uint64_t) chain;
};

void backup_release(struct backup *backup);

/* Enables the backup events, if there are any. */
void backup_enable(struct backup *backup);
/* Takes each record of a ring of stacks. True for a LOST record that the backup makes up for. */
bool backup_observe(struct backup *backup, const struct record *record);
/* Takes each record of a backup ring, after its CPU's ring of stacks, and queues those needed. */
void backup_add(struct backup *backup, const struct record *record);
/* Once sampling has stopped: the missing samples of an event whose backup was enabled. */
uint64_t backup_count_lost(const struct backup *backup, uint32_t event);
