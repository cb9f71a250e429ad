/* Opens, starts, pauses and reads the counters of one stat run. */
#include "cmd/stat/counters.h"

#include "cmd/stat/aggr_cpu.h"
#include "cmd/stat/detached.h"
#include "cmd/stat/hybrid.h"
#include "cmd/stat/metrics.h"
#include "cmd/stat/pmu_scope.h"
#include "pmu/counter/group.h"
#include "pmu/counter/open_error.h"
#include "pmu/counter/switch_repeat.h"

/* Where an event's value comes from. */
enum origin {
	FROM_COUNTER,
	FROM_RUSAGE,
	FROM_PROC,
	FROM_NOWHERE, /* a kernel-only event with the kernel excluded: its 0 would be false */
};

struct stat_counters {
	const struct event_list *events;
	struct target *target;
	struct host *host;
	struct counter *by_event;
	struct cpu_aggr cpus;
	struct per_task *per_task; /* or NULL */
	struct hybrid *hybrid; /* or NULL */
	struct pmu_scope *pmu_scopes; /* one for each event */
	bool counts_parts, is_paused;
	uint64_t switching_ns; /* spent in starting and stopping the counters one by one */
	struct switch_repeat repeat; /* of the last start or stop */
	uint64_t earlier_switches; /* context switches from /proc, up to the last pause */
	bool lost_switches;
	struct notes notes; /* from opening the counters */
};

static const char whole_run_reason[] =
	"the kernel is excluded, and rusage can stand in only for all of a run and its tasks";

static bool is_software(const struct counter *counter, uint64_t config)
{
	return event_is(counter->event, PERF_TYPE_SOFTWARE, config);
}

static enum origin origin_of(const struct counter *counter)
{
	if (counter->state != COUNTER_OPEN || !counter->attr.exclude_kernel)
		return FROM_COUNTER;
	if (is_software(counter, PERF_COUNT_SW_CONTEXT_SWITCHES) &&
	    !counter_is_system_wide(counter))
		return counter->is_attached ? FROM_PROC : FROM_RUSAGE;
	return event_is_kernel_only(counter->event) ? FROM_NOWHERE : FROM_COUNTER;
}

/* cpu-clock and task-clock include kernel time even with exclude_kernel. */
static bool is_user_only(const struct counter *counter)
{
	return counter->fell_back_to_user && origin_of(counter) == FROM_COUNTER &&
	       !event_is_clock(counter->event);
}

static bool check_counter(const struct counter *counter, bool strict, struct error *err)
{
	if (counter->state == COUNTER_FAILED || (strict && counter->state != COUNTER_OPEN))
		return counter_error(counter, err);
	if (strict && origin_of(counter) == FROM_NOWHERE) {
		error_set(err, 0, "cannot count '%s': %s", counter->event->name,
			  KERNEL_ONLY_REASON);
		return error_hint(err, "leave the event out, or run without --strict");
	}
	return true;
}

/* Fails if every event is denied: running the command would only waste time. */
static bool check_any_permitted(const struct stat_counters *counters, struct error *err)
{
	for (size_t i = 0; i < counters->events->events.len; i++)
		if (counters->by_event[i].state != COUNTER_DENIED)
			return true;
	return !counters->events->events.len || counter_error(&counters->by_event[0], err);
}

static bool open_counters(struct stat_counters *counters, bool strict, struct error *err)
{
	const struct event_list *list = counters->events;
	size_t count = list->events.len;
	OWNED_MEMORY struct perf_event_attr *attrs = xcalloc(count, sizeof(*attrs));

	for (size_t i = 0; i < count; i++) {
		attrs[i] = counting_attr(&list->events.at[i]);
		if (counters->per_task)
			per_task_prepare_attr(&attrs[i]);
	}

	struct groups_request request = { list->events.at,
					  attrs,
					  count,
					  .per_cpu = counters->per_task != NULL,
					  .target = counters->target,
					  .host = counters->host };

	groups_open(counters->by_event, &request, &counters->notes);
	for (size_t i = 0; i < count; i++) {
		const struct counter *counter = &counters->by_event[i];

		if (!(counter->has_no_cpu &&
		      counter_has_open_sibling(counters->by_event, count, i)) &&
		    !check_counter(counter, strict, err))
			return false;
	}
	counters->hybrid = hybrid_new(&request, counters->by_event);
	return check_any_permitted(counters, err);
}

