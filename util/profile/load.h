/* From a perf.data file to a profile. */
#pragma once

#include "profile/profile.h"

/* "-" is stdin. `details` is a set of enum profile_detail. Damage gives notes, not an error. */
struct profile *profile_load(const char *path, unsigned details, struct error *err);
