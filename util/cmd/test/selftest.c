#include "cmd/test/selftest.h"

#include <inttypes.h>
#include <signal.h>

#include "cmd/stat/detached.h"
#include "cmd/test/batch.h"
#include "cmd/test/selftest_private.h"
#include "pmu/counter/open.h"
#include "pmu/event/decode.h"
#include "pmu/event/slots.h"
#include "pmu/host/affinity.h"

#define ATTEMPTS 3
#define BATCH_HARDWARE_MAX 8
#define BATCH_NAMES_MAX 64
#define RESPONSE_FACTOR 2

static const char stayed_at_zero[] = "it opens, but stayed at 0 under a workload meant to cause it";
static const char command_at_zero[] = "it opens, but stayed at 0 while the command ran";

static const struct event *first_event(const struct runner *runner, size_t name)
{
	return &runner->events->events.at[runner->events->names.at[name].first];
}

static const struct pmu *find_home(const struct runner *runner, size_t index)
{
	const struct event_name *name = &runner->events->names.at[index];
	const struct pmu *home = NULL;
	bool is_everywhere = true;

	if (!event_is_hardware(first_event(runner, index)) || !host_is_hybrid(runner->host))
		return NULL;
	vector_for_each(const struct pmu, pmu, host_pmus(runner->host)) {
		bool is_named = false, opens = true;

		name_events_for_each(i, name) {
			const struct event *event = &runner->events->events.at[i];
			SCOPED(counter) probe = { 0 };

			if (event->pmu != pmu)
				continue;
			is_named = true;
			opens &= counter_probe(&probe, event, runner->host);
		}
		if (is_named && opens)
			home = pmu;
		else if (pmu->is_core)
			is_everywhere = false;
	}
	return is_everywhere ? NULL : home;
}

static struct plan make_plan(const struct runner *runner, size_t name)
{
	const struct event *event = first_event(runner, name);
	struct plan plan = { 0 };

	if (!runner->request->argv)
		plan.provocation = test_workload_for(event, runner->host);
	plan.home = find_home(runner, name);
	if (event->attr.type == PERF_TYPE_RAW) {
		SCOPED(decoding) decoding = { 0 };

		decoding_init(&decoding, host_model(runner->host), event->attr.config,
			      event->attr.config1);
		plan.alone = decoding.flags & ENTRY_TAKEN_ALONE;
	}
	name_events_for_each(i, &runner->events->names.at[name])
		plan.alone |= event_needs_slots(&runner->events->events.at[i], runner->host);
	return plan;
}

static struct batch new_batch(const struct runner *runner, pid_t tid)
{
	return (struct batch){ .events = runner->events,
			       .counters = runner->counters,
			       .host = runner->host,
			       .tid = runner->request->system_wide ? -1 : tid };
}

static bool may_join(const struct runner *runner, const struct batch *batch, size_t name)
{
	if (!batch->names.len)
		return true;

	const struct plan *plan = &runner->plans[name];
	const struct plan *first = &runner->plans[batch->names.at[0]];

	if (plan->alone || first->alone || plan->provocation != first->provocation ||
	    plan->home != first->home)
		return false;
	return batch->names.len < BATCH_NAMES_MAX &&
	       (batch->hardware_count < runner->width ||
		!event_is_hardware(first_event(runner, name)));
}

/* Opens names that wait and can share a run. Those that are refused are settled on the way. */
static bool fill_batch(struct runner *runner, struct batch *batch, struct error *err)
{
	for (size_t name = 0; name < runner->events->names.len; name++) {
		if (runner->plans[name].settled || !may_join(runner, batch, name) ||
		    batch_add(batch, name))
			continue;

		const struct counter *refusal = batch_refusal(batch, name);
		struct test_result *trial = &runner->selftest->trials.at[name];

		if (refusal->state == COUNTER_FAILED)
			return counter_error(refusal, err);
		*trial = (struct test_result){
			.name = trial->name,
			.status = refusal->state == COUNTER_DENIED ? TRIAL_DENIED :
								     TRIAL_UNSUPPORTED,
			.reason = arena_strdup(&runner->selftest->arena, refusal->reason),
			.lacks_pmu = id_is(refusal->reason_id, ID_NO_PMU),
		};
		runner->plans[name].settled = true;
	}
	return true;
}

