#include "cmd/record/pipeline.h"

#include <inttypes.h>

#include "base/sigbus.h"
#include "cmd/record/callchain.h"
#include "cmd/record/follow_exec.h"
#include "cmd/record/jit_maps.h"
#include "cmd/record/off_cpu.h"
#include "cmd/record/reader_thread.h"
#include "cmd/record/unsampled.h"
#include "data/ordered_events.h"

#define MIB ((size_t)1024 * 1024)
/* Memory is touched only when the reader is that far behind. */
#define QUEUE_BYTES_PER_CPU (32 * MIB)
#define SMALLEST_QUEUE_BYTES (128 * MIB)
#define LARGEST_QUEUE_BYTES (1024 * MIB)
/* More than a sample takes from its timestamp to its ring. */
#define SHORTEST_ROUND_NS (5 * NS_PER_MS)
/* How often a reader that is behind still looks for new mappings, and says SOURCE_EMPTY. */
#define RECORDS_PER_TURN 256
/* Less than one such part of a profile, taken by the fast clock, needs no note. */
#define NOTABLE_FAST_PART 20

struct pipeline {
	struct record_source source;
	struct pipeline_request given;
	struct queue *queue;
	struct backpressure backpressure;
	struct dispatcher dispatcher;
	struct reader_thread *reader;
	struct ordered_events order;
	uint64_t round_ended_ns;
	unsigned turn_left; /* 0 between turns */
	bool is_behind, is_stopped, is_settled, is_finished;
	struct tasks *tasks;
	struct jit_maps *jit_maps;
	struct follow_exec *follow_exec; /* or NULL */
	struct stacks *stacks; /* or NULL */
	struct waits *waits; /* or NULL */
	struct unsampled *unsampled;
	struct evlist_stats all_stats;
};

static void preview(struct pipeline *pipeline, const uint8_t *bytes, uint32_t size)
{
	struct record record;

	if (!evlist_parse_record(pipeline->order.evlist, bytes, size, &record))
		return;
	jit_maps_preview(pipeline->jit_maps, &record);
	if ((record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2) &&
	    pipeline->given.preview_mapping)
		pipeline->given.preview_mapping(pipeline->given.context, &record);
	if (pipeline->follow_exec)
		follow_exec_preview(pipeline->follow_exec, &record);
	if (pipeline->waits)
		waits_preview(pipeline->waits, &record);
}

static void take_in(struct pipeline *pipeline, const uint8_t *bytes, size_t size)
{
	for (const uint8_t *end = bytes + size; bytes < end;) {
		struct perf_event_header header = evlist_header(pipeline->order.evlist, bytes);

		if (header.type != PERF_RECORD_SAMPLE)
			preview(pipeline, bytes, header.size);
		ordered_events_add_borrowed(&pipeline->order, bytes, header.size);
		bytes += header.size;
	}
}

static void begin_turn(struct pipeline *pipeline)
{
	uint64_t complete_ns = reader_thread_complete_ns(pipeline->reader);
	size_t size;

	queue_consume(pipeline->queue, ordered_events_oldest_ns(&pipeline->order));
	for (const uint8_t *bytes; (bytes = queue_take(pipeline->queue, &size));)
		take_in(pipeline, bytes, size);
	jit_maps_collect(pipeline->jit_maps, pipeline->is_stopped);
	if (pipeline->is_stopped) {
		ordered_events_finish(&pipeline->order);
	} else if (complete_ns >= pipeline->round_ended_ns + SHORTEST_ROUND_NS) {
		ordered_events_end_round(&pipeline->order);
		pipeline->round_ended_ns = clock_now_ns();
	}
	pipeline->turn_left = RECORDS_PER_TURN;
}

static bool is_followed(const struct pipeline *pipeline, const struct record *record)
{
	return !pipeline->follow_exec || follow_exec_keeps(pipeline->follow_exec, record->pid);
}

static void count_record(struct pipeline *pipeline, const struct record *record)
{
	evlist_stats_count(&pipeline->all_stats, record);
	if (pipeline->waits && record->type == PERF_RECORD_SAMPLE &&
	    wait_mark_name(record->sample.ip))
		unsampled_add_wait(pipeline->unsampled, record);
}

