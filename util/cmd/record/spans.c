/* Pairs the beginnings and ends of spans by thread: see spans.h. */
#include "cmd/record/spans.h"

struct thread_span {
	enum { SPAN_NONE, SPAN_OPEN, SPAN_THREAD_EXITED } state;
	struct span span;
};

void spans_release(struct spans *spans)
{
	vector_for_each(struct thread_span, thread, &spans->threads)
		vector_release(&thread->span.callchain);
	vector_release(&spans->threads);
	hashmap_release(&spans->thread_by_tid);
}

static struct thread_span *findnew_thread(struct spans *spans, const struct record *record)
{
	uint32_t index = hashmap_intern(&spans->thread_by_tid, record->tid, spans->threads.len);

	if (index == spans->threads.len)
		vector_push(&spans->threads, (struct thread_span){ .span.tid = record->tid });
	spans->threads.at[index].span.pid = record->pid;
	return &spans->threads.at[index];
}

/* NULL for the idle task and for one that has exited. The records of a whole CPU tell of both. */
static struct thread_span *find_living_thread(struct spans *spans, const struct record *record)
{
	struct thread_span *thread = findnew_thread(spans, record);

	return record->tid && record->tid != NO_ID && thread->state != SPAN_THREAD_EXITED ? thread :
											    NULL;
}

static void reset(struct thread_span *thread)
{
	thread->state = SPAN_NONE;
	thread->span.callchain.len = 0;
}

/* An exec gives its thread the id of the leader. Synthesized records have no time. */
static bool starts_thread(const struct record *record)
{
	return record->time_ns && (record->type == PERF_RECORD_FORK || record_is_exec(record));
}

void spans_track_threads(struct spans *spans, const struct record *record)
{
	if (record->type == PERF_RECORD_EXIT)
		findnew_thread(spans, record)->state = SPAN_THREAD_EXITED;
	else if (starts_thread(record))
		reset(findnew_thread(spans, record));
}

void spans_cancel(struct spans *spans, const struct record *record)
{
	struct thread_span *thread = find_living_thread(spans, record);

	if (thread)
		reset(thread);
}

void spans_set_callchain(struct spans *spans, const struct record *sample)
{
	struct thread_span *thread = find_living_thread(spans, sample);

	if (!thread)
		return;
	reset(thread);
	for (struct cursor chain = sample->sample.callchain; chain.left;)
		vector_push(&thread->span.callchain, cursor_u64(&chain));
}

void spans_begin(struct spans *spans, const struct record *record, uint64_t tag)
{
	struct thread_span *thread = find_living_thread(spans, record);

	if (!thread)
		return;
	if (thread->state == SPAN_OPEN)
		reset(thread);
	thread->state = SPAN_OPEN;
	thread->span.cpu = record->cpu;
	thread->span.tag = tag;
	thread->span.begin_ns = record->time_ns;
}

/* A span that began before a loss may have ended, and another begun, in the lost records. */
static void end_span(struct spans *spans, struct thread_span *thread, uint64_t time_ns)
{
	thread->span.end_ns = time_ns;
	if (thread->state == SPAN_OPEN && time_ns > thread->span.begin_ns) {
		if (thread->span.begin_ns > spans->last_loss_ns)
			spans->on_span(spans->context, &thread->span);
		else
			spans->left_out++;
	}
	reset(thread);
}

void spans_end(struct spans *spans, const struct record *record)
{
	struct thread_span *thread = find_living_thread(spans, record);

	if (thread)
		end_span(spans, thread, record->time_ns);
}

void spans_end_all(struct spans *spans, uint64_t time_ns)
{
	vector_for_each(struct thread_span, thread, &spans->threads)
		end_span(spans, thread, time_ns);
}
