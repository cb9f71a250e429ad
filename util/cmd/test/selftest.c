/* Runs each batch of events around its workload, and judges the counts. */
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

static const struct pmu *find_only_pmu(const struct runner *runner, size_t index)
{
	const struct event_name *name = &runner->events->names.at[index];
	const struct pmu *only_pmu = NULL;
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
			only_pmu = pmu;
		else if (pmu->is_core)
			is_everywhere = false;
	}
	return is_everywhere ? NULL : only_pmu;
}

static struct test_plan make_plan(const struct runner *runner, size_t name)
{
	const struct event *event = first_event(runner, name);
	struct test_plan plan = { 0 };

	if (!runner->request->argv)
		plan.workload = test_workload_for(event, runner->host);
	plan.only_pmu = find_only_pmu(runner, name);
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

	const struct test_plan *plan = &runner->plans[name];
	const struct test_plan *first = &runner->plans[batch->names.at[0]];

	if (plan->alone || first->alone || plan->workload != first->workload ||
	    plan->only_pmu != first->only_pmu)
		return false;
	return batch->names.len < BATCH_NAMES_MAX &&
	       (batch->hardware_count < runner->width ||
		!event_is_hardware(first_event(runner, name)));
}

/* Opens pending names that can share a run. A name that fails to open gets its result here. */
static bool fill_batch(struct runner *runner, struct batch *batch, struct error *err)
{
	for (size_t name = 0; name < runner->events->names.len; name++) {
		if (runner->plans[name].done || !may_join(runner, batch, name) ||
		    batch_add(batch, name))
			continue;

		const struct counter *failed = batch_failed_counter(batch, name);
		struct test_result *result = &runner->selftest->results.at[name];

		if (failed->state == COUNTER_FAILED)
			return counter_error(failed, err);
		*result = (struct test_result){
			.name = result->name,
			.status = failed->state == COUNTER_DENIED ? TEST_DENIED : TEST_UNSUPPORTED,
			.reason = arena_strdup(&runner->selftest->arena, failed->reason),
			.lacks_pmu = id_is(failed->reason_id, ID_NO_PMU),
		};
		runner->plans[name].done = true;
	}
	return true;
}

/* A hybrid event ticks only on its PMU's CPUs. If the move there fails, it shows as never run. */
static bool count_workload(struct runner *runner, const struct batch *batch,
			   const struct test_workload *workload, struct counts *counts,
			   struct error *err)
{
	const struct pmu *only_pmu = runner->plans[batch->names.at[0]].only_pmu;
	SCOPED(affinity) affinity = { 0 };

	if (only_pmu)
		affinity_move(&affinity, &only_pmu->cpus);
	counts_init(counts, runner->events);
	test_workload_prepare(workload, &runner->step_state);
	if (!batch_start(batch, err))
		return false;
	test_workload_run(workload, &runner->step_state);
	return batch_finish(batch, counts, err);
}

static struct stat_value value_of(const struct counts *counts, size_t name)
{
	return counts_total_value(counts, &counts->events->names.at[name]);
}

static bool is_whole(const struct stat_value *value)
{
	return value->status == COUNT_COUNTED && !value->scaled;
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
	return runner->step_state.error ? runner->step_state.error : stayed_at_zero;
}

/* A difference can be 0 while both of its terms count. */
static bool any_term_ticks(const struct counts *counts, const struct event_name *name)
{
	name_events_for_each(i, name)
		if (counts_total(counts)->raw[i].value)
			return true;
	return false;
}

