/* Takes records from the queue, sorts them by time, and runs them through the stages. */
#include "cmd/record/pipeline.h"

#include "base/sigbus.h"
#include "cmd/record/group_samples.h"
#include "cmd/record/reader_thread.h"
#include "data/ordered_events.h"

#define MIB ((size_t)1024 * 1024)
/* The queue's memory is touched only when the main thread is that far behind. */
#define QUEUE_BYTES_PER_CPU (32 * MIB)
#define SMALLEST_QUEUE_BYTES (128 * MIB)
#define LARGEST_QUEUE_BYTES (1024 * MIB)
/* Longer than a sample takes from its timestamp to its ring. */
#define SHORTEST_ROUND_NS (5 * NS_PER_MS)
/* After this many records the source says SOURCE_EMPTY, and looks at the queue for new mappings. */
#define RECORDS_PER_BATCH 256

#define LIST_STAGE(name) &name##_stage,
static const struct stage_ops *const all_stages[] = { FOR_EACH_STAGE(LIST_STAGE) };

struct stage {
	const struct stage_ops *ops;
	void *state;
};

struct pipeline {
	struct record_source source;
	struct pipeline_request given;
	struct queue *queue;
	struct backpressure backpressure;
	struct dispatcher dispatcher;
	struct reader_thread *reader;
	struct ordered_events ordered;
	struct group_samples group_samples;
	struct record_source *sorted; /* one of those two */
	uint64_t round_ended_ns;
	unsigned batch_left; /* 0 between batches */
	bool is_behind, is_stopped, is_finished;
	struct stage_context context;
	size_t emitted_offset; /* of the next record to take from context.emitted */
	VECTOR(struct stage) stages; /* those that this run needs */
};

static void preview(struct pipeline *pipeline, const uint8_t *bytes, uint32_t size)
{
	struct record record;

	if (!evlist_parse_record(pipeline->ordered.evlist, bytes, size, &record))
		return;
	if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
		pipeline->given.preview_mapping(pipeline->given.context, &record);
	vector_for_each(const struct stage, stage, &pipeline->stages)
		if (stage->ops->preview)
			stage->ops->preview(stage->state, &record);
}

static void add_records(struct pipeline *pipeline, const uint8_t *bytes, size_t size)
{
	for (const uint8_t *end = bytes + size; bytes < end;) {
		struct perf_event_header header = evlist_header(pipeline->ordered.evlist, bytes);

		if (header.type != PERF_RECORD_SAMPLE)
			preview(pipeline, bytes, header.size);
		ordered_events_add_borrowed(&pipeline->ordered, bytes, header.size);
		bytes += header.size;
	}
}

static void begin_batch(struct pipeline *pipeline)
{
	uint64_t complete_ns = reader_thread_complete_ns(pipeline->reader);
	size_t size;

	queue_consume(pipeline->queue, ordered_events_oldest_ns(&pipeline->ordered));
	for (const uint8_t *bytes; (bytes = queue_take(pipeline->queue, &size));)
		add_records(pipeline, bytes, size);
	vector_for_each(const struct stage, stage, &pipeline->stages)
		if (stage->ops->poll)
			stage->ops->poll(stage->state, pipeline->is_stopped);
	if (pipeline->is_stopped) {
		ordered_events_finish(&pipeline->ordered);
	} else if (complete_ns >= pipeline->round_ended_ns + SHORTEST_ROUND_NS) {
		ordered_events_end_round(&pipeline->ordered);
		pipeline->round_ended_ns = clock_now_ns();
	}
	pipeline->batch_left = RECORDS_PER_BATCH;
}

static void count_record(struct event_stats *stats, const struct record *record)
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

/* Returns false if the record is dropped. */
static bool run_stages(struct pipeline *pipeline, struct record *record)
{
	struct stage_context *context = &pipeline->context;
	struct event_stats *stats = &context->stats.at[record->event];

	context->latest_ns = MAX(context->latest_ns, record->time_ns);
	tasks_apply(context->tasks, record);
	vector_for_each(const struct stage, stage, &pipeline->stages) {
		if (stage->ops->process && !stage->ops->process(stage->state, record)) {
			stats->left_out += record->type == PERF_RECORD_SAMPLE;
			return false;
		}
	}
	count_record(stats, record);
	/* Counts and context switches are only for the stages. */
	return record->type != PERF_RECORD_READ && !record_is_switch(record);
}

static bool take_emitted(struct pipeline *pipeline, struct record *record)
{
	struct stage_context *context = &pipeline->context;
	const struct evlist *evlist = context->sampler->evlist;

	if (pipeline->emitted_offset == context->emitted.len) {
		pipeline->emitted_offset = context->emitted.len = 0;
		return false;
	}

	const uint8_t *bytes = (const uint8_t *)context->emitted.at + pipeline->emitted_offset;

	evlist_parse_record(evlist, bytes, evlist_header(evlist, bytes).size, record);
	pipeline->emitted_offset += record->size;
	count_record(&context->stats.at[record->event], record);
	return true;
}

/* Call once the rings have been read for the last time: the last losses leave no record. */
static void read_totals(struct event_stats *stats, const struct counter *counter)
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

