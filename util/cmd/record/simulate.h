/*
 * A simulation as a source of records: one sample for each thread, instruction and event, whose
 * period is the exact count, after the names and mappings that it needs. They have no times, CPUs
 * or stacks. It borrows all that it is given, and is for one thread.
 */
#pragma once

#include "cmd/simulate/simulation.h"
#include "data/evlist.h"
#include "pmu/target/exec_pattern.h"

struct replay;

struct replay_request {
	const struct simulation *simulation; /* with sites and threads */
	const struct event_list *events; /* all of which can be simulated */
	const struct pattern *pattern; /* of the programs whose samples are kept, or NULL */
	uint64_t started_ns; /* when the simulation began, on the real-time clock */
};

/* Fails if one of them cannot be simulated. */
bool replay_check_events(const struct event_list *events, struct error *err);
/* Adds an event to the empty `evlist` for each name, and to `notes` what every view must say. */
struct replay *replay_new(const struct replay_request *request, struct evlist *evlist,
			  struct notes *notes);
void replay_free(struct replay *replay);
DEFINE_OWNED(replay);

struct record_source *replay_source(struct replay *replay);
/* After SOURCE_END: the sum of the event's periods. */
uint64_t replay_total(const struct replay *replay, uint32_t event);