static void record_value(struct runner *runner, size_t name, const struct stat_value *value,
			 bool ticks)
{
	const struct test_plan *plan = &runner->plans[name];
	struct test_result *result = &runner->selftest->results.at[name];

	*result = (struct test_result){ .name = result->name,
					.unit = event_is_clock(first_event(runner, name)) ? "ns" :
											    NULL,
					.workload = plan->workload ? plan->workload->summary : NULL,
					.user_only = value->facts.user_only };
	if (value->status == COUNT_COUNTED && ticks) {
		result->status = TEST_ACTIVE;
		result->count = value->count;
		result->scaled = value->scaled;
	} else if (is_whole(value)) {
		result->status = TEST_INACTIVE;
		result->reason = zero_reason(runner, name);
	} else if (value->facts.reason) {
		result->status = TEST_DENIED;
		result->reason = arena_strdup(&runner->selftest->arena, value->facts.reason);
	} else {
		result->status = TEST_UNSUPPORTED;
		result->reason = plan->only_pmu ? never_ran_reason : no_free_counter_reason;
	}
}

/*
 * Finishes the names that had a counter throughout. The others wait for another batch, which is
 * smaller if this one finished no hardware event, until a name has failed with the counters to
 * itself.
 */
static void record_batch(struct runner *runner, const struct batch *batch,
			 const struct counts *counts)
{
	bool starved = false, progressed = false, gave_up = false;

	vector_for_each(const uint32_t, name, &batch->names) {
		struct test_plan *plan = &runner->plans[*name];
		struct stat_value value = value_of(counts, *name);
		bool is_hardware = event_is_hardware(first_event(runner, *name));

		record_value(runner, *name, &value,
			     any_term_ticks(counts, &runner->events->names.at[*name]));
		plan->done = is_whole(&value) || value.facts.reason || runner->interrupted;
		starved |= is_hardware && !plan->done;
		progressed |= is_hardware && plan->done;
		if (!plan->done &&
		    (!is_hardware || runner->width == 1 || batch->hardware_count == 1)) {
			plan->done = runner->request->argv || ++plan->attempts >= ATTEMPTS;
			gave_up |= is_hardware && plan->done;
		}
	}
	if (gave_up)
		runner->width = BATCH_HARDWARE_MAX;
	else if (starved && !progressed)
		runner->width = MAX(MIN(runner->width, batch->hardware_count) / 2, 1);
}

/* A workload's expected range holds only for one whole event, counted in this thread alone. */
static bool range_applies(const struct runner *runner, size_t name)
{
	const struct event_name *text = &runner->events->names.at[name];
	const struct event *event = first_event(runner, name);

	name_events_for_each(i, text)
		if (runner->counters[i].state != COUNTER_OPEN ||
		    (i > text->first && !runner->events->events.at[i].continues_term))
			return false;
	return runner->step_state.range.expected && !runner->request->system_wide &&
	       !event->attr.exclude_user && !event->attr.exclude_host && !misses_kernel(event);
}

static void explain_result(struct runner *runner, size_t name)
{
	struct test_result *result = &runner->selftest->results.at[name];
	const struct expected_range *range = &runner->step_state.range;
	SCOPED(strbuf) text = { 0 };

	test_workload_describe(runner->plans[name].workload, &runner->step_state, &text);
	if (result->verdict == VERDICT_RIGHT || result->verdict == VERDICT_WRONG)
		strbuf_printf(&text, "; %" PRId64 " to %" PRId64 " is right", range->least,
			      range->most);
	else if (result->verdict != VERDICT_NONE)
		strbuf_printf(&text, "; it responds if that gives over %d times as much as %s",
			      RESPONSE_FACTOR, quiet_workload.method);
	result->explanation = arena_strdup(&runner->selftest->arena, text.at);
}

/* A disturbance can spoil one run, so a count that is wrong or far off is taken again. */
static void check_range(struct runner *runner, size_t name)
{
	struct test_result *result = &runner->selftest->results.at[name];
	const struct expected_range *range = &runner->step_state.range;
	bool right = result->count >= range->least && result->count <= range->most;
	bool near = right && result->count <= range->expected + range->expected / 10;

	result->expected = range->expected;
	result->verdict = right ? VERDICT_RIGHT : VERDICT_WRONG;
	runner->plans[name].done = near || ++runner->plans[name].attempts >= ATTEMPTS;
}