static void note_origin(struct stat_counters *counters, const struct counter *counter,
			bool with_remedy)
{
	const char *name = counter->event->name;
	struct notes *notes = &counters->notes;

	if (origin_of(counter) == FROM_RUSAGE && counters->counts_parts)
		notes_add(notes, NOTE_PARTIAL, "no count",
			  "no count of %s: {%s|the kernel is excluded}", name, whole_run_reason);
	else if (origin_of(counter) == FROM_RUSAGE)
		notes_add(notes, NOTE_DETAIL, "counts from rusage",
			  "%s is taken from rusage, because the kernel is excluded; "
			  "it lacks children that were not waited for",
			  name);
	if (origin_of(counter) != FROM_NOWHERE)
		return;

	struct note *note = notes_add(notes, NOTE_DETAIL, "kernel-only events",
				      "%s is not available: %s", name, KERNEL_ONLY_REASON);

	if (!counter->fell_back_to_user) {
		note_hint(note, "count it without a modifier");
	} else if (with_remedy) {
		struct permissions permissions = permissions_read();
		SCOPED(open_error) open_error = diagnose_user_only(&permissions);

		if (open_error.hint)
			note_hint(note, "%s", open_error.hint);
	}
}

static void add_notes(struct stat_counters *counters)
{
	size_t count = counters->events->events.len;
	OWNED_MEMORY struct counter *shown = xcalloc(count, sizeof(*shown));
	bool any_user_only = false;

	/* An event that is not read from its counter must not be called user-only. */
	for (size_t i = 0; i < count; i++) {
		shown[i] = counters->by_event[i];
		shown[i].fell_back_to_user = is_user_only(&counters->by_event[i]);
		any_user_only |= shown[i].fell_back_to_user;
	}
	counters_add_notes(shown, count, &counters->notes);
	for (size_t i = 0; i < count; i++)
		note_origin(counters, &counters->by_event[i], !any_user_only);
}

struct stat_counters *stat_counters_new(const struct stat_counters_request *request,
					struct target *target, struct host *host, struct error *err)
{
	OWNED(stat_counters) *counters = xcalloc(1, sizeof(*counters));

	counters->events = request->events;
	counters->target = target;
	counters->host = host;
	counters->counts_parts = request->counts_parts;
	counters->is_paused = target_starts_paused(target);
	counters->by_event = xcalloc(request->events->events.len, sizeof(*counters->by_event));
	notes_append(&counters->notes, &counters->events->notes);
	if (request->task_aggr.mode != AGGR_GLOBAL) {
		counters->per_task = per_task_new(&request->task_aggr, counters->events->events.len,
						  target, host, err);
		if (!counters->per_task)
			return NULL;
	}
	if (!open_counters(counters, request->strict, err) ||
	    (counters->per_task &&
	     !per_task_add_counters(counters->per_task, counters->by_event, err)))
		return NULL;
	if (request->metrics &&
	    !metrics_check_counters(request->metrics, counters->events, counters->by_event, err))
		return NULL;
	add_notes(counters);
	if (request->cpu_aggr != AGGR_GLOBAL)
		cpu_aggr_init(&counters->cpus, request->cpu_aggr, target_cpus(target), host);
	counters->pmu_scopes = pmu_scopes_find(counters->events, counters->by_event,
					       target_cpus(target), &counters->notes);
	return take(&counters);
}

static bool needs_proc(const struct stat_counters *counters)
{
	for (size_t i = 0; i < counters->events->events.len; i++)
		if (origin_of(&counters->by_event[i]) == FROM_PROC)
			return true;
	return false;
}

typedef bool counter_change(const struct counter *counter, struct error *err);

static bool change_each(const struct stat_counters *counters, counter_change *change,
			struct error *err)
{
	for (size_t i = 0; i < counters->events->events.len; i++)
		if (!change(&counters->by_event[i], err))
			return false;
	return !counters->hybrid || change(hybrid_clock(counters->hybrid), err);
}

