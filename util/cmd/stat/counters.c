#include "cmd/stat/counters.h"

#include "cmd/stat/aggr_cpu.h"
#include "cmd/stat/detached.h"
#include "cmd/stat/hybrid.h"
#include "cmd/stat/metrics.h"
#include "cmd/stat/pmu_scope.h"
#include "pmu/counter/group.h"
#include "pmu/counter/open_error.h"

/* Where an event's value comes from. */
enum origin {
	FROM_COUNTER,
	FROM_RUSAGE,
	FROM_PROC,
	FROM_NOWHERE, /* it happens only in the kernel, so its counter would give a false 0 */
};

struct stat_counters {
	const struct event_list *events;
	struct target *target;
	struct host *host;
	struct counter *counters; /* one for each event */
	struct cpu_aggr cpus;
	struct per_task *per_task; /* or NULL */
	struct core_kinds *kinds; /* or NULL */
	struct pmu_scope *reaches; /* one for each event */
	bool counts_parts, is_paused;
	uint64_t switching_ns; /* spent in starting and stopping the counters one by one */
	uint64_t earlier_switches; /* from /proc, up to the last pause */
	bool lost_switches;
	struct notes notes; /* what opening them has to tell the user */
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

/* The two clocks run on in the kernel whatever is excluded. */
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

/* Running the command for a table that permissions have left empty would only waste time. */
static bool check_any_permitted(const struct stat_counters *stat_counters, struct error *err)
{
	for (size_t i = 0; i < stat_counters->events->events.len; i++)
		if (stat_counters->counters[i].state != COUNTER_DENIED)
			return true;
	return !stat_counters->events->events.len ||
	       counter_error(&stat_counters->counters[0], err);
}

static bool open_counters(struct stat_counters *stat_counters, bool strict, struct host *host,
			  struct error *err)
{
	const struct event_list *list = stat_counters->events;
	size_t count = list->events.len;
	OWNED_MEMORY struct perf_event_attr *attrs = xcalloc(count, sizeof(*attrs));

	for (size_t i = 0; i < count; i++) {
		attrs[i] = counting_attr(&list->events.at[i]);
		if (stat_counters->per_task)
			per_task_prepare_attr(&attrs[i]);
	}

	struct groups_request request = { list->events.at,
					  attrs,
					  count,
					  .per_cpu = stat_counters->per_task != NULL,
					  .target = stat_counters->target,
					  .host = host };

