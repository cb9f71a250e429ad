/* Finds the recorded event that a name in a formula stands for. It keeps nothing. Any thread. */
#pragma once

#include "profile/profile.h"

#define ID_NOT_RECORDED "event not recorded"

struct formula_event {
	uint32_t event; /* an index into the profile's */
	/* The modes and the kind of core that it is limited to, unless the formula asked for them.
	 */
	const char *limits;
};

/*
 * A name may leave out how the event was sampled, and its modes: page-faults finds
 * page-faults/period=1/u. It never finds an event that stands in for it. Fails if no event fits,
 * with ID_NOT_RECORDED, or if several do.
 */
bool formula_event_find(const struct profile *profile, const char *name, struct arena *arena,
			struct formula_event *found, struct error *err);
/* Whether the event happens only in the kernel and was sampled without it, so its 0 is false. */
bool profile_event_is_unseen(const struct profile_event *event);