/* An event of one kind of core ticks only there. If the move fails, it shows as never run. */
static bool count_provocation(struct runner *runner, const struct batch *batch,
			      const struct test_workload *provocation, struct counts *counts,
			      struct error *err)
{
	const struct pmu *home = runner->plans[batch->names.at[0]].home;
	SCOPED(affinity) affinity = { 0 };

	if (home)
		affinity_move(&affinity, &home->cpus);
	counts_init(counts, runner->events);
	test_workload_prepare(provocation, &runner->bench);
	if (!batch_start(batch, err))
		return false;
	test_workload_run(provocation, &runner->bench);
	return batch_finish(batch, counts, err);
}

static struct stat_value tally_of(const struct counts *counts, size_t name)
{
	return counts_total_value(counts, &counts->events->names.at[name]);
}

static bool is_whole(const struct stat_value *tally)
{
	return tally->status == COUNT_COUNTED && !tally->scaled;
}

static bool misses_kernel(const struct event *event)
{
	return event->attr.exclude_kernel && event_is_kernel_only(event);
}

static const char *zero_reason(const struct runner *runner, size_t name)
{
	if (misses_kernel(first_event(runner, name)))
		return KERNEL_ONLY_REASON;
	if (runner->request->argv)
		return command_at_zero;
	return runner->bench.open_error ? runner->bench.open_error : stayed_at_zero;
}

/* A difference can be 0 while both of its terms count. */
static bool any_term_ticks(const struct counts *counts, const struct event_name *name)
{
	name_events_for_each(i, name)
		if (counts_total(counts)->readings[i].value)
			return true;
	return false;
}

static void record_tally(struct runner *runner, size_t name, const struct stat_value *tally,
			 bool ticks)
{
	const struct plan *plan = &runner->plans[name];
	struct test_result *trial = &runner->selftest->trials.at[name];

	*trial = (struct test_result){
		.name = trial->name,
		.unit = event_is_clock(first_event(runner, name)) ? "ns" : NULL,
		.workload = plan->provocation ? plan->provocation->summary : NULL,
		.user_only = tally->facts.user_only
	};
	if (tally->status == COUNT_COUNTED && ticks) {
		trial->status = TRIAL_ACTIVE;
		trial->count = tally->count;
		trial->scaled = tally->scaled;
	} else if (is_whole(tally)) {
		trial->status = TRIAL_INACTIVE;
		trial->reason = zero_reason(runner, name);
	} else if (tally->facts.reason) {
		trial->status = TRIAL_DENIED;
		trial->reason = arena_strdup(&runner->selftest->arena, tally->facts.reason);
	} else {
		trial->status = TRIAL_UNSUPPORTED;
		trial->reason = plan->home ? never_ran_reason : no_free_counter_reason;
	}
}

/*
 * Settles the names that had a counter throughout. The others wait for another batch, which is
 * narrower if this one got nowhere, until a name has failed with the counters to itself.
 */
