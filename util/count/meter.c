#include "count/meter.h"

#include "count/caveats.h"
#include "count/coverage.h"
#include "target/diagnosis.h"

/* Where an event's value comes from. */
enum origin {
	FROM_COUNTER,
	FROM_RUSAGE,
	FROM_NOWHERE, /* it happens only in the kernel, so its counter would give a false 0 */
};

struct meter {
	const struct event_list *events;
	struct target *target;
	struct counter *counters; /* one for each event */
	struct notes notes; /* what opening them has to tell the user */
};

static const char kernel_only_reason[] = "it happens only in the kernel, which is excluded";

static bool is_software(const struct counter *counter, uint64_t config)
{
	return event_is(counter->event, PERF_TYPE_SOFTWARE, config);
}

static enum origin origin_of(const struct counter *counter)
{
	if (counter->state != COUNTER_OPEN || !counter->attr.exclude_kernel)
		return FROM_COUNTER;
	if (is_software(counter, PERF_COUNT_SW_CONTEXT_SWITCHES))
		return FROM_RUSAGE;
	if (is_software(counter, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	    is_software(counter, PERF_COUNT_SW_CGROUP_SWITCHES))
		return FROM_NOWHERE;
	return FROM_COUNTER;
}

/* The two clocks run on in the kernel whatever is excluded. */
static bool is_user_only(const struct counter *counter)
{
	return counter->fell_back_to_user && origin_of(counter) == FROM_COUNTER &&
	       !is_software(counter, PERF_COUNT_SW_TASK_CLOCK) &&
	       !is_software(counter, PERF_COUNT_SW_CPU_CLOCK);
}

static bool check_counter(const struct counter *counter, bool strict, struct error *err)
{
	if (counter->state == COUNTER_FAILED || (strict && counter->state != COUNTER_OPEN))
		return counter_error(counter, err);
	if (strict && origin_of(counter) == FROM_NOWHERE) {
		error_set(err, 0, "cannot count '%s': %s", counter->event->name,
			  kernel_only_reason);
		return error_hint(err, "leave the event out, or run without --strict");
	}
	return true;
}

static bool open_counters(struct meter *meter, bool strict, struct machine *machine,
			  struct error *err)
{
	SCOPED(places) places = { 0 };
	const struct counter *leader = NULL;

	target_places(meter->target, false, &places);
	for (size_t i = 0; i < meter->events->events.len; i++) {
		const struct event *event = &meter->events->events.at[i];
		struct counter *counter = &meter->counters[i];

		if (event->leader == i)
			leader = NULL;

		struct counter_request request = {
			.event = event,
			.attr = event->attr,
			.places = &places,
			.leader = leader,
			.counters_to_follow = meter->events->events.len - i - 1,
		};

		request.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
					   PERF_FORMAT_TOTAL_TIME_RUNNING;
		target_prepare_attr(meter->target, !leader, &request.attr);
		/* The first event of a group that opens leads the rest. */
		if (counter_open(counter, &request, machine) && !leader)
			leader = counter;
		if (!check_counter(counter, strict, err))
			return false;
	}
	return true;
}

static void explain_origin(const struct counter *counter, bool with_remedy, struct notes *notes)
{
	const char *name = counter->event->name;

	if (origin_of(counter) == FROM_RUSAGE)
		notes_add(notes,
			  "%s is taken from rusage, because the kernel is excluded; "
			  "it lacks children that were not waited for",
			  name);
	if (origin_of(counter) != FROM_NOWHERE)
		return;

	struct note *note = notes_add(notes, "%s is not available: %s", name, kernel_only_reason);

	if (!counter->fell_back_to_user) {
		note_hint(note, "count it without a modifier");
	} else if (with_remedy) {
		struct permissions permissions = permissions_read();
		SCOPED(obstacle) obstacle = diagnose_user_only(&permissions);

		if (obstacle.remedy)
			note_hint(note, "%s", obstacle.remedy);
	}
}

static void explain(struct meter *meter, struct machine *machine)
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
	notes_append(&meter->notes, &meter->events->notes);
	counters_explain(shown, count, machine, &meter->notes);
	for (size_t i = 0; i < count; i++)
		explain_origin(&meter->counters[i], !any_user_only, &meter->notes);
}

struct meter *meter_new(const struct meter_request *request, struct target *target,
			struct machine *machine, struct error *err)
{
	OWNED(meter) *meter = xcalloc(1, sizeof(*meter));

	meter->events = request->events;
	meter->target = target;
	meter->counters = xcalloc(request->events->events.len, sizeof(*meter->counters));
	if (!open_counters(meter, request->strict, machine, err))
		return NULL;
	explain(meter, machine);
	return take(&meter);
}

void meter_free(struct meter *meter)
{
	if (!meter)
		return;
	for (size_t i = 0; i < meter->events->events.len; i++)
		counter_release(&meter->counters[i]);
	free(meter->counters);
	notes_release(&meter->notes);
	free(meter);
}

static const char *idle_reason(const struct counter *counter, const struct reading *reading)
{
	if (reading->enabled_ns || counter->attr.pinned)
		return "no hardware counter was free";
	return "the kernel never enabled the counter";
}

static bool read_event(const struct counter *counter, struct counts *counts, size_t index,
		       struct error *err)
{
	struct reading *reading = &counts_total(counts)->readings[index];
	struct count_facts *facts = &counts->facts[index];

	if (counter->state != COUNTER_OPEN) {
		reading->status = counter->state == COUNTER_DENIED ? READING_DENIED :
								     READING_UNSUPPORTED;
		facts->reason = arena_strdup(&counts->arena, counter->reason);
		return true;
	}
	if (origin_of(counter) == FROM_NOWHERE) {
		reading->status = counter->fell_back_to_user ? READING_DENIED : READING_UNSUPPORTED;
		facts->reason = kernel_only_reason;
		return true;
	}
	if (!reading_take(counter, reading, err))
		return false;
	facts->user_only = is_user_only(counter);
	facts->exclusions = attr_exclusions(&counter->attr);
	if (reading->status != READING_COUNTED) {
		facts->reason = idle_reason(counter, reading);
	} else if (origin_of(counter) == FROM_RUSAGE && !counts->outcome.elapsed_ns) {
		reading->status = READING_NOT_COUNTED;
		facts->reason = "rusage is known only once the command has ended";
	} else if (origin_of(counter) == FROM_RUSAGE) {
		reading->value = counts->outcome.context_switches;
		reading->running_ns = reading->enabled_ns;
		facts->source = "rusage";
	}
	return true;
}

bool meter_read(struct meter *meter, struct counts *counts, struct error *err)
{
	counts_release(counts);
	counts_init(counts, meter->events);
	counts->outcome = *target_outcome(meter->target);
	for (size_t i = 0; i < meter->events->events.len; i++)
		if (!read_event(&meter->counters[i], counts, i, err))
			return false;
	notes_append(&counts->notes, &meter->notes);
	counts_check_coverage(counts, target_program(meter->target));
	counts_add_caveats(counts);
	return true;
}