/* Returns false for a record that is left out. */
static bool finish_record(struct pipeline *pipeline, struct record *record)
{
	tasks_apply(pipeline->tasks, record);
	jit_maps_apply(pipeline->jit_maps, record);
	unsampled_apply(pipeline->unsampled, record);
	if (record->type == PERF_RECORD_READ || (record_is_switch(record) && !pipeline->waits))
		return false;
	if (record->type != PERF_RECORD_SAMPLE && !record_is_switch(record)) {
		if (pipeline->follow_exec)
			follow_exec_apply(pipeline->follow_exec, record);
	} else if (!is_followed(pipeline, record)) {
		pipeline->all_stats.at[record->event].left_out++;
		return false;
	} else if (pipeline->stacks && record->type == PERF_RECORD_SAMPLE) {
		stacks_finish(pipeline->stacks, record);
	}
	if (pipeline->waits && !waits_apply(pipeline->waits, record)) {
		pipeline->all_stats.at[record->event].left_out++;
		return false;
	}
	count_record(pipeline, record);
	return true;
}

static void settle(struct pipeline *pipeline)
{
	for (uint32_t i = 0; i < pipeline->all_stats.len; i++) {
		struct event_stats *stats = &pipeline->all_stats.at[i];
		uint64_t announced = stats->lost;

		stats->lost_in_queue = pipeline->backpressure.drops[i].total;
		event_stats_finish(stats, &pipeline->given.sampler->counters.at[i]);
		stats->lost = dispatcher_count_lost(&pipeline->dispatcher, i, stats->lost,
						    announced);
	}
	jit_maps_finish(pipeline->jit_maps);
	pipeline->is_settled = true;
}

static enum record_source_result next_at_end(struct pipeline *pipeline, struct record *record)
{
	if (!pipeline->is_settled)
		settle(pipeline);
	while (pipeline->waits &&
	       waits_take_unfinished(pipeline->waits, &pipeline->all_stats, record)) {
		if (is_followed(pipeline, record)) {
			count_record(pipeline, record);
			return SOURCE_RECORD;
		}
	}
	if (!pipeline->is_finished)
		unsampled_finish(pipeline->unsampled, &pipeline->all_stats);
	pipeline->is_finished = true;
	return unsampled_take(pipeline->unsampled, record) ? SOURCE_RECORD : SOURCE_END;
}

static enum record_source_result next_record(struct record_source *source, struct record *record,
					     struct error *err)
{
	struct pipeline *pipeline = CONTAINER_OF(source, struct pipeline, source);
	enum record_source_result result = SOURCE_RECORD;

	if (pipeline->is_settled)
		return next_at_end(pipeline, record);
	if (!pipeline->turn_left)
		begin_turn(pipeline);
	while (result == SOURCE_RECORD && --pipeline->turn_left) {
		if (unsampled_take(pipeline->unsampled, record))
			return SOURCE_RECORD;
		result = record_source_next(&pipeline->order.source, record, err);
		if (result == SOURCE_RECORD && finish_record(pipeline, record))
			return SOURCE_RECORD;
	}
	pipeline->turn_left = 0;
	pipeline->is_behind = result == SOURCE_RECORD;
	if (!reader_thread_check(pipeline->reader, err))
		return SOURCE_FAILED;
	if (result == SOURCE_END)
		return next_at_end(pipeline, record);
	return pipeline->is_behind ? SOURCE_EMPTY : result;
}

static size_t queue_limit_bytes(const struct sampler *sampler)
{
	size_t bytes = target_cpus(sampler->target)->len * QUEUE_BYTES_PER_CPU;

	return MIN(MAX(bytes, SMALLEST_QUEUE_BYTES), LARGEST_QUEUE_BYTES);
}

struct pipeline *pipeline_start(const struct pipeline_request *request, struct error *err)
{
	OWNED(pipeline) *pipeline = xcalloc(1, sizeof(*pipeline));
	struct sampler *sampler = request->sampler;

