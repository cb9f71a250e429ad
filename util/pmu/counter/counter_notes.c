/* Writes the notes about counters that failed to open, or opened only after a fallback. */
#include <inttypes.h>

#include "base/str.h"
#include "pmu/counter/open_error.h"
#include "pmu/host/sysctl.h"

/* cpu-clock and task-clock count kernel time even with exclude_kernel; only samples stop. */
static bool misses_kernel(const struct counter *counter)
{
	return counter->fell_back_to_user &&
	       (!event_is_clock(counter->event) || counter->attr.sample_period);
}

static bool share_a_note(const struct counter *a, const struct counter *b)
{
	if (a->reason && b->reason)
		return str_equal(a->reason, b->reason);
	return misses_kernel(a) && misses_kernel(b);
}

static void hint_once(const struct notes *notes, struct note *note, const char *hint)
{
	vector_for_each(const struct note, other, notes)
		if (other->hint && str_equal(other->hint, hint))
			return;
	note_hint(note, "%s", hint);
}

static void note_user_only(const char *events, const char *verb, struct notes *notes)
{
	struct permissions permissions = permissions_read();
	SCOPED(open_error) open_error = diagnose_user_only(&permissions);
	struct note *note = notes_add(notes, NOTE_DETAIL, "user space only",
				      "%s %s measured in user mode only{: %s}", events, verb,
				      open_error.reason);

	hint_once(notes, note, open_error.hint);
}

static void add_note(const struct counter *counter, const struct strings *names,
		     struct notes *notes)
{
	static const char *const states[] = {
		[COUNTER_UNSUPPORTED] = "not supported",
		[COUNTER_DENIED] = "not permitted",
		[COUNTER_STARVED] = "not counted",
		[COUNTER_FAILED] = "not measured",
	};
	const char *verb = names->len == 1 ? "is" : "are";
	SCOPED(strbuf) events = { 0 };

	note_join_names(names, &events);
	if (counter->state == COUNTER_OPEN) {
		note_user_only(events.at, verb, notes);
		return;
	}

	size_t columns = events.len + strlen(" are not supported: ") + strlen(counter->reason);
	OWNED_MEMORY char *few = columns > BRIEF_COLUMNS && names->len > 1 ?
					 xasprintf("%zu events", names->len) :
					 xstrdup(events.at);
	struct note *note = notes_add(notes, NOTE_PARTIAL, counter->reason_id, "{%s|%s} %s %s: %s",
				      events.at, few, verb, states[counter->state],
				      counter->reason);

	if (counter->hint)
		hint_once(notes, note, counter->hint);
}

static void note_sampling(const struct counter *counter, struct notes *notes)
{
	const struct event *event = counter->event;

	if (counter->state != COUNTER_OPEN || !counter->attr.sample_period)
		return;
	if (counter->lowered_freq)
		notes_add(notes, NOTE_INFO, "lowered rate",
			  "%s is sampled at only %" PRIu64 " Hz{: the kernel has just lowered %s}",
			  event->name, (uint64_t)counter->attr.sample_freq,
			  sysctl_name(SYSCTL_MAX_SAMPLE_RATE));
	/* The kernel accepts and ignores precise_ip on an event that is not hardware. */
	if (!event_is_hardware(event) && counter->attr.precise_ip)
		notes_add(notes, NOTE_INFO, "precise level",
			  "the precise level of %s has no effect{: it is not a hardware event}",
			  event->name);
	else if (event->precise_max && !counter->attr.precise_ip)
		notes_add(notes, NOTE_INFO, "precise level",
			  "%s opened at no precise level%s, so a sample may {fall some "
			  "instructions after its cause|skid}",
			  event->name, counter->attr.exclude_kernel ? " in user mode" : "");
}

void counter_note_unsupported_pmu(const struct counter *counter, struct notes *notes)
{
	if (!counter->has_no_cpu)
		notes_add(notes, NOTE_PARTIAL, "one kind of core",
			  "%s leaves out the time on %s{: %s}", counter->event->name,
			  counter->event->pmu->name, counter->reason);
}

void counters_add_notes(const struct counter *counters, size_t count, struct notes *notes)
{
	OWNED_MEMORY bool *noted = xcalloc(count + 1, sizeof(*noted));

	/* An event that is open on another core PMU has a count, so it is not unsupported. */
	for (size_t i = 0; i < count; i++) {
		noted[i] = counters[i].state == COUNTER_UNSUPPORTED &&
			   counter_has_open_sibling(counters, count, i);
		if (noted[i])
			counter_note_unsupported_pmu(&counters[i], notes);
	}
	for (size_t i = 0; i < count; i++) {
		SCOPED(strings) names = { 0 };

		note_sampling(&counters[i], notes);
		if (noted[i] || !(counters[i].reason || misses_kernel(&counters[i])))
			continue;
		for (size_t j = i; j < count; j++) {
			if (noted[j] || !share_a_note(&counters[i], &counters[j]))
				continue;
			noted[j] = true;
			strings_add_once(&names, counters[j].event->name);
		}
		add_note(&counters[i], &names, notes);
	}
}