static bool compare_with_quiet(struct runner *runner, const struct ids *names, struct error *err)
{
	SCOPED(batch) batch = new_batch(runner, 0);
	SCOPED(counts) counts = { 0 };

	vector_for_each(const uint32_t, name, names)
		batch_add(&batch, *name);
	if (!batch.names.len)
		return true;
	if (!count_workload(runner, &batch, &quiet_workload, &counts, err))
		return false;
	vector_for_each(const uint32_t, name, &batch.names) {
		struct test_result *result = &runner->selftest->results.at[*name];
		struct stat_value value = value_of(&counts, *name);

		if (!is_whole(&value))
			continue;
		result->quiet = value.count;
		result->verdict = result->count > (__int128_t)RESPONSE_FACTOR * value.count ?
					  VERDICT_RESPONDS :
					  VERDICT_FLAT;
		explain_result(runner, *name);
	}
	return true;
}

static bool try_on_workload(struct runner *runner, struct error *err)
{
	SCOPED(batch) batch = new_batch(runner, 0);
	SCOPED(counts) counts = { 0 };
	SCOPED(ids) unjudged = { 0 };

	if (!fill_batch(runner, &batch, err))
		return false;
	if (!batch.names.len)
		return true;
	if (!count_workload(runner, &batch, runner->plans[batch.names.at[0]].workload, &counts,
			    err))
		return false;
	record_batch(runner, &batch, &counts);
	vector_for_each(const uint32_t, name, &batch.names) {
		struct stat_value value = value_of(&counts, *name);

		if (is_whole(&value) && range_applies(runner, *name))
			check_range(runner, *name);
		else if (is_whole(&value) && value.count && !runner->step_state.error)
			vector_push(&unjudged, *name);
		explain_result(runner, *name);
	}
	batch_release(&batch);
	return compare_with_quiet(runner, &unjudged, err);
}

/* A shell that catches one of these signals exits as though the signal had killed it. */
static bool asks_to_stop(int exit_status)
{
	int signal = exit_status - status_after_signal(0);

	return signal == SIGINT || signal == SIGQUIT || signal == SIGTERM || signal == SIGHUP;
}

/* The command inherits the CPU affinity that its batch needs. */
static bool try_on_command(struct runner *runner, size_t name, struct error *err)
{
	const struct pmu *only_pmu = runner->plans[name].only_pmu;
	struct target_request launch = { .argv = runner->request->argv };
	SCOPED(affinity) affinity = { 0 };

	if (only_pmu)
		affinity_move(&affinity, &only_pmu->cpus);

	OWNED(target) *target = target_new(&launch, runner->host, err);

	if (!target)
		return false;

	SCOPED(batch) batch = new_batch(runner, target_pid(target));
	SCOPED(counts) counts = { 0 };

	if (!fill_batch(runner, &batch, err) || !batch_start(&batch, err))
		return false;
	if (batch.names.len ? runner->plans[batch.names.at[0]].only_pmu != only_pmu :
			      runner->command_runs)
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
	step_state_release(&runner->step_state);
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
		.plans = xcalloc(events->names.len, sizeof(struct test_plan)),
		.counters = xcalloc(events->events.len, sizeof(struct counter)),
		.step_state.caches = caches_read(host),
		.width = BATCH_HARDWARE_MAX,
	};

	for (size_t i = 0; i < events->names.len; i++) {
		vector_push(&selftest->results,
			    (struct test_result){ .name = &events->names.at[i] });
		runner.plans[i] = make_plan(&runner, i);
	}
	for (size_t i = 0; i < events->names.len; i++)
		while (!runner.plans[i].done && !runner.interrupted)
			if (request->argv ? !try_on_command(&runner, i, err) :
					    !try_on_workload(&runner, err))
				return false;
	runner_add_notes(&runner);
	return true;
}

void selftest_release(struct selftest *selftest)
{
	vector_release(&selftest->results);
	notes_release(&selftest->notes);
	arena_release(&selftest->arena);
}
