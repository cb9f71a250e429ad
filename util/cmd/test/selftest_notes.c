/* Notes on the results of pmt test: events that did not tick, scaling and interruptions. */
#include "cmd/test/selftest_private.h"

const char no_free_counter_reason[] = "it opens, but no hardware counter was free";
const char never_ran_reason[] = "it opens, but had no counter, or nothing ran on its PMU's CPUs";

/* Results with the same reason give the same note, which is kept once. */
static void note_no_ticks(struct selftest *selftest, const struct test_result *result)
{
	const struct test_result *first = NULL;
	size_t others = 0;

	vector_for_each(const struct test_result, other, &selftest->results) {
		if (other->reason == result->reason && first)
			others++;
		else if (other->reason == result->reason)
			first = other;
	}

	OWNED_MEMORY char *rest = others ? xasprintf(" and %zu more", others) : xstrdup("");
	struct note *note = notes_add(&selftest->notes, NOTE_PARTIAL, "untested events", "%s%s: %s",
				      (first ? first : result)->name->text, rest, result->reason);

	if (result->reason == no_free_counter_reason)
		note_hint(note, "stop other profilers, and try again");
}

static bool was_opened(const struct test_result *result)
{
	return result->status == TEST_INACTIVE || result->reason == no_free_counter_reason ||
	       result->reason == never_ran_reason;
}

/* After an interruption, a name that was not tried has no row. */
static void drop_untried(struct runner *runner)
{
	struct selftest *selftest = runner->selftest;
	size_t kept = 0;

	for (size_t i = 0; i < selftest->results.len; i++)
		if (runner->plans[i].done &&
		    selftest->results.at[i].reason != no_free_counter_reason)
			selftest->results.at[kept++] = selftest->results.at[i];
	if (kept < selftest->results.len)
		notes_add(&selftest->notes, NOTE_WRONG, "interrupted",
			  "the command was interrupted, with %zu of the events "
			  "still to try",
			  selftest->results.len - kept);
	selftest->results.len = kept;
}

static void note_counters(struct runner *runner)
{
	size_t count = 0;
	OWNED_MEMORY struct counter *tried = xcalloc(runner->events->events.len, sizeof(*tried));

	for (size_t i = 0; i < runner->events->events.len; i++) {
		if (!runner->counters[i].event)
			continue;
		tried[count] = runner->counters[i];
		tried[count].fell_back_to_user &= !event_is_clock(tried[count].event);
		count++;
	}
	counters_add_notes(tried, count, &runner->selftest->notes);
}

void runner_add_notes(struct runner *runner)
{
	struct selftest *selftest = runner->selftest;
	struct notes *notes = &selftest->notes;
	bool any_active = false;

	if (runner->interrupted)
		drop_untried(runner);
	notes_append(notes, &runner->events->notes);
	note_counters(runner);
	vector_for_each(const struct test_result, result, &selftest->results) {
		any_active |= result->status == TEST_ACTIVE;
		if (was_opened(result))
			note_no_ticks(selftest, result);
		if (result->scaled)
			notes_add(
				notes, NOTE_PARTIAL, "multiplexing",
				"scaled counts are estimates{: their events had a counter for only "
				"part of the workload}");
	}
	if (runner->command_runs > 1)
		notes_add(notes, NOTE_INFO, "several runs",
			  "the command ran %zu times{, once for each batch of events that fits "
			  "the counters}",
			  runner->command_runs);
	if (any_active && runner->request->system_wide && !runner->request->argv)
		notes_add(notes, NOTE_INFO, "system-wide counts",
			  "system-wide counts include other programs' work{, so none is held "
			  "against a known answer}");
	if (runner->step_state.caches.assumed && runner->step_state.data.at)
		notes_add(notes, NOTE_INFO, "typical caches",
			  "sysfs gives no cache sizes, so the workloads assume typical ones");
}
