/* A filter's names, checked against those that a profile has. One thread. */
#pragma once

#include "profile/filter.h"

/* Settles each list by the profile's names (see name_list.h), and notes what matches nothing. */
void filter_resolve_names(struct filter *filter, struct profile *profile);
/* Whether that could change which samples it admits. */
bool filter_is_ambiguous(const struct filter *filter);