static bool switch_counters(struct stat_counters *counters, counter_change *change,
			    struct error *err)
{
	uint64_t began_ns = clock_now_ns();

	if (!change_each(counters, change, err))
		return false;
	counters->switching_ns += clock_now_ns() - began_ns;
	/* A launched command is held until its counters have started. */
	if (change != counter_start || target_is_attached(counters->target))
		switch_repeat_start(&counters->repeat);
	return true;
}

static bool stop_leader(const struct counter *counter, struct error *err)
{
	(void)err;
	if (counter->attr.disabled)
		counter_stop(counter);
	return true;
}

bool stat_counters_start(struct stat_counters *counters, struct error *err)
{
	if (counters->is_paused)
		return true;
	if (needs_proc(counters))
		target_mark_switches(counters->target);
	return switch_counters(counters, counter_start, err);
}

/* Sums the context switches of the enabled periods. Fails if a thread's count left with it. */
static bool count_switches(const struct stat_counters *counters, uint64_t *switches)
{
	*switches = 0;
	if (counters->lost_switches ||
	    (!counters->is_paused && !target_count_switches(counters->target, switches)))
		return false;
	*switches += counters->earlier_switches;
	return true;
}

void stat_counters_pause(struct stat_counters *counters)
{
	uint64_t switches;

	if (counters->per_task)
		per_task_set_paused(counters->per_task, true);
	switch_counters(counters, stop_leader, NULL);
	if (needs_proc(counters)) {
		counters->lost_switches = !count_switches(counters, &switches);
		counters->earlier_switches = switches;
	}
	counters->is_paused = true;
}

bool stat_counters_resume(struct stat_counters *counters, struct error *err)
{
	/* Tasks that began during the pause may still need counters of their own. */
	if (counters->per_task)
		per_task_drain(counters->per_task);
	counters->is_paused = false;
	if (needs_proc(counters))
		target_mark_switches(counters->target);
	if (!switch_counters(counters, counter_resume, err))
		return false;
	if (counters->per_task)
		per_task_set_paused(counters->per_task, false);
	return true;
}

uint64_t stat_counters_deadline(const struct stat_counters *counters)
{
	return switch_repeat_deadline(&counters->repeat);
}

void stat_counters_repeat_switch(struct stat_counters *counters)
{
	struct error ignored;

	if (!switch_repeat_is_due(&counters->repeat))
		return;
	if (counters->per_task)
		counter_start(per_task_tracker(counters->per_task), &ignored);
	change_each(counters, counters->is_paused ? stop_leader : counter_resume, &ignored);
}

int stat_counters_fd(const struct stat_counters *counters)
{
	return counters->per_task ? per_task_fd(counters->per_task) : -1;
}

void stat_counters_drain(struct stat_counters *counters)
{
	per_task_drain(counters->per_task);
}

void stat_counters_free(struct stat_counters *counters)
{
	if (!counters)
		return;
	per_task_free(counters->per_task);
	hybrid_free(counters->hybrid);
	for (size_t i = 0; i < counters->events->events.len; i++)
		counter_release(&counters->by_event[i]);
	free(counters->by_event);
	free(counters->pmu_scopes);
	cpu_aggr_release(&counters->cpus);
	notes_release(&counters->notes);
	free(counters);
}

static const char *idle_reason(const struct counter_value *raw)
{
	if (raw->was_evicted)
		return "it is pinned, and at some point no hardware counter was free";
	if (raw->enabled_ns)
		return "no hardware counter was free";
	return never_enabled_reason;
}

static void take_switches_from_proc(const struct stat_counters *counters, const char *name,
				    struct counter_value *raw, struct count_facts *facts,
				    struct notes *notes)
{
	raw->running_ns = raw->enabled_ns;
	if (count_switches(counters, &raw->value)) {
		facts->source = "/proc";
		notes_add(notes, NOTE_INFO, "counts from /proc",
			  "%s is taken from /proc{, because the kernel is excluded; it|, and} "
			  "lacks child processes{, and threads that came and went}",
			  name);
		return;
	}
	*raw = (struct counter_value){ .status = COUNT_NOT_COUNTED };
	facts->reason = "the kernel is excluded, and /proc keeps no count for a thread that exited";
	facts->reason_id = "no count";
	note_hint(notes_add(notes, NOTE_PARTIAL, facts->reason_id, "no count of %s: %s", name,
			    facts->reason),
		  "launch the program under pmt, or end the count before a thread exits");
}

