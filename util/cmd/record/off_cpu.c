/*
 * The stage of record --off-cpu. The time from a thread's switch out to its switch in becomes one
 * sample of the wall-time event, with that time as its period and the stack of the switch out.
 */
#include <inttypes.h>

#include "base/str.h"
#include "cmd/record/spans.h"
#include "cmd/record/stage.h"
#include "pmu/target/attach.h"

struct off_cpu {
	struct stage_context *context;
	struct spans waits; /* tagged with an enum wait_mark */
	uint64_t announced_losses; /* by LOST records */
	VECTOR(uint64_t) chain;
};

static void emit_wait(void *state, const struct span *wait)
{
	struct off_cpu *off_cpu = state;
	struct record record = {
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_USER,
		.event = WALL_TIME_EVENT,
		.pid = wait->pid,
		.tid = wait->tid,
		.cpu = wait->cpu,
		.time_ns = wait->end_ns,
		.sample = { .ip = wait->tag, .period = wait->end_ns - wait->begin_ns },
	};

	if (!follow_exec_keeps(off_cpu->context->follow_exec, wait->pid))
		return;
	off_cpu->chain.len = 0;
	vector_push(&off_cpu->chain, PERF_CONTEXT_USER);
	vector_push(&off_cpu->chain, wait->tag);
	vector_for_each(const uint64_t, ip, &wait->callchain)
		vector_push(&off_cpu->chain, *ip);
	record.sample.callchain = cursor_over(off_cpu->chain.at,
					      off_cpu->chain.len * sizeof(uint64_t), false);
	off_cpu->context->stats.at[WALL_TIME_EVENT].off_cpu_ns += record.sample.period;
	stage_emit(off_cpu->context, &record);
}

static void *off_cpu_create(struct stage_context *context)
{
	const struct sampler *sampler = context->sampler;

	if (!sampler->off_cpu)
		return NULL;

	struct off_cpu *off_cpu = xcalloc(1, sizeof(*off_cpu));

	*off_cpu = (struct off_cpu){ context, { emit_wait, off_cpu } };
	if (target_kind(sampler->target) == TARGET_COMMAND ||
	    target_is_system_wide(sampler->target))
		return off_cpu;
	/* An attached thread counts as blocked from the start, until a record shows it running. */
	vector_for_each(const struct target_thread, thread, target_threads(sampler->target))
		if (!thread_has_exited(*thread))
			spans_begin(&off_cpu->waits,
				    &(struct record){ .pid = (uint32_t)thread->pid,
						      .tid = (uint32_t)thread->tid,
						      .time_ns = sampler->started_ns },
				    WAIT_BLOCKED);
	return off_cpu;
}

static void off_cpu_destroy(void *state)
{
	struct off_cpu *off_cpu = state;

	spans_release(&off_cpu->waits);
	vector_release(&off_cpu->chain);
	free(off_cpu);
}

/* In a ring that events share, a LOST record may blame the wrong one. */
static bool may_lose_switches(const struct sampler *sampler, uint32_t event)
{
	return event != WALL_TIME_EVENT || !has_switch_rings(&sampler->counters.at[SWITCHES_EVENT]);
}

static void off_cpu_preview(void *state, const struct record *record)
{
	struct off_cpu *off_cpu = state;

	if (record->type != PERF_RECORD_LOST ||
	    !may_lose_switches(off_cpu->context->sampler, record->event))
		return;
	off_cpu->waits.last_loss_ns = MAX(off_cpu->waits.last_loss_ns, record->time_ns);
	off_cpu->announced_losses += record->lost;
}

static bool off_cpu_process(void *state, struct record *record)
{
	struct spans *waits = &((struct off_cpu *)state)->waits;
	bool was_preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	if (record->type == PERF_RECORD_SAMPLE && record->event == SWITCHES_EVENT) {
		/* The kernel writes the sample of a switch just before its SWITCH record. */
		spans_set_callchain(waits, record);
		return false;
	}
	if (record->type == PERF_RECORD_SAMPLE)
		spans_cancel(waits, record); /* the thread is running */
	else if (!record_is_switch(record))
		spans_track_threads(waits, record);
	else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
		spans_begin(waits, record, was_preempted ? WAIT_PREEMPTED : WAIT_BLOCKED);
	else
		spans_end(waits, record);
	return true;
}

static void off_cpu_finish(void *state)
{
	struct off_cpu *off_cpu = state;
	const struct stage_context *context = off_cpu->context;
	uint64_t end_ns = MAX(context->sampler->stopped_ns, context->latest_ns), losses = 0;

	/* Losses at the end of a run leave no LOST record. */
	for (uint32_t event = 0; event < context->stats.len; event++)
		if (may_lose_switches(context->sampler, event))
			losses += context->stats.at[event].lost;
	if (losses > off_cpu->announced_losses)
		off_cpu->waits.last_loss_ns = end_ns;
	spans_end_all(&off_cpu->waits, end_ns);
}

static void off_cpu_add_notes(const void *state, enum note_scope scope, struct notes *notes)
{
	uint64_t left_out = ((const struct off_cpu *)state)->waits.left_out;

	if (left_out && scope != NOTES_SO_FAR)
		note_hint(notes_add(notes, NOTE_WRONG, "lost waits",
				    "left out %" PRIu64
				    " wait%s{ whose length is in doubt}, because records were lost",
				    left_out, plural(left_out)),
			  "record with larger rings (-m), or a smaller --call-graph dwarf,SIZE");
}

const struct stage_ops off_cpu_stage = {
	.create = off_cpu_create,
	.destroy = off_cpu_destroy,
	.preview = off_cpu_preview,
	.process = off_cpu_process,
	.finish = off_cpu_finish,
	.add_notes = off_cpu_add_notes,
};
