#include "cmd/record/pipeline.h"

#include <inttypes.h>

#include "base/sigbus.h"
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

struct live {
	struct source source;
	struct live_request given;
	struct queue *queue;
	struct intake intake;
	struct governor governor;
	struct drain *drain;
	struct order order;
	uint64_t round_ended_ns;
	unsigned turn_left; /* 0 between turns */
	bool is_behind, is_stopped, is_settled, is_finished;
	struct tasks *tasks;
	struct jit_maps *jit_maps;
	struct follower *follower; /* or NULL */
	struct stacks *stacks; /* or NULL */
	struct waits *waits; /* or NULL */
	struct unsampled *unsampled;
	struct tallies tallies;
};

static void preview(struct live *live, const uint8_t *bytes, uint32_t size)
{
	struct record record;

	if (!codec_decode(live->order.codec, bytes, size, &record))
		return;
	jit_maps_preview(live->jit_maps, &record);
	if ((record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2) &&
	    live->given.preview_mapping)
		live->given.preview_mapping(live->given.context, &record);
	if (live->follower)
		follower_preview(live->follower, &record);
	if (live->waits)
		waits_preview(live->waits, &record);
}

static void take_in(struct live *live, const uint8_t *bytes, size_t size)
{
	for (const uint8_t *end = bytes + size; bytes < end;) {
		struct perf_event_header header = codec_header(live->order.codec, bytes);

		if (header.type != PERF_RECORD_SAMPLE)
			preview(live, bytes, header.size);
		order_add_borrowed(&live->order, bytes, header.size);
		bytes += header.size;
	}
}

static void begin_turn(struct live *live)
{
	uint64_t complete_ns = drain_complete_ns(live->drain);
	size_t size;

	queue_give_back(live->queue, order_oldest_ns(&live->order));
	for (const uint8_t *bytes; (bytes = queue_take(live->queue, &size));)
		take_in(live, bytes, size);
	jit_maps_collect(live->jit_maps, live->is_stopped);
	if (live->is_stopped) {
		order_finish(&live->order);
	} else if (complete_ns >= live->round_ended_ns + SHORTEST_ROUND_NS) {
		order_end_round(&live->order);
		live->round_ended_ns = clock_now_ns();
	}
	live->turn_left = RECORDS_PER_TURN;
}

static bool is_followed(const struct live *live, const struct record *record)
{
	return !live->follower || follower_keeps(live->follower, record->pid);
}

static void count_record(struct live *live, const struct record *record)
{
	tallies_count(&live->tallies, record);
	if (live->waits && record->type == PERF_RECORD_SAMPLE && wait_mark_name(record->sample.ip))
		unsampled_add_wait(live->unsampled, record);
}

/* Returns false for a record that is left out. */
static bool finish_record(struct live *live, struct record *record)
{
	tasks_apply(live->tasks, record);
	jit_maps_apply(live->jit_maps, record);
	unsampled_apply(live->unsampled, record);
	if (record->type == PERF_RECORD_READ || (record_is_switch(record) && !live->waits))
		return false;
	if (record->type != PERF_RECORD_SAMPLE && !record_is_switch(record)) {
		if (live->follower)
			follower_apply(live->follower, record);
	} else if (!is_followed(live, record)) {
		live->tallies.at[record->event].left_out++;
		return false;
	} else if (live->stacks && record->type == PERF_RECORD_SAMPLE) {
		stacks_finish(live->stacks, record);
	}
	if (live->waits && !waits_apply(live->waits, record)) {
		live->tallies.at[record->event].left_out++;
		return false;
	}
	count_record(live, record);
	return true;
}

static void settle(struct live *live)
{
	for (uint32_t i = 0; i < live->tallies.len; i++) {
		struct sample_tally *tally = &live->tallies.at[i];
		uint64_t announced = tally->lost;

		tally->shed = live->intake.shed[i].total;
		tally_settle(tally, &live->given.sampler->counters.at[i]);
		tally->lost = governor_count_lost(&live->governor, i, tally->lost, announced);
	}
	jit_maps_finish(live->jit_maps);
	live->is_settled = true;
}

static enum source_result next_at_end(struct live *live, struct record *record)
{
	if (!live->is_settled)
		settle(live);
	while (live->waits && waits_take_unfinished(live->waits, &live->tallies, record)) {
		if (is_followed(live, record)) {
			count_record(live, record);
			return SOURCE_RECORD;
		}
	}
	if (!live->is_finished)
		unsampled_finish(live->unsampled, &live->tallies);
	live->is_finished = true;
	return unsampled_take(live->unsampled, record) ? SOURCE_RECORD : SOURCE_END;
}

static enum source_result next_record(struct source *source, struct record *record,
				      struct error *err)
{
	struct live *live = CONTAINER_OF(source, struct live, source);
	enum source_result result = SOURCE_RECORD;

