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

struct meter {
	const struct event_list *events;
	struct target *target;
	struct machine *machine;
	struct counter *counters; /* one for each event */
	struct cpu_division cpus;
	struct census *census; /* or NULL */
	struct core_kinds *kinds; /* or NULL */
	struct reach *reaches; /* one for each event */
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
static bool check_any_permitted(const struct meter *meter, struct error *err)
{
	for (size_t i = 0; i < meter->events->events.len; i++)
		if (meter->counters[i].state != COUNTER_DENIED)
			return true;
	return !meter->events->events.len || counter_error(&meter->counters[0], err);
}

static bool open_counters(struct meter *meter, bool strict, struct machine *machine,
			  struct error *err)
{
	const struct event_list *list = meter->events;
	size_t count = list->events.len;
	OWNED_MEMORY struct perf_event_attr *attrs = xcalloc(count, sizeof(*attrs));

	for (size_t i = 0; i < count; i++) {
		attrs[i] = counting_attr(&list->events.at[i]);
		if (meter->census)
			census_prepare_attr(&attrs[i]);
	}

	struct groups_request request = { list->events.at,
					  attrs,
					  count,
					  .per_cpu = meter->census != NULL,
					  .target = meter->target,
					  .machine = machine };

	groups_open(meter->counters, &request, &meter->notes);
	for (size_t i = 0; i < count; i++) {
		const struct counter *counter = &meter->counters[i];

		if (!(counter->has_no_place &&
		      counter_has_open_sibling(meter->counters, count, i)) &&
		    !check_counter(counter, strict, err))
			return false;
	}
	meter->kinds = core_kinds_new(&request, meter->counters);
	return check_any_permitted(meter, err);
}

static void explain_origin(struct meter *meter, const struct counter *counter, bool with_remedy)
{
	const char *name = counter->event->name;
	struct notes *notes = &meter->notes;

	if (origin_of(counter) == FROM_RUSAGE && meter->counts_parts)
		notes_add(notes, "no count of %s: %s", name, whole_run_reason);
	else if (origin_of(counter) == FROM_RUSAGE)
		notes_add(notes,
			  "%s is taken from rusage, because the kernel is excluded; "
			  "it lacks children that were not waited for",
			  name);
	if (origin_of(counter) != FROM_NOWHERE)
		return;

	struct note *note = notes_add(notes, "%s is not available: %s", name, KERNEL_ONLY_REASON);

	if (!counter->fell_back_to_user) {
		note_hint(note, "count it without a modifier");
	} else if (with_remedy) {
		struct permissions permissions = permissions_read();
		SCOPED(obstacle) obstacle = diagnose_user_only(&permissions);

		if (obstacle.remedy)
			note_hint(note, "%s", obstacle.remedy);
	}
}

static void explain(struct meter *meter)
{
	size_t count = meter->events->events.len;
	OWNED_MEMORY struct counter *shown = xcalloc(count, sizeof(*shown));
	bool any_user_only = false;

	/* An event that is not read from its counter must not be called user-only. */
	for (size_t i = 0; i < count; i++) {
		shown[i] = meter->counters[i];
		shown[i].fell_back_to_user = is_user_only(&meter->counters[i]);
		any_user_only |= shown[i].fell_back_to_user;
	}
	counters_explain(shown, count, &meter->notes);
	for (size_t i = 0; i < count; i++)
		explain_origin(meter, &meter->counters[i], !any_user_only);
}

struct meter *meter_new(const struct meter_request *request, struct target *target,
			struct machine *machine, struct error *err)
{
	OWNED(meter) *meter = xcalloc(1, sizeof(*meter));

