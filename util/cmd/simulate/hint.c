/* Suggests --simulate where a command needs hardware events and there is no PMU. */
#include "cmd/simulate/hint.h"

#include "cmd/simulate/simulation.h"
#include "pmu/target/executable.h"

void simulate_hint_add_option(struct strbuf *options, const char *name, const char *value)
{
	strbuf_printf(options, " %s%s", name, value ? " " : "");
	if (value)
		strbuf_add_shell_word(options, value);
}

bool name_can_be_simulated(const struct event_list *events, const struct event_name *name)
{
	const char *reason;

	name_events_for_each(i, name)
		if (!simulated_costs_of(&events->events.at[i], &reason))
			return false;
	return true;
}

/*
 * Only a command can be simulated, and a typed event must be one that valgrind models; default
 * events give way to the simulation's own. Without sysfs, an empty list of PMUs proves nothing.
 */
static bool is_due(const struct simulate_hint *hint, struct host *host)
{
	if (!hint->operands)
		return false;
	vector_for_each(const struct event_name, name, &hint->events->names) {
		if (hint->typed_names && !name_can_be_simulated(hint->events, name))
			continue;
		name_events_for_each(i, name)
			if (event_is_hardware(&hint->events->events.at[i]))
				return !host_has_core_pmu(host) && host_pmus(host)->len;
	}
	return false;
}

/* Returns whether valgrind is installed. */
static bool write_hint(const struct simulate_hint *hint, struct strbuf *text)
{
	OWNED_MEMORY char *valgrind = executable_find("valgrind", getenv("PATH"));
	SCOPED(strbuf) names = { 0 };
	SCOPED(strbuf) operands = { 0 };

	strbuf_printf(text, "%sto simulate, about 25 to 100 times slower: pmt %s --simulate",
		      valgrind ? "" : "install valgrind ", hint->command);
	for (size_t i = 0; i < hint->typed_names; i++)
		if (name_can_be_simulated(hint->events, &hint->events->names.at[i]))
			strbuf_add_item(&names, ",", hint->events->names.at[i].spec);
	if (names.len)
		simulate_hint_add_option(text, "-e", names.at);
	strbuf_add_command(&operands, hint->operands);
	strbuf_printf(text, "%s -- %s", hint->options ? hint->options : "", operands.at);
	return valgrind;
}

void simulate_hint_note(const struct simulate_hint *hint, struct host *host, struct notes *notes)
{
	SCOPED(strbuf) text = { 0 };
	enum note_rank rank = NOTE_DETAIL; /* higher if a wanted event can be simulated */

	if (!is_due(hint, host))
		return;

	bool has_valgrind = write_hint(hint, &text);

	vector_for_each(const struct event_name, name, &hint->events->names)
		if (has_valgrind && name_can_be_simulated(hint->events, name))
			rank = NOTE_INFO;
	note_hint(notes_add(notes, rank, "simulation",
			    "{valgrind|'pmt %s --simulate'} can model instructions, branches and "
			    "caches{ here}",
			    hint->command),
		  "%s", text.at);
}

void simulate_hint_error(const struct simulate_hint *hint, struct host *host, struct error *err)
{
	SCOPED(strbuf) text = { 0 };

	if (!is_due(hint, host) || !id_is(err->id, ID_NO_PMU))
		return;
	write_hint(hint, &text);
	error_hint(err, "%s", text.at);
}

bool simulate_hint_unknown_event(const char *command, const struct event_options *options,
				 char *const *operands, struct host *host, struct error *err)
{
	SCOPED(event_list) events = { .simulated = true };
	SCOPED(strbuf) text = { 0 };
	struct error ignored = { 0 };

	if (!event_options_resolve(options, NULL, host, &events, &ignored))
		return false;

	struct simulate_hint hint = { command, &events, events.names.len, NULL, operands };

	if (!is_due(&hint, host))
		return false;
	write_hint(&hint, &text);
	return error_hint(err, "%s", text.at);
}
