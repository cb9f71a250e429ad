/* Where hardware events are missing for lack of a PMU: the command that simulates them instead. */
#pragma once

#include "cmd/common/event_options.h"

/* It borrows everything. */
struct simulate_hint {
	const char *command; /* such as "stat" */
	const struct event_list *events; /* that were wanted */
	size_t typed_names; /* so many of their names, from the first, were typed */
	const char
		*options; /* that carry over, as simulate_hint_add_option() wrote them; or NULL */
	char *const *operands; /* NULL if tasks or CPUs were measured, and not a command */
};

/* Appends an option for a shell, with its value unless that is NULL. */
void simulate_hint_add_option(struct strbuf *options, const char *name, const char *value);
/* Each does nothing if there is a PMU or no command, if no event needs a PMU, or for another error.
 */
void simulate_hint_note(const struct simulate_hint *offer, struct host *host, struct notes *notes);
void simulate_hint_error(const struct simulate_hint *offer, struct host *host, struct error *err);
/* After -e has failed: a model has PAPI names that this CPU has not. Returns false. */
bool simulate_hint_unknown_event(const char *command, const struct event_options *options,
				 char *const *operands, struct host *host, struct error *err);
/* Whether every event of the name can be simulated. */
bool name_can_be_simulated(const struct event_list *events, const struct event_name *name);