	meter->events = request->events;
	meter->target = target;
	meter->machine = machine;
	meter->counts_parts = request->counts_parts;
	meter->is_paused = target_starts_paused(target);
	meter->counters = xcalloc(request->events->events.len, sizeof(*meter->counters));
	notes_append(&meter->notes, &meter->events->notes);
	if (request->task_division.kind != SCOPE_TOTAL) {
		meter->census = census_new(&request->task_division, meter->events->events.len,
					   target, machine, err);
		if (!meter->census)
			return NULL;
	}
	if (!open_counters(meter, request->strict, machine, err) ||
	    (meter->census && !census_add_counters(meter->census, meter->counters, err)))
		return NULL;
	if (request->metrics &&
	    !metrics_check_counters(request->metrics, meter->events, meter->counters, err))
		return NULL;
	explain(meter);
	if (request->cpu_division != SCOPE_TOTAL)
		cpu_division_init(&meter->cpus, request->cpu_division, target_cpus(target),
				  machine);
	meter->reaches = reaches_find(meter->events, meter->counters, target_cpus(target),
				      &meter->notes);
	return take(&meter);
}

static bool needs_proc(const struct meter *meter)
{
	for (size_t i = 0; i < meter->events->events.len; i++)
		if (origin_of(&meter->counters[i]) == FROM_PROC)
			return true;
	return false;
}

static bool switch_counters(struct meter *meter,
			    bool (*change)(const struct counter *counter, struct error *err),
			    struct error *err)
{
	uint64_t began_ns = clock_now_ns();

	for (size_t i = 0; i < meter->events->events.len; i++)
		if (!change(&meter->counters[i], err))
			return false;
	if (meter->kinds && !change(core_kinds_clock(meter->kinds), err))
		return false;
	meter->switching_ns += clock_now_ns() - began_ns;
	return true;
}

static bool stop_leader(const struct counter *counter, struct error *err)
{
	(void)err;
	if (counter->attr.disabled)
		counter_stop(counter);
	return true;
}

bool meter_start(struct meter *meter, struct error *err)
{
	if (meter->is_paused)
		return true;
	if (needs_proc(meter))
		target_mark_switches(meter->target);
	return switch_counters(meter, counter_start, err);
}

/* Gives the switches of the parts that were counted, unless a thread has taken some along. */
static bool count_switches(const struct meter *meter, uint64_t *switches)
{
	*switches = 0;
	if (meter->lost_switches ||
	    (!meter->is_paused && !target_count_switches(meter->target, switches)))
		return false;
	*switches += meter->earlier_switches;
	return true;
}

void meter_pause(struct meter *meter)
{
	uint64_t switches;

	if (meter->census)
		census_set_paused(meter->census, true);
	switch_counters(meter, stop_leader, NULL);
	if (needs_proc(meter)) {
		meter->lost_switches = !count_switches(meter, &switches);
		meter->earlier_switches = switches;
	}
	meter->is_paused = true;
}

bool meter_resume(struct meter *meter, struct error *err)
{
	meter->is_paused = false;
	if (needs_proc(meter))
		target_mark_switches(meter->target);
	if (!switch_counters(meter, counter_resume, err))
		return false;
	if (meter->census)
		census_set_paused(meter->census, false);
	return true;
}

int meter_fd(const struct meter *meter)
{
	return meter->census ? census_fd(meter->census) : -1;
}

void meter_drain(struct meter *meter)
{
	census_drain(meter->census);
}

void meter_free(struct meter *meter)
{
	if (!meter)
		return;
	census_free(meter->census);
	core_kinds_free(meter->kinds);
	for (size_t i = 0; i < meter->events->events.len; i++)
		counter_release(&meter->counters[i]);
	free(meter->counters);
	free(meter->reaches);
	cpu_division_release(&meter->cpus);
	notes_release(&meter->notes);
	free(meter);
}

static const char *idle_reason(const struct reading *reading)
{
	if (reading->was_evicted)
		return "it is pinned, and at some point no hardware counter was free";
	if (reading->enabled_ns)
		return "no hardware counter was free";
	return never_enabled_reason;
}

static void take_switches_from_proc(const struct meter *meter, const char *name,
				    struct reading *reading, struct count_facts *facts,
				    struct notes *notes)
{
	reading->running_ns = reading->enabled_ns;
	if (count_switches(meter, &reading->value)) {
		facts->source = "/proc";
		notes_add(notes,
			  "%s is taken from /proc, because the kernel is excluded; "
			  "it lacks child processes, and threads that came and went",
			  name);
		return;
	}
	*reading = (struct reading){ .status = READING_NOT_COUNTED };
	facts->reason = "the kernel is excluded, and /proc keeps no count for a thread that exited";
	note_hint(notes_add(notes, "no count of %s: %s", name, facts->reason),
		  "launch the program under pmt, or end the count before a thread exits");
}

/* Replaces a value whose origin is not its counter, or says why there is none. */
static void settle_value(const struct meter *meter, struct counts *counts, size_t index)
{
	const struct counter *counter = &meter->counters[index];
	struct reading *reading = &counts_total(counts)->readings[index];
	struct count_facts *facts = &counts->facts[index];

	if (origin_of(counter) == FROM_RUSAGE && meter->counts_parts) {
		*reading = (struct reading){ .status = READING_NOT_COUNTED };
		facts->reason = whole_run_reason;
	} else if (reading->status != READING_COUNTED) {
		facts->reason = idle_reason(reading);
	} else if (origin_of(counter) == FROM_PROC) {
		take_switches_from_proc(meter, counter->event->name, reading, facts,
					&counts->notes);
	} else if (origin_of(counter) == FROM_RUSAGE) {
		reading->value = counts->outcome.context_switches;
		reading->running_ns = reading->enabled_ns;
		facts->source = "rusage";
	}
}

static bool read_event(const struct meter *meter, struct counts *counts, size_t index,
		       struct error *err)
{
	const struct counter *counter = &meter->counters[index];
	const struct reach *reach = &meter->reaches[index];
	struct reading *reading = &counts_total(counts)->readings[index];
	struct count_facts *facts = &counts->facts[index];

