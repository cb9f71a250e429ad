#include "selftest/selftest.h"

#include "count/counts.h"
#include "event/generic.h"
#include "host/perf_fd.h"
#include "selftest/provoke.h"

#define ATTEMPTS 3

static const char stayed_at_zero[] = "it opens, but stayed at 0 under a workload meant to cause it";
static const char no_free_counter[] = "it opens, but no hardware counter was free";

struct runner {
	struct selftest *selftest;
	struct machine *machine;
	struct workbench bench;
	VECTOR(struct counter) counters; /* closed, and kept for their notes */
};

static bool is_classic(const struct generic_event *event)
{
	if (event->type == PERF_TYPE_HW_CACHE)
		return (event->config & UINT8_MAX) <= PERF_COUNT_HW_CACHE_BPU;
	if (event->type == PERF_TYPE_SOFTWARE)
		return event->config <= PERF_COUNT_SW_PAGE_FAULTS_MAJ;
	return event->config <= PERF_COUNT_HW_BUS_CYCLES;
}

bool selftest_add_classic_events(struct event_list *events, struct machine *machine,
				 struct error *err)
{
	generic_events_for_each(event)
		if (is_classic(event) && !event_list_parse(events, machine, event->name, err))
			return false;
	return true;
}

static bool open_alone(struct counter *counter, const struct event *event, struct machine *machine)
{
	struct event exact = *event;
	struct place caller = { 0, -1 };
	struct places places = { &caller, 1, 1 };
	struct counter_request request = { .event = &exact,
					   .attr = event->attr,
					   .places = &places };

	/* A fallback to user mode would make an event of the kernel look inactive. */
	exact.levels_given |= event_is_kernel_only(event);
	request.attr.disabled = 1;
	/* A pinned event does not take turns with the events of other programs. */
	request.attr.pinned = event_is_hardware(event);
	request.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	counter_open(counter, &request, machine);
	counter->event = event;
	return counter->state == COUNTER_OPEN;
}

static bool ran_throughout(const struct reading *reading)
{
	return reading->status == READING_COUNTED && reading->running_ns >= reading->enabled_ns;
}

static void judge(struct trial *trial, const struct reading *reading, const char *obstacle)
{
	if (reading->status == READING_COUNTED && reading->value) {
		trial->status = TRIAL_ACTIVE;
		trial->count = reading_estimate(reading);
		trial->scaled = !ran_throughout(reading);
	} else if (ran_throughout(reading)) {
		trial->status = TRIAL_INACTIVE;
		trial->reason = obstacle ? obstacle : stayed_at_zero;
	} else {
		trial->status = TRIAL_UNSUPPORTED;
		trial->reason = no_free_counter;
	}
}

static bool measure(struct trial *trial, const struct counter *counter, struct workbench *bench,
		    struct error *err)
{
	const struct provocation *provocation = provocation_for(counter->event);
	int fd = counter->descriptors.at[0].fd;
	struct reading reading = { 0 };
	const char *obstacle = NULL;

	if (provocation->prepare)
		provocation->prepare(bench);
	for (int i = 0; i < ATTEMPTS && !reading.value && !ran_throughout(&reading); i++) {
		if (!perf_fd_enable(fd))
			return error_set(err, errno, "cannot start '%s'", trial->name->text);
		obstacle = provocation->run(bench);
		if (!perf_fd_disable(fd))
			return error_set(err, errno, "cannot stop '%s'", trial->name->text);
		if (!reading_take(counter, &reading, err))
			return false;
	}
	trial->workload = provocation->summary;
	trial->unit = event_is_clock(counter->event) ? "ns" : NULL;
	trial->user_only = counter->fell_back_to_user && !event_is_clock(counter->event);
	judge(trial, &reading, obstacle);
	return true;
}

static bool try_event(struct runner *runner, const struct event *event,
		      const struct event_name *name, struct error *err)
{
	struct trial *trial = vector_add(&runner->selftest->trials);
	struct counter *counter = vector_add(&runner->counters);

	trial->name = name;
	if (open_alone(counter, event, runner->machine)) {
		bool measured = measure(trial, counter, &runner->bench, err);

		counter_close(counter);
		return measured;
	}
	if (counter->state == COUNTER_FAILED)
		return counter_error(counter, err);
	trial->status = counter->state == COUNTER_DENIED ? TRIAL_DENIED : TRIAL_UNSUPPORTED;
	trial->reason = arena_strdup(&runner->selftest->arena, counter->reason);
	return true;
}

/* The trials of one cause all give the same note, which is kept once. */
static void explain_silence(struct selftest *selftest, const struct trial *trial)
{
	const struct trial *first = NULL;
	size_t others = 0;

	vector_for_each(const struct trial, other, &selftest->trials) {
		if (other->reason == trial->reason && first)
			others++;
		else if (other->reason == trial->reason)
			first = other;
	}

	OWNED_MEMORY char *rest = others ? xasprintf(" and %zu more", others) : xstrdup("");
	struct note *note = notes_add(&selftest->notes, "%s%s: %s",
				      (first ? first : trial)->name->text, rest, trial->reason);

	if (trial->reason == no_free_counter)
		note_hint(note, "stop other profilers, and try again");
}

static void explain(struct runner *runner)
{
	struct selftest *selftest = runner->selftest;

	counters_explain(runner->counters.at, runner->counters.len, &selftest->notes);
	vector_for_each(const struct trial, trial, &selftest->trials) {
		if (trial->workload && trial->reason)
			explain_silence(selftest, trial);
		if (trial->scaled)
			notes_add(&selftest->notes, "scaled counts are estimates: their events had "
						    "a counter for only part of the workload");
	}
}

static void runner_release(struct runner *runner)
{
	vector_for_each(struct counter, counter, &runner->counters)
		counter_release(counter);
	vector_release(&runner->counters);
	workbench_release(&runner->bench);
}

bool selftest_run(struct selftest *selftest, const struct selftest_request *request,
		  struct machine *machine, struct error *err)
{
	SCOPED(runner) runner = { .selftest = selftest, .machine = machine };

	vector_for_each(const struct event_name, name, &request->events->names)
		if (!try_event(&runner, &request->events->events.at[name->first], name, err))
			return false;
	explain(&runner);
	return true;
}

void selftest_release(struct selftest *selftest)
{
	vector_release(&selftest->trials);
	notes_release(&selftest->notes);
	arena_release(&selftest->arena);
}
