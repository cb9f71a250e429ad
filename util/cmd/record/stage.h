/*
 * A stage of the recorder's pipeline. Every record passes through the stages in time order, and
 * each may change it, drop it, or emit new ones. To add a stage, define
 * `const struct stage_ops NAME_stage` in a new file, and add a line to FOR_EACH_STAGE.
 * Stages run on the main thread.
 */
#pragma once

#include "cmd/record/sampler.h"
#include "code/task/tasks.h"
#include "pmu/target/exec_pattern.h"

/* In the order in which they see records and add notes. */
/* clang-format off */
#define FOR_EACH_STAGE(STAGE) \
	STAGE(jit_maps)       \
	STAGE(unsampled)      \
	STAGE(follow_exec)    \
	STAGE(sample_notes)   \
	STAGE(callchain)      \
	STAGE(fast_clock)     \
	STAGE(off_cpu)
/* clang-format on */

/* What became of one event's samples. sample_notes.c puts it into words. */
struct event_stats {
	uint64_t samples;
	uint64_t left_out; /* samples that a stage dropped, such as those of other programs */
	uint64_t lost; /* by the kernel, usually to a full ring, or by pmt's queue */
	uint64_t lost_in_queue; /* the part of `lost` that found pmt's queue full */
	uint64_t dropped; /* by the PMU itself */
	uint64_t throttles;
	uint64_t off_cpu_ns; /* the sum of the periods of its samples of waits */
	struct counter_value totals; /* once sampling has stopped */
	int totals_failure; /* the errno of reading them, or 0 */
};

/* In the order of the sampler's counters. */
VECTOR_TYPE(evlist_stats, struct event_stats);

/* What the stages share. It outlives them. */
struct stage_context {
	const struct sampler *sampler;
	const struct pattern *pattern; /* of --follow-exec, or NULL */
	struct dsos *dsos;
	struct tasks *tasks; /* up to and including the current record */
	uint64_t latest_ns; /* the time of the latest record, emitted ones included */
	struct evlist_stats stats; /* of the records that have left the pipeline */
	const struct follow_exec *follow_exec; /* set by its stage; NULL without a pattern */
	const struct fast_clock *fast_clock;
	struct strbuf emitted; /* encoded records that wait to leave */
};

enum note_scope {
	NOTES_SO_FAR, /* while sampling goes on */
	NOTES_FOR_FILE, /* at the end: what a reader could not work out from the records */
	NOTES_ALL, /* at the end: all, for whoever ran the recorder */
};

/* Any operation may be NULL. Without `create`, the stage always runs, with the context as state. */
struct stage_ops {
	/* Returns the stage's state, or NULL if this run does not need the stage. */
	void *(*create)(struct stage_context *context);
	void (*destroy)(void *state);
	/* Sees each record other than a sample before it is sorted, while its process may live. */
	void (*preview)(void *state, const struct record *record);
	/* Runs between batches of records, to read what does not come through the rings. */
	void (*poll)(void *state, bool has_stopped);
	/* Returns false to drop the record. New bytes for it must last until the next call. */
	bool (*process)(void *state, struct record *record);
	/* Runs after the last record, when the losses are known. The last stage finishes first. */
	void (*finish)(void *state);
	void (*add_notes)(const void *state, enum note_scope scope, struct notes *notes);
};

#define DECLARE_STAGE(name) extern const struct stage_ops name##_stage;
FOR_EACH_STAGE(DECLARE_STAGE)

/* Copies a new record, which leaves the pipeline after the current one. No stage sees it. */
static inline void stage_emit(struct stage_context *context, const struct record *record)
{
	context->latest_ns = MAX(context->latest_ns, record->time_ns);
	evlist_encode_record(context->sampler->evlist, record, &context->emitted);
}

/* Whether the process now runs a program that matches. True if `follow_exec` is NULL. */
bool follow_exec_keeps(const struct follow_exec *follow_exec, uint32_t pid);
/* Whether any program has matched so far. True if `follow_exec` is NULL. */
bool follow_exec_has_matched(const struct follow_exec *follow_exec);
