/* Suggests the --simulate command line where hardware events are missing for lack of a PMU. */
#pragma once

#include "cmd/common/event_options.h"

struct simulate_hint {
	const char *command; /* such as "stat" */
	const struct event_list *events; /* the events that were asked for */
	size_t typed_names; /* how many of their names, from the first, the user typed */
	const char *options; /* options to keep, from simulate_hint_add_option(); or NULL */
	char *const *operands; /* NULL if tasks or CPUs were measured, and not a command */
};

/* Appends an option for a shell, with its value unless that is NULL. */
void simulate_hint_add_option(struct strbuf *options, const char *name, const char *value);
/* These do nothing if there is a PMU or no command, if no event needs one, or for other errors. */
void simulate_hint_note(const struct simulate_hint *hint, struct host *host, struct notes *notes);
void simulate_hint_error(const struct simulate_hint *hint, struct host *host, struct error *err);
/* Call after -e has failed: the simulator has PAPI names that this CPU lacks. Returns false. */
bool simulate_hint_unknown_event(const char *command, const struct event_options *options,
				 char *const *operands, struct host *host, struct error *err);
/* Whether every event of the name can be simulated. */
bool name_can_be_simulated(const struct event_list *events, const struct event_name *name);
