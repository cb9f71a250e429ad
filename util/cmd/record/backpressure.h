/*
 * What goes into the queue, and what is given up when its reader falls behind: first the far ends
 * of stacks, then samples, and only when it is full the records that give samples their names.
 * For the queue's writer.
 */
#pragma once

#include "cmd/record/queue.h"
#include "data/evlist.h"

/* In `misc` of a queued sample whose stack was trimmed. The kernel never sets it. */
#define SAMPLE_WAS_TRIMMED PERF_RECORD_MISC_EXT_RESERVED

struct shedding {
	uint64_t total; /* of the event's records that found no room */
	uint64_t unannounced; /* the losses, the kernel's too, that no LOST record tells of yet */
	uint64_t latest_ns;
};

struct intake {
	struct queue *queue;
	const struct codec *codec;
	size_t limit_bytes;
	struct shedding *shed; /* for each event */
	struct strbuf scratch;
	bool is_hurried; /* set it while the writer itself is short of time */
};

/* Borrows the queue and the codec. */
void intake_init(struct intake *intake, struct queue *queue, const struct codec *codec,
		 size_t limit_bytes);
void intake_release(struct intake *intake);

/* Of a sample's stack it copies only what the kernel filled. */
void intake_add(struct intake *intake, const struct record *record);
/* The same for a sample of another event of that layout, which gets the id of `sample->event`. */
void intake_add_renamed(struct intake *intake, const struct record *sample);
/* Adds LOST records for what was shed, if there is room again or this is the last chance. */
void intake_announce_losses(struct intake *intake, bool is_last);
