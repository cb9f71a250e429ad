#include "cmd/record/sampler.h"

#include "base/clock.h"
#include "cmd/record/open.h"
#include "cmd/record/synthesize.h"
#include "pmu/target/executable.h"

static void note_privileged(const char *program, struct notes *notes)
{
	if (executable_is_privileged(program))
		note_hint(notes_add(notes, NOTE_WRONG, "privileged program",
				    "the kernel stops sampling at '%s'{: it is " PRIVILEGED_PROGRAM
				    "}",
				    program),
			  "run pmt as the program's user and group, or record a plain copy of it");
}

static struct sampler *open_and_map(const struct sampler_request *request, struct target *target,
				    struct host *host, struct evlist *evlist, struct error *err)
{
	OWNED(sampler) *sampler = xcalloc(1, sizeof(*sampler));

	sampler->target = target;
	sampler->evlist = evlist;
	sampler->stacks = request->stacks;
	sampler->off_cpu = request->off_cpu;
	notes_append(&sampler->caveats, &request->events->notes);
	callchain_param_add_notes(request->stacks, &sampler->caveats);
	note_privileged(target_program(target), &sampler->caveats);
	if (!sampler_open_events(sampler, request, host, evlist, err))
		return NULL;

	struct rings_request rings = {
		.sampled = sampler->counters.at,
		.sampled_count = sampler_sampled_count(sampler),
		.tracker = vector_last(&sampler->counters),
		.helpers = &sampler->helpers,
		.evlist = &sampler->raw_evlist,
		.sample_ring_bytes = request->ring_bytes,
	};

	sampler->rings = rings_map(&rings, host, &sampler->advice, err);
	/* The least locked memory may still be enough for the sampled events alone. */
	if (!sampler->rings && sampler->helpers.len) {
		error_clear(err);
		helper_events_release(&sampler->helpers);
		sampler->rings = rings_map(&rings, host, &sampler->advice, err);
	}
	return sampler->rings ? take(&sampler) : NULL;
}

/* The size of the rings is known only once they are mapped, and that takes open events. */
struct sampler *sampler_open(const struct sampler_request *request, struct target *target,
			     struct host *host, struct evlist *evlist, struct error *err)
{
	struct sampler *sampler = open_and_map(request, target, host, evlist, err);
	struct sampler_request fitted = *request;
	uint64_t ring_bytes = sampler ? rings_sample_bytes(sampler->rings) : 0;

	if (!sampler || !callchain_param_fit(&fitted.stacks, ring_bytes))
		return sampler;
	sampler_free(sampler);
	evlist_release(evlist);
	sampler = open_and_map(&fitted, target, host, evlist, err);
	if (sampler)
		callchain_param_note_fit(request->stacks, fitted.stacks, ring_bytes,
					 rings_are_at_limit(sampler->rings), &sampler->caveats);
	return sampler;
}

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

/*
 * The tracker starts before /proc is read, so that no change falls between the two. Sampling
 * starts after, so that the reading is not in the profile and cannot let a ring overflow.
 */
bool sampler_start(struct sampler *sampler, struct error *err)
{
	if (!counter_start(vector_last(&sampler->counters), err))
		return false;
	synthesize(sampler);
	for (size_t i = 0; i < sampler_sampled_count(sampler); i++)
		if (!counter_start(&sampler->counters.at[i], err))
			return false;
	vector_for_each(const struct helper_event, helper, &sampler->helpers)
		if (helper_runs_from_start(helper) && !counter_start(&helper->counter, err))
			return false;
	sampler->started_ns = clock_now_ns();
	return true;
}

void sampler_stop(struct sampler *sampler)
{
	sampler->stopped_ns = clock_now_ns();
	vector_for_each(const struct counter, counter, &sampler->counters)
		counter_stop(counter);
	vector_for_each(const struct helper_event, helper, &sampler->helpers)
		counter_stop(&helper->counter);
}
