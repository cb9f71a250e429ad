/* Adds each sample of a stream to a profile, and describes the profile's events. */
#include "profile/builder.h"

#include "base/clock.h"
#include "base/str.h"
#include "code/task/callchain_cursor.h"
#include "pmu/event/event.h"
#include "pmu/event/generic.h"
#include "profile/callchain.h"
#include "profile/final_comms.h"
#include "profile/formula_event.h"
#include "profile/lost.h"

#define BATCH_SAMPLES 64
#define RECENT_THREADS 256

struct pending_sample {
	struct location location;
	uint64_t period;
	uint32_t key, callchains;
	bool was_taken;
};

struct recent_thread {
	uint32_t pid, tid, cpu, event;
	uint64_t generation;
	const struct thread *thread;
	uint32_t key;
};

struct profile_builder {
	struct profile *profile;
	const struct evlist *evlist;
	unsigned details;
	struct tasks *tasks;
	struct lost_stats lost;
	struct final_comms final_comms;

	struct interner keys; /* by their bytes; `comm` points into the tasks */
	struct profile_index index;
	struct callchains *callchains; /* NULL unless stacks are kept */

	/* Few threads run at any one time, so most samples need neither look-up. */
	struct recent_thread recent[RECENT_THREADS];
	uint64_t generation; /* changes with each record that may change a thread */
	struct ids latest_entries; /* by stack: the entry of its last sample */

	struct pending_sample batch[BATCH_SAMPLES];
	size_t batch_len;
};

_Static_assert(sizeof(struct sample_key) ==
		       4 * sizeof(uint32_t) + 3 * sizeof(char *) + sizeof(struct task_comms),
	       "sample keys are compared as bytes, so they must have no padding");

static struct profile_builder *new_builder(struct profile *profile,
					   const struct recording *recording, unsigned details,
					   struct tasks *tasks)
{
	struct profile_builder *builder = xcalloc(1, sizeof(*builder));

	builder->profile = profile;
	builder->index.profile = profile;
	builder->evlist = &recording->evlist;
	builder->details = details & DETAIL_STACKS ? details | DETAIL_CODE : details;
	builder->tasks = tasks;
	if (details & DETAIL_STACKS)
		builder->callchains = callchains_new(&builder->index, builder->tasks, recording);
	builder->generation = 1;
	return builder;
}

struct profile_builder *profile_builder_new(struct profile *profile,
					    const struct recording *recording, unsigned details)
{
	return new_builder(profile, recording, details, tasks_new(profile->dsos));
}

struct profile_builder *profile_builder_continue(struct profile_builder *finished,
						 struct profile *profile,
						 const struct recording *recording)
{
	struct profile_builder *builder = new_builder(profile, recording, finished->details,
						      take(&finished->tasks));

	profile_builder_free(finished);
	return builder;
}

void profile_builder_free(struct profile_builder *builder)
{
	if (!builder)
		return;
	callchains_free(builder->callchains);
	tasks_free(builder->tasks);
	lost_stats_release(&builder->lost);
	final_comms_release(&builder->final_comms);
	interner_release(&builder->keys);
	profile_index_release(&builder->index);
	ids_release(&builder->latest_entries);
	free(builder);
}

static void add_new_events(struct profile_builder *builder)
{
	while (builder->profile->events.len < builder->evlist->events.len)
		vector_push(&builder->profile->events, (struct profile_event){ 0 });
}

static uint32_t intern_key(struct profile_builder *builder, const struct record *record,
			   const struct thread *thread)
{
	struct profile *profile = builder->profile;
	struct sample_key key = {
		.event = record->event,
		.pid = builder->details & DETAIL_THREAD ? record->pid : NO_ID,
		.tid = builder->details & DETAIL_THREAD ? record->tid : NO_ID,
		.cpu = builder->details & DETAIL_CPU ? record->cpu : NO_ID,
		.comm = builder->details & DETAIL_COMM ? thread->comm : NULL,
	};
	uint32_t id = intern_bytes(&builder->keys, &key, sizeof(key));

	if (id == profile->keys.len) {
		key.comm = arena_strdup(&profile->arena, key.comm);
		vector_push(&profile->keys, key);
	}
	return id;
}

