/* Event names as users type them, and the choice of one of a profile's events. Any thread. */
#pragma once

#include "profile/profile.h"

/* "cpu_core/cycles/u" is the PMU "cpu_core" and the plain name "cycles:u". */
struct pmu_event_name {
	const char *pmu; /* NULL if the name has another form */
	const char *plain;
};

struct pmu_event_name pmu_event_name_split(const char *name, struct arena *arena);

/* Unless `exactly`, `typed` may omit the PMU, terms and modifiers. `own` may be NULL. */
bool event_name_matches(const char *own, const char *typed, bool exactly);
/*
 * Finds an event by its name or that of the event it replaces, with or without modifiers. With a
 * NULL `name` it is the first that has samples.
 */
bool profile_choose_event(const struct profile *profile, const char *name, size_t *event,
			  struct error *err);
/* Notes which other events have samples, if any do. */
void profile_note_other_events(const struct profile *profile, size_t event, struct notes *notes);
