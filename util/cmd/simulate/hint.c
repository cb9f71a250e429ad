/* Offers --simulate where a command needs hardware events and there is no PMU. */
#include "cmd/simulate/hint.h"

#include "cmd/simulate/simulation.h"

void simulate_hint_add_option(struct strbuf *options, const char *name, const char *value)
{
	strbuf_printf(options, " %s%s", name, value ? " " : "");
	if (value)
		strbuf_add_shell_word(options, value);
}

bool name_can_be_simulated(const struct event_list *events, const struct event_name *name)
{
	const char *reason;

	for (size_t i = name->first; i < name->first + name->count; i++)
		if (!simulated_costs_of(&events->events.at[i], &reason))
			return false;
	return true;
}

/* Only a command can be simulated. Where sysfs is not mounted, an empty list of PMUs proves
 * nothing. */
static bool is_due(const struct simulate_hint *offer, struct host *host)
{
	if (!offer->operands)
		return false;
	vector_for_each(const struct event, event, &offer->events->events)
		if (event_is_hardware(event))
			return !host_has_core_pmu(host) && host_pmus(host)->len;
	return false;
}

static void write_hint(const struct simulate_hint *offer, struct strbuf *hint)
{
	SCOPED(strbuf) names = { 0 };
	SCOPED(strbuf) operands = { 0 };

	strbuf_printf(hint, "to simulate, about 25 to 100 times slower: pmt %s --simulate",
		      offer->command);
	for (size_t i = 0; i < offer->typed_names; i++)
		if (name_can_be_simulated(offer->events, &offer->events->names.at[i]))
			strbuf_add_item(&names, ",", offer->events->names.at[i].spec);
	if (names.len)
		simulate_hint_add_option(hint, "-e", names.at);
	strbuf_add_command(&operands, offer->operands);
	strbuf_printf(hint, "%s -- %s", offer->options ? offer->options : "", operands.at);
}

void simulate_hint_note(const struct simulate_hint *offer, struct host *host, struct notes *notes)
{
	SCOPED(strbuf) hint = { 0 };
	enum note_rank rank = NOTE_DETAIL; /* unless it would count an event that was wanted */

	if (!is_due(offer, host))
		return;
	write_hint(offer, &hint);
	vector_for_each(const struct event_name, name, &offer->events->names)
		if (name_can_be_simulated(offer->events, name))
			rank = NOTE_INFO;
	note_hint(notes_add(notes, rank, "simulation",
			    "{valgrind|'pmt %s --simulate'} can model instructions, branches and "
			    "caches{ here}",
			    offer->command),
		  "%s", hint.at);
}

void simulate_hint_error(const struct simulate_hint *offer, struct host *host, struct error *err)
{
	SCOPED(strbuf) hint = { 0 };

	if (!is_due(offer, host) || !id_is(err->id, ID_NO_PMU))
		return;
	write_hint(offer, &hint);
	error_hint(err, "%s", hint.at);
}

bool simulate_hint_unknown_event(const char *command, const struct event_options *options,
				 char *const *operands, struct host *host, struct error *err)
{
	SCOPED(event_list) events = { .simulated = true };
	SCOPED(strbuf) hint = { 0 };
	struct error ignored = { 0 };

	if (!event_options_resolve(options, NULL, host, &events, &ignored))
		return false;

	struct simulate_hint offer = { command, &events, events.names.len, NULL, operands };

	if (!is_due(&offer, host))
		return false;
	write_hint(&offer, &hint);
	return error_hint(err, "%s", hint.at);
}
