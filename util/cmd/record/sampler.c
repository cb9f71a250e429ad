/* Starts, stops and frees the events that open.c has opened. */
#include "cmd/record/sampler.h"

#include "base/clock.h"
#include "cmd/record/synthesize.h"

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	rings_free(sampler->rings);
	helper_events_release(&sampler->helpers);
	vector_for_each(struct counter, counter, &sampler->counters)
		counter_release(counter);
	vector_release(&sampler->counters);
	notes_release(&sampler->caveats);
	notes_release(&sampler->advice);
	strbuf_release(&sampler->synthesized);
	evlist_release(&sampler->raw_evlist);
	free(sampler);
}

static bool covers_kernel(const struct sampler *sampler)
{
	vector_for_each(const struct counter, counter, &sampler->counters) {
		if (!counter->attr.exclude_kernel)
			return true;
	}
	return false;
}

static void synthesize(struct sampler *sampler)
{
	struct target *target = sampler->target;
	struct synthesizer out = { sampler->evlist, (uint32_t)sampler_sampled_count(sampler),
				   &sampler->synthesized };

	if (covers_kernel(sampler))
		synthesize_kernel(&out, &sampler->caveats);
	if (target_kind(target) != TARGET_COMMAND)
		synthesize_processes(&out, target, &sampler->caveats);
	else if (target_program(target))
		synthesize_command(&out, (uint32_t)target_pid(target), target_program(target));
	target_add_notes(target, &sampler->caveats);
}

static bool start_events(const struct sampler *sampler, struct error *err)
{
	vector_for_each(const struct counter, counter, &sampler->counters)
		if (!counter_start(counter, err))
			return false;
	vector_for_each(const struct helper_event, helper, &sampler->helpers)
		if (helper_runs_from_start(helper) && !counter_start(&helper->counter, err))
			return false;
	return true;
}

/*
 * The tracker starts before /proc is read, so that no change falls between the two. Sampling
 * starts after, so that the reading is not in the profile and cannot let a ring overflow.
 */
bool sampler_start(struct sampler *sampler, struct error *err)
{
	if (!counter_start(vector_last(&sampler->counters), err))
		return false;
	synthesize(sampler);
	if (!start_events(sampler, err))
		return false;
	sampler->started_ns = clock_now_ns();
	if (target_is_attached(sampler->target))
		switch_repeat_start(&sampler->repeat);
	return true;
}

void sampler_repeat_start(struct sampler *sampler)
{
	struct error ignored;

	if (switch_repeat_is_due(&sampler->repeat))
		start_events(sampler, &ignored);
}

void sampler_stop(struct sampler *sampler)
{
	sampler->stopped_ns = clock_now_ns();
	vector_for_each(const struct counter, counter, &sampler->counters)
		counter_stop(counter);
	vector_for_each(const struct helper_event, helper, &sampler->helpers)
		counter_stop(&helper->counter);
}
