/* Notes on counts that were scaled, never counted or stuck at 0, and the check of --strict. */
#include "cmd/stat/warnings.h"

#include "base/str.h"
#include "pmu/host/sysctl.h"

static void hint_fewer_events(struct note *note)
{
	note_hint(note,
		  "count fewer{ hardware} events at a time, as 'pmt stat --no-multiplex' does{%s}",
		  watchdog_holds_counter() ? "; to free a counter, " WATCHDOG_HINT : "");
}

static void note_scaled(struct counts *counts)
{
	SCOPED(strings) scaled = { 0 };
	SCOPED(strbuf) names = { 0 };

	vector_for_each(const struct event_name, name, &counts->events->names)
		if (counts_total_value(counts, name).scaled)
			strings_add_once(&scaled, name->text);
	note_join_names(&scaled, &names);
	if (names.len)
		hint_fewer_events(notes_add(
			&counts->notes, NOTE_PARTIAL, "multiplexing",
			"{%s had a counter for only part of the run: the |}scaled counts, and "
			"figures derived from them, are estimates",
			names.at));
}

/* A hybrid event whose cores were idle is not missing if an event on other cores counted. */
static bool is_missing(const struct counts *counts, const struct stat_value *value)
{
	if (!value->is_idle)
		return value->status != COUNT_COUNTED;
	vector_for_each(const struct event_name, name, &counts->events->names) {
		struct stat_value other = counts_total_value(counts, name);

		if (other.status != COUNT_COUNTED || !other.facts.pmu_mask)
			continue;
		if (!(other.facts.pmu_mask & value->facts.pmu_mask))
			return false;
		/* Nor is a leader that only one PMU needs, such as Intel's slots. */
		name_events_for_each(i, name)
			if (counts->events->events.at[i].leader == value->name->first)
				return false;
	}
	return true;
}

static void note_not_counted(struct counts *counts, const char *reason)
{
	SCOPED(strbuf) names = { 0 };
	SCOPED(strings) listed = { 0 };
	bool waited = false;

	vector_for_each(const struct event_name, name, &counts->events->names) {
		struct stat_value value = counts_total_value(counts, name);

		if (value.status != COUNT_NOT_COUNTED || !str_equal(value.facts.reason, reason) ||
		    !is_missing(counts, &value))
			continue;
		strings_add_once(&listed, name->text);
		name_events_for_each(i, name) {
			const struct counter_value *raw = &counts_total(counts)->raw[i];

			waited |= raw->was_evicted || (raw->enabled_ns && !raw->running_ns);
		}
	}
	note_join_names(&listed, &names);

	struct note *note = notes_add(&counts->notes, NOTE_PARTIAL, "no count",
				      "no count of %s: %s", strbuf_text(&names), reason);

	if (waited)
		hint_fewer_events(note);
}

static bool is_one_hardware_term(const struct event_list *list, const struct event_name *name)
{
	name_events_for_each(i, name)
		if (i > name->first && !list->events.at[i].continues_term)
			return false;
	return event_is_hardware(&list->events.at[name->first]);
}

/* A PMU accepts many codes that it does not implement, above all a virtual one. */
static void note_silent(struct counts *counts)
{
	SCOPED(strbuf) names = { 0 };
	SCOPED(strings) listed = { 0 };

	vector_for_each(const struct event_name, name, &counts->events->names) {
		struct stat_value value = counts_total_value(counts, name);

		if (value.status == COUNT_COUNTED && value.count == 0 &&
		    is_one_hardware_term(counts->events, name))
			strings_add_once(&listed, name->text);
	}
	note_join_names(&listed, &names);
	if (names.len)
		note_hint(
			notes_add(&counts->notes, NOTE_WRONG, "stuck at 0",
				  "%s stayed at 0{, as does an event that the PMU accepts but does "
				  "not implement|, and may not be implemented}",
				  names.at),
			"'pmt test -e EVENT' shows whether an event ticks here");
}

void counts_add_warnings(struct counts *counts)
{
	int signal = counts->outcome.signal;

	note_scaled(counts);
	note_silent(counts);
	vector_for_each(const struct event_name, name, &counts->events->names) {
		struct stat_value value = counts_total_value(counts, name);

		/* Names with one reason give the same note, which is kept once. */
		if (value.status == COUNT_NOT_COUNTED && !value.facts.reason_id &&
		    is_missing(counts, &value))
			note_not_counted(counts, value.facts.reason);
		else if (value.count < 0)
			notes_add(&counts->notes, NOTE_PARTIAL, "imprecise difference",
				  "%s is {a difference of counts, and is too small to tell from "
				  "their error|too small to tell from its error}",
				  name->text);
	}
	if (signal)
		notes_add(&counts->notes, NOTE_WRONG, "killed command",
			  "the command was killed by signal %d (%s)", signal, strsignal(signal));
}

bool counts_check_complete(const struct counts *counts, struct error *err)
{
	vector_for_each(const struct event_name, name, &counts->events->names) {
		struct stat_value value = counts_total_value(counts, name);

		if (!is_missing(counts, &value))
			continue;
		error_set(err, 0, "'%s' was not counted: %s", name->text, value.facts.reason);
		err->id = value.facts.reason_id;
		return false;
	}
	return !counts->partial || error_set(err, 0, "%s", counts->partial);
}