	sigbus_make_zeros();
	pipeline->source.next = next_record;
	pipeline->given = *request;
	pipeline->queue = queue_new();
	backpressure_init(&pipeline->backpressure, pipeline->queue, &sampler->raw_evlist,
			  queue_limit_bytes(sampler));
	dispatcher_init(&pipeline->dispatcher, sampler, &pipeline->backpressure);
	pipeline->reader = reader_thread_start(sampler->rings, &pipeline->dispatcher, err);
	if (!pipeline->reader)
		return NULL;
	ordered_events_init(&pipeline->order, &sampler->raw_evlist);
	evlist_stats_init(&pipeline->all_stats, sampler);
	pipeline->tasks = tasks_new(request->dsos);
	pipeline->jit_maps = jit_maps_new(pipeline->tasks);
	if (request->pattern)
		pipeline->follow_exec = follow_exec_new(request->pattern, sampler->target);
	if (sampler->callchain.mode != CALLCHAIN_NONE)
		pipeline->stacks = stacks_new(sampler->callchain, &sampler->raw_evlist,
					      sampler->evlist, pipeline->tasks, request->dsos);
	if (sampler->off_cpu)
		pipeline->waits = waits_new(sampler);
	pipeline->unsampled = unsampled_new(sampler, pipeline->tasks, pipeline->follow_exec);
	if (sampler->synthesized.len)
		take_in(pipeline, (const uint8_t *)sampler->synthesized.at,
			sampler->synthesized.len);
	return take(&pipeline);
}

void pipeline_free(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	reader_thread_free(pipeline->reader);
	dispatcher_release(&pipeline->dispatcher);
	unsampled_free(pipeline->unsampled);
	waits_free(pipeline->waits);
	stacks_free(pipeline->stacks);
	follow_exec_free(pipeline->follow_exec);
	jit_maps_free(pipeline->jit_maps);
	tasks_free(pipeline->tasks);
	evlist_stats_release(&pipeline->all_stats);
	ordered_events_release(&pipeline->order);
	backpressure_release(&pipeline->backpressure);
	queue_free(pipeline->queue);
	free(pipeline);
}

struct record_source *pipeline_source(struct pipeline *pipeline)
{
	return &pipeline->source;
}

enum target_wake pipeline_wait(struct pipeline *pipeline, uint64_t deadline_ns, struct error *err)
{
	struct pollfd woken = { reader_thread_fd(pipeline->reader), POLLIN, 0 };
	enum target_wake wake = target_wait(pipeline->given.sampler->target, &woken, 1,
					    pipeline->is_behind ? 0 : deadline_ns, err);

	if (woken.revents)
		reader_thread_acknowledge(pipeline->reader);
	return wake == TARGET_DEADLINE && pipeline->is_behind ? TARGET_READABLE : wake;
}

void pipeline_stop(struct pipeline *pipeline)
{
	sampler_stop(pipeline->given.sampler);
	reader_thread_stop(pipeline->reader);
	pipeline->is_stopped = true;
}

struct tasks *pipeline_tasks(const struct pipeline *pipeline)
{
	return pipeline->tasks;
}

const struct evlist_stats *pipeline_stats(const struct pipeline *pipeline)
{
	return &pipeline->all_stats;
}

/* Every task of one kind is sampled at the same points of its life, and there are few of them. */
static void explain_fast_clock(const struct pipeline *pipeline, struct notes *notes)
{
	const struct helper_event *fast = pipeline->dispatcher.fast_clock;
	uint64_t count_ns = fast ? pipeline->all_stats.at[fast->event].totals.value : 0;

	if (count_ns && pipeline->dispatcher.fast_period_ns >= count_ns / NOTABLE_FAST_PART)
		notes_add(notes, NOTE_DETAIL, "short tasks",
			  "short tasks were sampled every %" PRIu64 " us from their start, so a "
			  "shorter step of theirs may be missed or overweighted",
			  attr_sample_interval_ns(&fast->counter.attr) / NS_PER_US);
}

void pipeline_note_unrecorded(const struct pipeline *pipeline, struct notes *notes)
{
	explain_fast_clock(pipeline, notes);
	if (pipeline->waits)
		waits_add_notes(pipeline->waits, notes);
}

void pipeline_add_notes_so_far(const struct pipeline *pipeline, struct notes *notes)
{
	evlist_stats_note_throttling(&pipeline->all_stats, pipeline->given.sampler, notes);
	if (pipeline->stacks)
		stacks_add_notes(pipeline->stacks, notes);
}

void pipeline_add_notes(const struct pipeline *pipeline, struct notes *notes)
{
	if (pipeline->follow_exec)
		follow_exec_add_notes(pipeline->follow_exec, notes);
	if (!pipeline->follow_exec || follow_exec_has_matched(pipeline->follow_exec))
		evlist_stats_add_notes(&pipeline->all_stats, pipeline->given.sampler, notes);
	if (pipeline->stacks)
		stacks_add_notes(pipeline->stacks, notes);
	pipeline_note_unrecorded(pipeline, notes);
}