	groups_open(stat_counters->counters, &request, &stat_counters->notes);
	for (size_t i = 0; i < count; i++) {
		const struct counter *counter = &stat_counters->counters[i];

		if (!(counter->has_no_cpu &&
		      counter_has_open_sibling(stat_counters->counters, count, i)) &&
		    !check_counter(counter, strict, err))
			return false;
	}
	stat_counters->kinds = core_kinds_new(&request, stat_counters->counters);
	return check_any_permitted(stat_counters, err);
}

static void explain_origin(struct stat_counters *stat_counters, const struct counter *counter,
			   bool with_remedy)
{
	const char *name = counter->event->name;
	struct notes *notes = &stat_counters->notes;

	if (origin_of(counter) == FROM_RUSAGE && stat_counters->counts_parts)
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

static void explain(struct stat_counters *stat_counters)
{
	size_t count = stat_counters->events->events.len;
	OWNED_MEMORY struct counter *shown = xcalloc(count, sizeof(*shown));
	bool any_user_only = false;

	/* An event that is not read from its counter must not be called user-only. */
	for (size_t i = 0; i < count; i++) {
		shown[i] = stat_counters->counters[i];
		shown[i].fell_back_to_user = is_user_only(&stat_counters->counters[i]);
		any_user_only |= shown[i].fell_back_to_user;
	}
	counters_add_notes(shown, count, &stat_counters->notes);
	for (size_t i = 0; i < count; i++)
		explain_origin(stat_counters, &stat_counters->counters[i], !any_user_only);
}

struct stat_counters *stat_counters_new(const struct stat_counters_request *request,
					struct target *target, struct host *host, struct error *err)
{
	OWNED(stat_counters) *stat_counters = xcalloc(1, sizeof(*stat_counters));

	stat_counters->events = request->events;
	stat_counters->target = target;
	stat_counters->host = host;
	stat_counters->counts_parts = request->counts_parts;
	stat_counters->is_paused = target_starts_paused(target);
	stat_counters->counters = xcalloc(request->events->events.len,
					  sizeof(*stat_counters->counters));
	notes_append(&stat_counters->notes, &stat_counters->events->notes);
	if (request->task_aggr.kind != AGGR_GLOBAL) {
		stat_counters->per_task = per_task_new(&request->task_aggr,
						       stat_counters->events->events.len, target,
						       host, err);
		if (!stat_counters->per_task)
			return NULL;
	}
	if (!open_counters(stat_counters, request->strict, host, err) ||
	    (stat_counters->per_task &&
	     !per_task_add_counters(stat_counters->per_task, stat_counters->counters, err)))
		return NULL;
	if (request->metrics && !metrics_check_counters(request->metrics, stat_counters->events,
							stat_counters->counters, err))
		return NULL;
	explain(stat_counters);
	if (request->cpu_aggr != AGGR_GLOBAL)
		cpu_aggr_init(&stat_counters->cpus, request->cpu_aggr, target_cpus(target), host);
	stat_counters->reaches = pmu_scopes_find(stat_counters->events, stat_counters->counters,
						 target_cpus(target), &stat_counters->notes);
	return take(&stat_counters);
}

static bool needs_proc(const struct stat_counters *stat_counters)
{
	for (size_t i = 0; i < stat_counters->events->events.len; i++)
		if (origin_of(&stat_counters->counters[i]) == FROM_PROC)
			return true;
	return false;
}

static bool switch_counters(struct stat_counters *stat_counters,
			    bool (*change)(const struct counter *counter, struct error *err),
			    struct error *err)
{
	uint64_t began_ns = clock_now_ns();

	for (size_t i = 0; i < stat_counters->events->events.len; i++)
		if (!change(&stat_counters->counters[i], err))
			return false;
	if (stat_counters->kinds && !change(core_kinds_clock(stat_counters->kinds), err))
		return false;
	stat_counters->switching_ns += clock_now_ns() - began_ns;
	return true;
}

static bool stop_leader(const struct counter *counter, struct error *err)
{
	(void)err;
	if (counter->attr.disabled)
		counter_stop(counter);
	return true;
}

bool stat_counters_start(struct stat_counters *stat_counters, struct error *err)
{
	if (stat_counters->is_paused)
		return true;
	if (needs_proc(stat_counters))
		target_mark_switches(stat_counters->target);
	return switch_counters(stat_counters, counter_start, err);
}

/* Gives the switches of the parts that were counted, unless a thread has taken some along. */
static bool count_switches(const struct stat_counters *stat_counters, uint64_t *switches)
{
	*switches = 0;
	if (stat_counters->lost_switches ||
	    (!stat_counters->is_paused && !target_count_switches(stat_counters->target, switches)))
		return false;
	*switches += stat_counters->earlier_switches;
	return true;
}

void stat_counters_pause(struct stat_counters *stat_counters)
{
	uint64_t switches;

	if (stat_counters->per_task)
		per_task_set_paused(stat_counters->per_task, true);
	switch_counters(stat_counters, stop_leader, NULL);
	if (needs_proc(stat_counters)) {
		stat_counters->lost_switches = !count_switches(stat_counters, &switches);
		stat_counters->earlier_switches = switches;
	}
	stat_counters->is_paused = true;
}

bool stat_counters_resume(struct stat_counters *stat_counters, struct error *err)
{
	stat_counters->is_paused = false;
	if (needs_proc(stat_counters))
		target_mark_switches(stat_counters->target);
	if (!switch_counters(stat_counters, counter_resume, err))
		return false;
	if (stat_counters->per_task)
		per_task_set_paused(stat_counters->per_task, false);
	return true;
}

int stat_counters_fd(const struct stat_counters *stat_counters)
{
	return stat_counters->per_task ? per_task_fd(stat_counters->per_task) : -1;
}

void stat_counters_drain(struct stat_counters *stat_counters)
{
	per_task_drain(stat_counters->per_task);
}

void stat_counters_free(struct stat_counters *stat_counters)
{
	if (!stat_counters)
		return;
	per_task_free(stat_counters->per_task);
	core_kinds_free(stat_counters->kinds);
	for (size_t i = 0; i < stat_counters->events->events.len; i++)
		counter_release(&stat_counters->counters[i]);
	free(stat_counters->counters);
	free(stat_counters->reaches);
	cpu_aggr_release(&stat_counters->cpus);
	notes_release(&stat_counters->notes);
	free(stat_counters);
}

static const char *idle_reason(const struct counter_value *reading)
{
	if (reading->was_evicted)
		return "it is pinned, and at some point no hardware counter was free";
	if (reading->enabled_ns)
		return "no hardware counter was free";
	return never_enabled_reason;
}

static void take_switches_from_proc(const struct stat_counters *stat_counters, const char *name,
				    struct counter_value *reading, struct count_facts *facts,
				    struct notes *notes)
{
	reading->running_ns = reading->enabled_ns;
	if (count_switches(stat_counters, &reading->value)) {
		facts->source = "/proc";
		notes_add(notes, NOTE_INFO, "counts from /proc",
			  "%s is taken from /proc{, because the kernel is excluded; it|, and} "
			  "lacks child processes{, and threads that came and went}",
			  name);
		return;
	}
	*reading = (struct counter_value){ .status = COUNT_NOT_COUNTED };
	facts->reason = "the kernel is excluded, and /proc keeps no count for a thread that exited";
	facts->reason_id = "no count";
	note_hint(notes_add(notes, NOTE_PARTIAL, facts->reason_id, "no count of %s: %s", name,
			    facts->reason),
		  "launch the program under pmt, or end the count before a thread exits");
}

/* Replaces a value whose origin is not its counter, or says why there is none. */
static void settle_value(const struct stat_counters *stat_counters, struct counts *counts,
			 size_t index)
{
	const struct counter *counter = &stat_counters->counters[index];
	struct counter_value *reading = &counts_total(counts)->readings[index];
	struct count_facts *facts = &counts->facts[index];

	if (origin_of(counter) == FROM_RUSAGE && stat_counters->counts_parts) {
		*reading = (struct counter_value){ .status = COUNT_NOT_COUNTED };
		facts->reason = whole_run_reason;
		facts->reason_id = "no count";
	} else if (reading->status != COUNT_COUNTED) {
		facts->reason = idle_reason(reading);
	} else if (origin_of(counter) == FROM_PROC) {
		take_switches_from_proc(stat_counters, counter->event->name, reading, facts,
					&counts->notes);
	} else if (origin_of(counter) == FROM_RUSAGE) {
		reading->value = counts->outcome.context_switches;
		reading->running_ns = reading->enabled_ns;
		facts->source = "rusage";
	}
}

static bool read_event(const struct stat_counters *stat_counters, struct counts *counts,
		       size_t index, struct error *err)
{
	const struct counter *counter = &stat_counters->counters[index];
	const struct pmu_scope *reach = &stat_counters->reaches[index];
	struct counter_value *reading = &counts_total(counts)->readings[index];
	struct count_facts *facts = &counts->facts[index];

	if (counter->state != COUNTER_OPEN) {
		reading->status = counter->state == COUNTER_DENIED  ? COUNT_DENIED :
				  counter->state == COUNTER_STARVED ? COUNT_NOT_COUNTED :
								      COUNT_UNSUPPORTED;
		facts->reason = arena_strdup(&counts->arena, counter->reason);
		facts->reason_id = counter->reason_id;
		return true;
	}
	if (origin_of(counter) == FROM_NOWHERE) {
		reading->status = counter->fell_back_to_user ? COUNT_DENIED : COUNT_UNSUPPORTED;
		facts->reason = KERNEL_ONLY_REASON;
		return true;
	}
	if (stat_counters->per_task ?
		    !per_task_read(stat_counters->per_task, index, reading, err) :
		    !cpu_aggr_read(&stat_counters->cpus, counter, counts, index, err))
		return false;
	/* A member's times stop with its leader, so its count would pass for a whole one. */
	if (counts_total(counts)->readings[counter->event->leader].was_evicted)
		*reading = counts_total(counts)->readings[counter->event->leader];
	facts->user_only = is_user_only(counter);
	facts->exclusions = attr_exclusions(&counter->attr);
	facts->system_wide = counter_is_system_wide(counter);
	facts->covers = reach->label[0] ? arena_strdup(&counts->arena, reach->label) : NULL;
	facts->kinds = core_kind_of(counter->event->pmu, stat_counters->host);
	settle_value(stat_counters, counts, index);
	return true;
}

bool stat_counters_read(struct stat_counters *stat_counters, struct counts *counts,
			struct error *err)
{
	uint64_t began_ns = clock_now_ns();

	counts_release(counts);
	counts_init(counts, stat_counters->events);
	cpu_aggr_add_scopes(&stat_counters->cpus, counts);
	counts->outcome = *target_outcome(stat_counters->target);
	if (stat_counters->per_task && !per_task_flush(stat_counters->per_task, err))
		return false;
	for (size_t i = 0; i < stat_counters->events->events.len; i++)
		if (!read_event(stat_counters, counts, i, err))
			return false;
	if (stat_counters->kinds)
		core_kinds_measure(stat_counters->kinds, counts,
				   began_ns - stat_counters->switching_ns);
	cpu_aggr_mark_missing(&stat_counters->cpus, counts);
	notes_append(&counts->notes, &stat_counters->notes);
	return true;
}

void stat_counters_aggregate_tasks(const struct stat_counters *stat_counters, struct counts *counts)
{
	if (stat_counters->per_task)
		per_task_aggregate(stat_counters->per_task, counts);
	if (stat_counters->kinds)
		core_kinds_settle(stat_counters->kinds, counts);
}
