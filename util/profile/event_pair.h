/*
 * One event in an old and a new profile, and the runs that measured it: what diff and export --base
 * compare. A profile that was merged with DETAIL_INPUT has a run for each input that recorded the
 * event. It borrows both profiles. One thread.
 */
#pragma once

#include "profile/noise.h"

struct event_pair {
	const struct profile *profiles[SIDES];
	const struct profile_event *events[SIDES];
	bool is_sum; /* the inputs of a side are parts of one run */
	struct noise noise;
};

/*
 * The event of `profile` that can be compared with `event` of `own`, or NULL. If there is no equal
 * one, it may differ in precision, in the choice of clock, or in leaving out the kernel.
 */
const struct profile_event *event_pair_find(const struct profile *profile,
					    const struct profile *own,
					    const struct profile_event *event);
/* Lists the profile's events in an empty `names`, for an error message. */
void event_pair_list_events(const struct profile *profile, struct strbuf *names);
/* Works out `noise`, once the other fields are set. */
void event_pair_measure(struct event_pair *pair);

/* The index of a side's event in its profile. */
static inline size_t event_pair_event(const struct event_pair *pair, size_t side)
{
	return (size_t)(pair->events[side] - pair->profiles[side]->events.at);
}

/* Where a sample key with this `input` counts in an array by run, or UINT32_MAX. */
uint32_t event_pair_run(const struct event_pair *pair, size_t side, const char *input);
/* Fills an array by run with the event's totals. */
void event_pair_totals(const struct event_pair *pair, struct cost *by_run);

/* Appends a phrase that says what each side's numbers are, and what is known of their noise. */
void event_pair_describe(const struct event_pair *pair, struct strbuf *out);
/* Notes it if only one side includes the kernel. */
void event_pair_add_notes(const struct event_pair *pair, struct notes *notes);

/* The name that a function is paired by. It is `name`, or lies in `arena`. */
const char *event_pair_function_name(const char *name, struct arena *arena);
