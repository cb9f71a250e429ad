/* How much of a change in cost sampling alone explains. change() in export/model.js is its twin. */
#pragma once

#include "profile/calltree.h"

/* Standard deviations for 99%: with a row for each function, 95% would cry wolf on every page. */
#define NOISE_DEVIATIONS 2.576

/* The mean period of a sample, or 0 if every occurrence was counted and there is no noise. */
double noise_period(const struct profile_event *event);
/* Whether chance would give such a change more than once in a hundred. Each cost has its event. */
bool change_is_noise(struct cost old, const struct profile_event *old_event, struct cost new,
		     const struct profile_event *new_event);