/* Takes the value from rusage or /proc where they stand in, or says why there is none. */
static void apply_origin(const struct stat_counters *counters, struct counts *counts, size_t index)
{
	const struct counter *counter = &counters->by_event[index];
	struct counter_value *raw = &counts_total(counts)->raw[index];
	struct count_facts *facts = &counts->facts[index];

	if (origin_of(counter) == FROM_RUSAGE && counters->counts_parts) {
		*raw = (struct counter_value){ .status = COUNT_NOT_COUNTED };
		facts->reason = whole_run_reason;
		facts->reason_id = "no count";
	} else if (raw->status != COUNT_COUNTED) {
		facts->reason = idle_reason(raw);
	} else if (origin_of(counter) == FROM_PROC) {
		take_switches_from_proc(counters, counter->event->name, raw, facts, &counts->notes);
	} else if (origin_of(counter) == FROM_RUSAGE) {
		raw->value = counts->outcome.context_switches;
		raw->running_ns = raw->enabled_ns;
		facts->source = "rusage";
	}
}

static bool read_event(const struct stat_counters *counters, struct counts *counts, size_t index,
		       struct error *err)
{
	const struct counter *counter = &counters->by_event[index];
	const struct pmu_scope *pmu_scope = &counters->pmu_scopes[index];
	struct counter_value *raw = &counts_total(counts)->raw[index];
	struct count_facts *facts = &counts->facts[index];

	if (counter->state != COUNTER_OPEN) {
		raw->status = counter->state == COUNTER_DENIED	? COUNT_DENIED :
			      counter->state == COUNTER_STARVED ? COUNT_NOT_COUNTED :
								  COUNT_UNSUPPORTED;
		facts->reason = arena_strdup(&counts->arena, counter->reason);
		facts->reason_id = counter->reason_id;
		return true;
	}
	if (origin_of(counter) == FROM_NOWHERE) {
		raw->status = counter->fell_back_to_user ? COUNT_DENIED : COUNT_UNSUPPORTED;
		facts->reason = KERNEL_ONLY_REASON;
		return true;
	}
	if (counters->per_task ? !per_task_read(counters->per_task, index, raw, err) :
				 !cpu_aggr_read(&counters->cpus, counter, counts, index, err))
		return false;
	/* A member's times stop when its leader is evicted, so its count would look complete. */
	if (counts_total(counts)->raw[counter->event->leader].was_evicted)
		*raw = counts_total(counts)->raw[counter->event->leader];
	facts->user_only = is_user_only(counter);
	facts->exclusions = attr_exclusions(&counter->attr);
	facts->system_wide = counter_is_system_wide(counter);
	facts->covers = pmu_scope->label[0] ? arena_strdup(&counts->arena, pmu_scope->label) : NULL;
	facts->pmu_mask = hybrid_pmu_bit(counter->event->pmu, counters->host);
	apply_origin(counters, counts, index);
	return true;
}

bool stat_counters_read(struct stat_counters *counters, struct counts *counts, struct error *err)
{
	uint64_t began_ns = clock_now_ns();

	counts_release(counts);
	counts_init(counts, counters->events);
	cpu_aggr_add_rows(&counters->cpus, counts);
	counts->outcome = *target_outcome(counters->target);
	if (counters->per_task && !per_task_flush(counters->per_task, err))
		return false;
	for (size_t i = 0; i < counters->events->events.len; i++)
		if (!read_event(counters, counts, i, err))
			return false;
	if (counters->hybrid)
		hybrid_measure(counters->hybrid, counts, began_ns, counters->switching_ns);
	cpu_aggr_mark_missing(&counters->cpus, counts);
	notes_append(&counts->notes, &counters->notes);
	return true;
}

void stat_counters_aggregate_tasks(const struct stat_counters *counters, struct counts *counts)
{
	if (counters->per_task)
		per_task_aggregate(counters->per_task, counts);
	if (counters->hybrid)
		hybrid_correct_times(counters->hybrid, counts);
}