static const struct recent_thread *find_thread(struct profile_builder *builder,
					       const struct record *record)
{
	uint32_t cpu = builder->details & DETAIL_CPU ? record->cpu : 0;
	struct recent_thread *recent =
		&builder->recent[(record->tid + 17 * cpu + 67 * record->event) % RECENT_THREADS];

	if (recent->generation == builder->generation && recent->tid == record->tid &&
	    recent->pid == record->pid && recent->cpu == cpu && recent->event == record->event)
		return recent;

	const struct thread *thread = tasks_thread(builder->tasks, record->pid, record->tid);

	if (builder->details & DETAIL_THREAD)
		final_comms_see(&builder->final_comms, builder->tasks, thread, record->time_ns);
	*recent = (struct recent_thread){ record->pid,
					  record->tid,
					  cpu,
					  record->event,
					  builder->generation,
					  thread,
					  intern_key(builder, record, thread) };
	return recent;
}

/* The slot to prefetch. The caller prefetches it, as gcc drops a call that does nothing else. */
static const void *first_slot(const struct hashmap *map, uint64_t key)
{
	return map->cap ? &map->slots[hash_u64(key) & (map->cap - 1)] : NULL;
}

/* Without callers there is one stack for each location, and so it has the same number. */
static uint32_t find_stack(struct profile_builder *builder, uint32_t callchains, uint32_t location)
{
	struct profile *profile = builder->profile;

	if (builder->callchains)
		return intern_stack(&builder->index, callchains, location);
	if (location == profile->stacks.len)
		vector_push(&profile->stacks, (struct stack){ NO_STACK, location });
	return location;
}

static struct hist_entry *find_entry(struct profile_builder *builder, uint32_t key, uint32_t stack)
{
	uint32_t *latest = &builder->latest_entries.at[stack];

	if (*latest == HASHMAP_ABSENT || builder->profile->entries.at[*latest].key != key)
		*latest = intern_hist_entry(&builder->index, key, stack);
	return &builder->profile->entries.at[*latest];
}

/*
 * In a large profile each look-up misses the cache, and needs the result of the one before. So
 * the whole batch takes each step together, and its misses overlap.
 */
static void add_batch(struct profile_builder *builder)
{
	struct profile *profile = builder->profile;
	struct profile_index *index = &builder->index;
	struct ids *latest_entries = &builder->latest_entries;
	const struct pending_sample *batch = builder->batch;
	size_t count = builder->batch_len;
	uint32_t ids[BATCH_SAMPLES];

	for (size_t i = 0; i < count; i++) {
		ids[i] = intern_location(index, batch[i].location);
		if (builder->callchains)
			__builtin_prefetch(first_slot(&index->stacks,
						      hashmap_key(batch[i].callchains, ids[i])));
	}
	for (size_t i = 0; i < count; i++)
		ids[i] = find_stack(builder, batch[i].callchains, ids[i]);
	while (latest_entries->len < profile->stacks.len)
		vector_push(latest_entries, HASHMAP_ABSENT);
	for (size_t i = 0; i < count; i++) {
		if (latest_entries->at[ids[i]] != HASHMAP_ABSENT)
			__builtin_prefetch(&profile->entries.at[latest_entries->at[ids[i]]]);
	}
	for (size_t i = 0; i < count; i++) {
		struct hist_entry *entry = find_entry(builder, batch[i].key, ids[i]);

		entry->samples += batch[i].was_taken;
		entry->period = add_saturating(entry->period, batch[i].period);
	}
	builder->batch_len = 0;
}

static void add_sample(struct profile_builder *builder, const struct record *record)
{
	const struct recent_thread *recent = find_thread(builder, record);
	struct profile_event *event = &builder->profile->events.at[record->event];
	struct pending_sample *sample = &builder->batch[builder->batch_len++];

	event->period = add_saturating(event->period, record->sample.period);
	*sample = (struct pending_sample){ .period = record->sample.period,
					   .key = recent->key,
					   .was_taken = !record_is_unsampled(record) };
	event->samples += sample->was_taken;
	if (!sample->was_taken) {
		sample->location.file_offset = UNSAMPLED_IP;
		lost_stats_apply(&builder->lost, record);
	} else if (builder->details & DETAIL_CODE) {
		struct location place = thread_find_map(builder->tasks, recent->thread,
							record_cpumode(record), record->sample.ip);

		if (!place.dso)
			place = location_or_skid(
				place, record_cpumode(record),
				builder->evlist->events.at[record->event].attr.exclude_kernel);
		sample->location = place;
		__builtin_prefetch(first_slot(profile_index_locations(&builder->index, place.dso),
					      place.file_offset));
	}
	if (builder->callchains)
		sample->callchains = callchains_intern(builder->callchains, recent->thread, record);
	if (builder->batch_len == BATCH_SAMPLES)
		add_batch(builder);
}