	if (counter->state != COUNTER_OPEN) {
		reading->status = counter->state == COUNTER_DENIED  ? READING_DENIED :
				  counter->state == COUNTER_STARVED ? READING_NOT_COUNTED :
								      READING_UNSUPPORTED;
		facts->reason = arena_strdup(&counts->arena, counter->reason);
		return true;
	}
	if (origin_of(counter) == FROM_NOWHERE) {
		reading->status = counter->fell_back_to_user ? READING_DENIED : READING_UNSUPPORTED;
		facts->reason = KERNEL_ONLY_REASON;
		return true;
	}
	if (meter->census ? !census_take(meter->census, index, reading, err) :
			    !cpu_division_read(&meter->cpus, counter, counts, index, err))
		return false;
	/* A member's times stop with its leader, so its count would pass for a whole one. */
	if (counts_total(counts)->readings[counter->event->leader].was_evicted)
		*reading = counts_total(counts)->readings[counter->event->leader];
	facts->user_only = is_user_only(counter);
	facts->exclusions = attr_exclusions(&counter->attr);
	facts->system_wide = counter_is_system_wide(counter);
	facts->covers = reach->label[0] ? arena_strdup(&counts->arena, reach->label) : NULL;
	facts->kinds = core_kind_of(counter->event->pmu, meter->machine);
	settle_value(meter, counts, index);
	return true;
}

bool meter_read(struct meter *meter, struct counts *counts, struct error *err)
{
	uint64_t began_ns = clock_now_ns();

	counts_release(counts);
	counts_init(counts, meter->events);
	cpu_division_add_scopes(&meter->cpus, counts);
	counts->outcome = *target_outcome(meter->target);
	if (meter->census && !census_catch_up(meter->census, err))
		return false;
	for (size_t i = 0; i < meter->events->events.len; i++)
		if (!read_event(meter, counts, i, err))
			return false;
	if (meter->kinds)
		core_kinds_measure(meter->kinds, counts, began_ns - meter->switching_ns);
	cpu_division_settle(&meter->cpus, counts);
	notes_append(&counts->notes, &meter->notes);
	return true;
}

void meter_divide(const struct meter *meter, struct counts *counts)
{
	if (meter->census)
		census_divide(meter->census, counts);
	if (meter->kinds)
		core_kinds_settle(meter->kinds, counts);
}