static void finish(struct pipeline *pipeline)
{
	for (uint32_t i = 0; i < pipeline->context.stats.len; i++) {
		struct event_stats *stats = &pipeline->context.stats.at[i];
		uint64_t announced = stats->lost;

		stats->lost_in_queue = pipeline->backpressure.drops[i].total;
		read_totals(stats, &pipeline->given.sampler->counters.at[i]);
		stats->lost = dispatcher_count_lost(&pipeline->dispatcher, i, stats->lost,
						    announced);
	}
	for (size_t i = pipeline->stages.len; i-- > 0;)
		if (pipeline->stages.at[i].ops->finish)
			pipeline->stages.at[i].ops->finish(pipeline->stages.at[i].state);
	pipeline->is_finished = true;
}

static enum record_source_result next_record(struct record_source *source, struct record *record,
					     struct error *err)
{
	struct pipeline *pipeline = CONTAINER_OF(source, struct pipeline, source);
	enum record_source_result result = SOURCE_RECORD;

	if (pipeline->is_finished)
		return take_emitted(pipeline, record) ? SOURCE_RECORD : SOURCE_END;
	if (!pipeline->batch_left)
		begin_batch(pipeline);
	while (result == SOURCE_RECORD && --pipeline->batch_left) {
		if (take_emitted(pipeline, record))
			return SOURCE_RECORD;
		result = record_source_next(pipeline->sorted, record, err);
		if (result == SOURCE_RECORD && run_stages(pipeline, record))
			return SOURCE_RECORD;
	}
	pipeline->batch_left = 0;
	pipeline->is_behind = result == SOURCE_RECORD;
	if (!reader_thread_check(pipeline->reader, err))
		return SOURCE_FAILED;
	if (result != SOURCE_END)
		return pipeline->is_behind ? SOURCE_EMPTY : result;
	finish(pipeline);
	return next_record(source, record, err);
}

static size_t queue_limit_bytes(const struct sampler *sampler)
{
	size_t bytes = target_cpus(sampler->target)->len * QUEUE_BYTES_PER_CPU;

	return MIN(MAX(bytes, SMALLEST_QUEUE_BYTES), LARGEST_QUEUE_BYTES);
}

static void start_stages(struct pipeline *pipeline)
{
	const struct pipeline_request *given = &pipeline->given;
	struct stage_context *context = &pipeline->context;

	*context = (struct stage_context){ given->sampler, given->pattern, given->dsos,
					   tasks_new(given->dsos),
					   .fast_clock = &pipeline->dispatcher.fast_clock };
	while (context->stats.len < given->sampler->counters.len)
		vector_push(&context->stats, (struct event_stats){ 0 });
	for (size_t i = 0; i < ARRAY_SIZE(all_stages); i++) {
		void *state = all_stages[i]->create ? all_stages[i]->create(context) : context;

		if (state)
			vector_push(&pipeline->stages, (struct stage){ all_stages[i], state });
	}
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
	ordered_events_init(&pipeline->ordered, &sampler->raw_evlist);
	pipeline->sorted = group_samples_init(&pipeline->group_samples, &pipeline->ordered.source,
					      &sampler->raw_evlist);
	start_stages(pipeline);
	if (sampler->synthesized.len)
		add_records(pipeline, (const uint8_t *)sampler->synthesized.at,
			    sampler->synthesized.len);
	return take(&pipeline);
}

void pipeline_free(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	reader_thread_free(pipeline->reader);
	dispatcher_release(&pipeline->dispatcher);
	vector_for_each(const struct stage, stage, &pipeline->stages)
		if (stage->ops->destroy)
			stage->ops->destroy(stage->state);
	vector_release(&pipeline->stages);
	tasks_free(pipeline->context.tasks);
	vector_release(&pipeline->context.stats);
	strbuf_release(&pipeline->context.emitted);
	group_samples_release(&pipeline->group_samples);
	ordered_events_release(&pipeline->ordered);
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
	struct sampler *sampler = pipeline->given.sampler;
	uint64_t due_ns = MIN(deadline_ns, switch_repeat_deadline(&sampler->repeat));
	enum target_wake wake = target_wait(sampler->target, &woken, 1,
					    pipeline->is_behind ? 0 : due_ns, err);
	bool is_early = pipeline->is_behind || due_ns < deadline_ns;

	if (woken.revents)
		reader_thread_acknowledge(pipeline->reader);
	sampler_repeat_start(sampler);
	return wake == TARGET_DEADLINE && is_early ? TARGET_READABLE : wake;
}

void pipeline_stop(struct pipeline *pipeline)
{
	sampler_stop(pipeline->given.sampler);
	reader_thread_stop(pipeline->reader);
	pipeline->is_stopped = true;
}

struct tasks *pipeline_tasks(const struct pipeline *pipeline)
{
	return pipeline->context.tasks;
}

const struct evlist_stats *pipeline_stats(const struct pipeline *pipeline)
{
	return &pipeline->context.stats;
}

void pipeline_add_notes(const struct pipeline *pipeline, enum note_scope scope, struct notes *notes)
{
	vector_for_each(const struct stage, stage, &pipeline->stages)
		if (stage->ops->add_notes)
			stage->ops->add_notes(stage->state, scope, notes);
}