static void record_batch(struct runner *runner, const struct batch *batch,
			 const struct counts *counts)
{
	bool starved = false, progressed = false, gave_up = false;

	vector_for_each(const uint32_t, name, &batch->names) {
		struct plan *plan = &runner->plans[*name];
		struct stat_value tally = tally_of(counts, *name);
		bool is_hardware = event_is_hardware(first_event(runner, *name));

		record_tally(runner, *name, &tally,
			     any_term_ticks(counts, &runner->events->names.at[*name]));
		plan->settled = is_whole(&tally) || tally.facts.reason || runner->interrupted;
		starved |= is_hardware && !plan->settled;
		progressed |= is_hardware && plan->settled;
		if (!plan->settled &&
		    (!is_hardware || runner->width == 1 || batch->hardware_count == 1)) {
			plan->settled = runner->request->argv || ++plan->attempts >= ATTEMPTS;
			gave_up |= is_hardware && plan->settled;
		}
	}
	if (gave_up)
		runner->width = BATCH_HARDWARE_MAX;
	else if (starved && !progressed)
		runner->width = MAX(MIN(runner->width, batch->hardware_count) / 2, 1);
}

/* The workload's answer is for one whole event, counted in this thread alone. */
static bool answer_applies(const struct runner *runner, size_t name)
{
	const struct event_name *text = &runner->events->names.at[name];
	const struct event *event = first_event(runner, name);

	name_events_for_each(i, text)
		if (runner->counters[i].state != COUNTER_OPEN ||
		    (i > text->first && !runner->events->events.at[i].continues_term))
			return false;
	return runner->bench.answer.expected && !runner->request->system_wide &&
	       !event->attr.exclude_user && !event->attr.exclude_host && !misses_kernel(event);
}

static void explain_trial(struct runner *runner, size_t name)
{
	struct test_result *trial = &runner->selftest->trials.at[name];
	const struct expected_range *answer = &runner->bench.answer;
	SCOPED(strbuf) text = { 0 };

	test_workload_describe(runner->plans[name].provocation, &runner->bench, &text);
	if (trial->verdict == VERDICT_RIGHT || trial->verdict == VERDICT_WRONG)
		strbuf_printf(&text, "; %" PRId64 " to %" PRId64 " is right", answer->least,
			      answer->most);
	else if (trial->verdict != VERDICT_NONE)
		strbuf_printf(&text, "; it responds if that gives over %d times as much as %s",
			      RESPONSE_FACTOR, quiet_provocation.method);
	trial->explanation = arena_strdup(&runner->selftest->arena, text.at);
}

/* A disturbance can spoil one run, so a count that is wrong or far off is taken again. */
static void check_answer(struct runner *runner, size_t name)
{
	struct test_result *trial = &runner->selftest->trials.at[name];
	const struct expected_range *answer = &runner->bench.answer;
	bool right = trial->count >= answer->least && trial->count <= answer->most;
	bool near = right && trial->count <= answer->expected + answer->expected / 10;

	trial->expected = answer->expected;
	trial->verdict = right ? VERDICT_RIGHT : VERDICT_WRONG;
	runner->plans[name].settled = near || ++runner->plans[name].attempts >= ATTEMPTS;
}

static bool compare_with_quiet(struct runner *runner, const struct ids *names, struct error *err)
{
	SCOPED(batch) batch = new_batch(runner, 0);
	SCOPED(counts) counts = { 0 };

	vector_for_each(const uint32_t, name, names)
		batch_add(&batch, *name);
	if (!batch.names.len)
		return true;
	if (!count_provocation(runner, &batch, &quiet_provocation, &counts, err))
		return false;
	vector_for_each(const uint32_t, name, &batch.names) {
		struct test_result *trial = &runner->selftest->trials.at[*name];
		struct stat_value tally = tally_of(&counts, *name);

		if (!is_whole(&tally))
			continue;
		trial->quiet = tally.count;
		trial->verdict = trial->count > (__int128_t)RESPONSE_FACTOR * tally.count ?
					 VERDICT_RESPONDS :
					 VERDICT_FLAT;
		explain_trial(runner, *name);
	}
	return true;
}