	if (live->is_settled)
		return next_at_end(live, record);
	if (!live->turn_left)
		begin_turn(live);
	while (result == SOURCE_RECORD && --live->turn_left) {
		if (unsampled_take(live->unsampled, record))
			return SOURCE_RECORD;
		result = source_next(&live->order.source, record, err);
		if (result == SOURCE_RECORD && finish_record(live, record))
			return SOURCE_RECORD;
	}
	live->turn_left = 0;
	live->is_behind = result == SOURCE_RECORD;
	if (!drain_check(live->drain, err))
		return SOURCE_FAILED;
	if (result == SOURCE_END)
		return next_at_end(live, record);
	return live->is_behind ? SOURCE_EMPTY : result;
}

static size_t queue_limit_bytes(const struct sampler *sampler)
{
	size_t bytes = target_cpus(sampler->target)->len * QUEUE_BYTES_PER_CPU;

	return MIN(MAX(bytes, SMALLEST_QUEUE_BYTES), LARGEST_QUEUE_BYTES);
}

struct live *live_start(const struct live_request *request, struct error *err)
{
	OWNED(live) *live = xcalloc(1, sizeof(*live));
	struct sampler *sampler = request->sampler;

	truncation_make_zeros();
	live->source.next = next_record;
	live->given = *request;
	live->queue = queue_new();
	intake_init(&live->intake, live->queue, &sampler->raw_codec, queue_limit_bytes(sampler));
	governor_init(&live->governor, sampler, &live->intake);
	live->drain = drain_start(sampler->rings, &live->governor, err);
	if (!live->drain)
		return NULL;
	order_init(&live->order, &sampler->raw_codec);
	tallies_init(&live->tallies, sampler);
	live->tasks = tasks_new(request->modules);
	live->jit_maps = jit_maps_new(live->tasks);
	if (request->pattern)
		live->follower = follower_new(request->pattern, sampler->target);
	if (sampler->stacks.kind != STACKS_NONE)
		live->stacks = stacks_new(sampler->stacks, &sampler->raw_codec, sampler->codec,
					  live->tasks, request->modules);
	if (sampler->off_cpu)
		live->waits = waits_new(sampler);
	live->unsampled = unsampled_new(sampler, live->tasks, live->follower);
	if (sampler->existing.len)
		take_in(live, (const uint8_t *)sampler->existing.at, sampler->existing.len);
	return take(&live);
}

void live_free(struct live *live)
{
	if (!live)
		return;
	drain_free(live->drain);
	governor_release(&live->governor);
	unsampled_free(live->unsampled);
	waits_free(live->waits);
	stacks_free(live->stacks);
	follower_free(live->follower);
	jit_maps_free(live->jit_maps);
	tasks_free(live->tasks);
	tallies_release(&live->tallies);
	order_release(&live->order);
	intake_release(&live->intake);
	queue_free(live->queue);
	free(live);
}

struct source *live_source(struct live *live)
{
	return &live->source;
}

enum target_wake live_wait(struct live *live, uint64_t deadline_ns, struct error *err)
{
	struct pollfd woken = { drain_fd(live->drain), POLLIN, 0 };
	enum target_wake wake = target_wait(live->given.sampler->target, &woken, 1,
					    live->is_behind ? 0 : deadline_ns, err);

	if (woken.revents)
		drain_acknowledge(live->drain);
	return wake == TARGET_DEADLINE && live->is_behind ? TARGET_READABLE : wake;
}

void live_stop(struct live *live)
{
	sampler_stop(live->given.sampler);
	drain_stop(live->drain);
	live->is_stopped = true;
}

struct tasks *live_tasks(const struct live *live)
{
	return live->tasks;
}

const struct tallies *live_tallies(const struct live *live)
{
	return &live->tallies;
}

/* Every task of one kind is sampled at the same points of its life, and there are few of them. */
static void explain_fast_clock(const struct live *live, struct notes *notes)
{
	const struct auxiliary *fast = live->governor.fast_clock;
	uint64_t count_ns = fast ? live->tallies.at[fast->event].totals.value : 0;

	if (count_ns && live->governor.fast_period_ns >= count_ns / NOTABLE_FAST_PART)
		notes_add(notes,
			  "short tasks were sampled every %" PRIu64 " us from their start, so a "
			  "shorter step of theirs may be missed or overweighted",
			  clock_period_ns(&fast->counter.attr) / NS_PER_US);
}

void live_explain_unrecorded(const struct live *live, struct notes *notes)
{
	explain_fast_clock(live, notes);
	if (live->waits)
		waits_explain(live->waits, notes);
}

void live_explain_so_far(const struct live *live, struct notes *notes)
{
	tallies_explain_throttling(&live->tallies, live->given.sampler, notes);
	if (live->stacks)
		stacks_explain(live->stacks, notes);
}

void live_explain(const struct live *live, struct notes *notes)
{
	if (live->follower)
		follower_explain(live->follower, notes);
	if (!live->follower || follower_has_matched(live->follower))
		tallies_explain(&live->tallies, live->given.sampler, notes);
	if (live->stacks)
		stacks_explain(live->stacks, notes);
	live_explain_unrecorded(live, notes);
}
