/*
 * The function at each location of a profile, looked up once, when it is first asked for. Set
 * `profile` and zero the rest. The names belong to the profile's dsos. One thread.
 */
#pragma once

#include "profile/profile.h"

/* Less than this is not worth a note. */
#define NOTABLE_PERCENT 1.0

struct symbolizer {
	const struct profile *profile;
	VECTOR(struct location_name) locations;
};

/* Returns NULL for code that has no name. */
const char *symbolizer_function(struct symbolizer *symbolizer, uint32_t location);
/* Notes how much of each event has no name and why, and which names are in doubt. */
void symbolizer_add_notes(struct symbolizer *symbolizer, struct notes *notes);
void symbolizer_release(struct symbolizer *symbolizer);
