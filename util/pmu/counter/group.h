/*
 * Opens events on a target, group by group. An event outside any group is a group of one. The
 * caller owns the counters. For the main thread.
 */
#pragma once

#include "pmu/counter/counter.h"

/*
 * Fills one counter for each event, open or not. The first of a group that opens leads the rest.
 * A weak group that does not open, or would never run, is split into the largest groups that do,
 * with a note. Any other group that would never run is left COUNTER_STARVED.
 */
void groups_open(struct counter *counters, const struct groups_request *request,
		 struct notes *notes);
