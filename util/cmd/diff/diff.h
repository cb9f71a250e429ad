/*
 * Two profiles' rows, paired by name. It starts as { 0 }, borrows both queries, which must have the
 * same keys, and owns its text. One thread.
 */
#pragma once

#include "profile/event_pair.h"
#include "profile/query.h"

struct diff_row {
	struct sort_values values;
	struct cost *by_run; /* see noise.h */
	struct mean_cost cost[SIDES];
	bool is_noise; /* chance explains the change */
};

struct diff_event {
	struct event_pair events;
	struct diff_row total;
	VECTOR(struct diff_row) rows; /* the largest change first */
};

struct diff {
	struct sort_order order;
	bool of_totals; /* a row's cost includes what it calls */
	bool is_sum; /* set it first; as in struct event_pair */
	VECTOR(struct diff_event) events; /* those that both profiles have */
	struct notes notes;
	struct arena arena;
};

/* Fails if the profiles have no event in common. */
bool diff_run(struct diff *diff, const struct query *old, const struct query *new,
	      struct error *err);
void diff_release(struct diff *diff);

static inline double diff_change(const struct diff_row *row)
{
	return row->cost[NEW].period - row->cost[OLD].period;
}
