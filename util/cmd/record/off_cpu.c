#include "cmd/record/off_cpu.h"

#include <inttypes.h>

#include "base/str.h"

struct waiter {
	uint32_t pid, tid, cpu;
	enum { RUNNING, WAITING, EXITED } state;
	enum wait_mark mark;
	uint64_t since_ns;
	VECTOR(uint64_t) callers; /* from the sample of its last switch, until that is used */
};

struct waits {
	const struct sampler *sampler;
	VECTOR(struct waiter) waiters;
	struct hashmap waiter_by_tid;
	size_t next_unfinished;
	uint64_t latest_ns;
	/* A wait that began before this may have ended, and another begun, unseen. */
	uint64_t last_loss_ns;
	uint64_t announced_losses, left_out;
	VECTOR(uint64_t) chain;
	struct strbuf bytes;
};

static struct waiter *find_waiter(struct waits *waits, uint32_t pid, uint32_t tid)
{
	uint32_t index = hashmap_intern(&waits->waiter_by_tid, tid, waits->waiters.len);

	if (index == waits->waiters.len)
		vector_push(&waits->waiters, (struct waiter){ .tid = tid });
	waits->waiters.at[index].pid = pid;
	return &waits->waiters.at[index];
}

static void begin_wait(struct waiter *waiter, enum wait_mark mark, uint64_t time_ns)
{
	waiter->state = WAITING;
	waiter->mark = mark;
	waiter->since_ns = time_ns;
}

struct waits *waits_new(const struct sampler *sampler)
{
	struct waits *waits = xcalloc(1, sizeof(*waits));
	enum target_kind kind = target_kind(sampler->target);

	waits->sampler = sampler;
	if (kind == TARGET_COMMAND || target_is_system_wide(sampler->target))
		return waits;
	/* A thread that is already blocked gives no sign of it. One that runs soon gives one. */
	vector_for_each(const struct target_thread, thread, target_threads(sampler->target))
		begin_wait(find_waiter(waits, (uint32_t)thread->pid, (uint32_t)thread->tid),
			   WAIT_BLOCKED, sampler->started_ns);
	return waits;
}

void waits_free(struct waits *waits)
{
	if (!waits)
		return;
	vector_for_each(struct waiter, waiter, &waits->waiters)
		vector_release(&waiter->callers);
	vector_release(&waits->waiters);
	hashmap_release(&waits->waiter_by_tid);
	vector_release(&waits->chain);
	strbuf_release(&waits->bytes);
	free(waits);
}

/* In a ring that events share, a LOST record may blame the wrong one. */
static bool may_lose_switches(const struct waits *waits, uint32_t event)
{
	return event != WALL_TIME_EVENT ||
	       !has_switch_rings(&waits->sampler->counters.at[SWITCHES_EVENT]);
}

void waits_preview(struct waits *waits, const struct record *record)
{
	if (record->type != PERF_RECORD_LOST || !may_lose_switches(waits, record->event))
		return;
	waits->last_loss_ns = MAX(waits->last_loss_ns, record->time_ns);
	waits->announced_losses += record->lost;
}

static void make_sample(struct waits *waits, const struct waiter *waiter, uint64_t time_ns,
			struct record *record)
{
	waits->chain.len = 0;
	vector_push(&waits->chain, PERF_CONTEXT_USER);
	vector_push(&waits->chain, waiter->mark);
	vector_for_each(const uint64_t, ip, &waiter->callers)
		vector_push(&waits->chain, *ip);
	*record = (struct record){
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_USER,
		.event = WALL_TIME_EVENT,
		.pid = waiter->pid,
		.tid = waiter->tid,
		.cpu = waiter->cpu,
		.time_ns = time_ns,
		.sample = { .ip = waiter->mark,
			    .period = time_ns - waiter->since_ns,
			    .callchain = cursor_over(waits->chain.at,
						     waits->chain.len * sizeof(uint64_t), false) },
	};
	strbuf_truncate(&waits->bytes, 0);
	evlist_encode_record(waits->sampler->evlist, record, &waits->bytes);
	record->bytes = (const uint8_t *)waits->bytes.at;
	record->size = waits->bytes.len;
}