static bool try_on_provocation(struct runner *runner, struct error *err)
{
	SCOPED(batch) batch = new_batch(runner, 0);
	SCOPED(counts) counts = { 0 };
	SCOPED(ids) unjudged = { 0 };

	if (!fill_batch(runner, &batch, err))
		return false;
	if (!batch.names.len)
		return true;
	if (!count_provocation(runner, &batch, runner->plans[batch.names.at[0]].provocation,
			       &counts, err))
		return false;
	record_batch(runner, &batch, &counts);
	vector_for_each(const uint32_t, name, &batch.names) {
		struct stat_value tally = tally_of(&counts, *name);

		if (is_whole(&tally) && answer_applies(runner, *name))
			check_answer(runner, *name);
		else if (is_whole(&tally) && tally.count && !runner->bench.open_error)
			vector_push(&unjudged, *name);
		explain_trial(runner, *name);
	}
	batch_release(&batch);
	return compare_with_quiet(runner, &unjudged, err);
}

/* A shell that catches one of these signals exits as though it had killed it. */
static bool asks_to_stop(int exit_status)
{
	int signal = exit_status - status_after_signal(0);

	return signal == SIGINT || signal == SIGQUIT || signal == SIGTERM || signal == SIGHUP;
}

/* The command inherits the CPUs of the batch that it is counted with. */
static bool try_on_command(struct runner *runner, size_t name, struct error *err)
{
	const struct pmu *home = runner->plans[name].home;
	struct target_request launch = { .argv = runner->request->argv };
	SCOPED(affinity) affinity = { 0 };

	if (home)
		affinity_move(&affinity, &home->cpus);

	OWNED(target) *target = target_new(&launch, runner->host, err);

	if (!target)
		return false;

	SCOPED(batch) batch = new_batch(runner, target_pid(target));
	SCOPED(counts) counts = { 0 };

	if (!fill_batch(runner, &batch, err) || !batch_start(&batch, err))
		return false;
	if (batch.names.len ? runner->plans[batch.names.at[0]].home != home : runner->command_runs)
		return true;

	bool ran = target_start(target, err) &&
		   target_wait(target, NULL, 0, NO_DEADLINE, err) != TARGET_FAILED;

	counts_init(&counts, runner->events);
	counts.outcome = *target_outcome(target);
	runner->selftest->exit_status = counts.outcome.exit_status;
	if (!ran || !batch_finish(&batch, &counts, err))
		return false;
	runner->command_runs++;
	runner->interrupted = asks_to_stop(counts.outcome.exit_status);
	counts_check_coverage(&counts, target_program(target));
	notes_append(&runner->selftest->notes, &counts.notes);
	record_batch(runner, &batch, &counts);
	return true;
}

static void runner_release(struct runner *runner)
{
	for (size_t i = 0; i < runner->events->events.len; i++)
		counter_release(&runner->counters[i]);
	free(runner->counters);
	free(runner->plans);
	workload_buffers_release(&runner->bench);
}

bool selftest_run(struct selftest *selftest, const struct selftest_request *request,
		  struct host *host, struct error *err)
{
	const struct event_list *events = request->events;
	SCOPED(runner) runner = {
		.selftest = selftest,
		.request = request,
		.events = events,
		.host = host,
		.plans = xcalloc(events->names.len, sizeof(struct plan)),
		.counters = xcalloc(events->events.len, sizeof(struct counter)),
		.bench.caches = caches_read(host),
		.width = BATCH_HARDWARE_MAX,
	};

	for (size_t i = 0; i < events->names.len; i++) {
		vector_push(&selftest->trials,
			    (struct test_result){ .name = &events->names.at[i] });
		runner.plans[i] = make_plan(&runner, i);
	}
	for (size_t i = 0; i < events->names.len; i++)
		while (!runner.plans[i].settled && !runner.interrupted)
			if (request->argv ? !try_on_command(&runner, i, err) :
					    !try_on_provocation(&runner, err))
				return false;
	runner_add_notes(&runner);
	return true;
}

void selftest_release(struct selftest *selftest)
{
	vector_release(&selftest->trials);
	notes_release(&selftest->notes);
	arena_release(&selftest->arena);
}