void profile_builder_add(struct profile_builder *builder, const struct record *record)
{
	if (record->event >= builder->profile->events.len)
		add_new_events(builder);
	if (record->event >= builder->profile->events.len)
		return;
	tasks_apply(builder->tasks, record);
	if (record->type == PERF_RECORD_SAMPLE) {
		add_sample(builder, record);
		return;
	}
	builder->generation++;
	final_comms_apply(&builder->final_comms, builder->tasks, record);
	if (builder->callchains)
		callchains_forget(builder->callchains);
	lost_stats_apply(&builder->lost, record);
}

/* The kernel samples its own events where they happen. A precise_ip of 1 still allows skid. */
static bool interrupts_late(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
	       attr->precise_ip < 2;
}

static void describe_event(struct profile *profile, const struct evsel *recorded,
			   struct profile_event *event)
{
	const struct perf_event_attr *attr = &recorded->attr;
	SCOPED(strbuf) name = { 0 };

	if (recorded->name && *recorded->name)
		strbuf_add_text(&name, recorded->name);
	else
		event_attr_name(attr, &name);
	event->name = arena_strdup(&profile->arena, strbuf_text(&name));
	event->requested = arena_strdup(&profile->arena, recorded->requested);
	event->origin = recorded->origin;
	event->counts_time = attr_is_clock(attr);
	event->counts_waits = recorded->is_wall_time;
	event->tick_ns = event->counts_waits ? attr_sample_interval_ns(attr) : 0;
	event->may_skid = event->origin == ORIGIN_SAMPLED &&
			  (event->counts_time || interrupts_late(attr));
	event->user_only = attr->exclude_kernel && !attr->exclude_user;
	event->has_stacks = attr_has_stacks(attr);
	event->is_hardware = attr->type != PERF_TYPE_SOFTWARE &&
			     attr->type != PERF_TYPE_TRACEPOINT &&
			     attr->type != PERF_TYPE_BREAKPOINT;
	event->samples_every_event = !attr->freq && attr->sample_period == 1 &&
				     !event->is_hardware && !event->counts_time;
	event->is_read_by_leader = !attr->sample_period;
	event->tracking = attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
	if (event->requested)
		notes_add(&profile->notes, NOTE_DETAIL, "substituted event",
			  "%s was sampled in place of %s%s%s", event->name, event->requested,
			  recorded->substitution_reason ? ": " : "",
			  recorded->substitution_reason ? recorded->substitution_reason : "");
}

static void note_if_unseen(struct profile *profile, const struct perf_event_attr *attr,
			   struct profile_event *event)
{
	if (!event->user_only || event->period ||
	    !event_is_kernel_only(&(struct event){ .attr = *attr }))
		return;
	/* It has a name of the user's. */
	if (!profile_event_is_unseen(event))
		event->meaning = generic_event_of(attr->type, attr->config)->name;
	notes_add(&profile->notes, NOTE_WRONG, "kernel-only event",
		  "%s is not available: it happens only in the kernel{, which is excluded}",
		  event->name);
}

static void note_leader_sampling(struct profile *profile)
{
	SCOPED(strings) members = { 0 };
	SCOPED(strbuf) names = { 0 };
	bool has_leader = false;

	vector_for_each(const struct profile_event, event, &profile->events) {
		if (has_leader && event->is_read_by_leader && event->samples)
			vector_push(&members, event->name);
		has_leader |= !event->is_read_by_leader;
	}
	if (!members.len)
		return;
	note_join_names(&members, &names);
	note_hint(
		notes_add(&profile->notes, NOTE_WRONG, "leader sampling",
			  "%s may be charged to the wrong code{: a group is read at its leader's "
			  "samples, so code that runs for less than a period blends with what ran "
			  "before it| (leader sampling)}",
			  names.at),
		"'pmt record -e A,B' samples each event where it happens");
}

void profile_builder_finish(struct profile_builder *builder)
{
	struct profile *profile = builder->profile;

	add_batch(builder);
	add_new_events(builder);
	for (size_t i = 0; i < profile->events.len; i++) {
		const struct evsel *recorded = &builder->evlist->events.at[i];

		describe_event(profile, recorded, &profile->events.at[i]);
		note_if_unseen(profile, &recorded->attr, &profile->events.at[i]);
	}
	if (builder->details & DETAIL_CODE)
		note_leader_sampling(profile);
	lost_finish(&builder->lost, builder->evlist, profile);
	final_comms_finish(&builder->final_comms, profile);
	if (builder->callchains)
		callchains_add_notes(builder->callchains, profile);
}