static void set_running(struct waiter *waiter)
{
	waiter->state = RUNNING;
	waiter->callers.len = 0;
}

/* Returns whether there is a sample. */
static bool end_wait(struct waits *waits, struct waiter *waiter, uint64_t time_ns,
		     struct record *sample)
{
	bool waited = waiter->state == WAITING && time_ns > waiter->since_ns;
	bool is_sure = waiter->since_ns > waits->last_loss_ns;

	if (waited && is_sure)
		make_sample(waits, waiter, time_ns, sample);
	waits->left_out += waited && !is_sure;
	set_running(waiter);
	return waited && is_sure;
}

/* The kernel writes a switch's sample just before its record. */
static bool apply_sample(struct waiter *waiter, const struct record *record)
{
	set_running(waiter);
	if (record->event == WALL_TIME_EVENT)
		return true;
	for (struct cursor chain = record->sample.callchain; chain.left;)
		vector_push(&waiter->callers, cursor_u64(&chain));
	return false;
}

static bool apply_switch(struct waits *waits, struct waiter *waiter, struct record *record)
{
	bool preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return end_wait(waits, waiter, record->time_ns, record);
	if (waiter->state == WAITING)
		set_running(waiter);
	waiter->cpu = record->cpu;
	begin_wait(waiter, preempted ? WAIT_PREEMPTED : WAIT_BLOCKED, record->time_ns);
	return false;
}

/* An exec gives its thread the id of the leader. Records of what existed before have no time. */
static bool begins_thread(const struct record *record)
{
	return record->time_ns &&
	       (record->type == PERF_RECORD_FORK ||
		(record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC));
}

bool waits_apply(struct waits *waits, struct record *record)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;

	waits->latest_ns = MAX(waits->latest_ns, record->time_ns);
	if (record->type == PERF_RECORD_EXIT)
		find_waiter(waits, record->pid, record->tid)->state = EXITED;
	else if (begins_thread(record))
		set_running(find_waiter(waits, record->pid, record->tid));
	if (!is_sample && !record_is_switch(record))
		return true;

	struct waiter *waiter = find_waiter(waits, record->pid, record->tid);

	/* On a whole CPU, the idle task switches too, and a dead one leaves for good. */
	if (!record->tid || record->tid == NO_ID || waiter->state == EXITED)
		return is_sample && record->event == WALL_TIME_EVENT;
	return is_sample ? apply_sample(waiter, record) : apply_switch(waits, waiter, record);
}

bool waits_take_unfinished(struct waits *waits, const struct evlist_stats *all_stats,
			   struct record *sample)
{
	uint64_t end_ns = MAX(waits->sampler->stopped_ns, waits->latest_ns), losses = 0;

	/* Losses at the end of a run leave no record. */
	vector_for_each(const struct event_stats, stats, all_stats)
		losses += may_lose_switches(waits, stats - all_stats->at) ? stats->lost : 0;
	if (losses > waits->announced_losses)
		waits->last_loss_ns = end_ns;
	while (waits->next_unfinished < waits->waiters.len)
		if (end_wait(waits, &waits->waiters.at[waits->next_unfinished++], end_ns, sample))
			return true;
	return false;
}

void waits_add_notes(const struct waits *waits, struct notes *notes)
{
	if (waits->left_out)
		note_hint(notes_add(notes, NOTE_WRONG, "lost waits",
				    "left out %" PRIu64
				    " wait%s{ whose length is in doubt}, because records were lost",
				    waits->left_out, plural(waits->left_out)),
			  "record with larger rings (-m), or a smaller --call-graph dwarf,SIZE");
}
