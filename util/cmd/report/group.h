/*
 * A query's events side by side, with metrics for each row, for --group and -M. It starts as { 0 },
 * and borrows the query. One thread.
 */
#pragma once

#include "profile/metrics.h"
#include "profile/query.h"

/* A row with fewer samples of an event has no metric of it. Chance moves this many by a fifth. */
#define METRIC_MIN_SAMPLES 20

struct group_event {
	size_t index; /* among the profile's */
	const struct profile_event *event;
	const char *name; /* with a number, if an earlier event has the same */
	bool is_unseen; /* see profile_event_is_unseen() */
};

struct group_metric {
	const struct profile_metric *metric;
	double overall; /* of all the rows together, or NAN */
	bool is_blank; /* in every row; a note says why */
};

struct row_costs {
	struct cost self, total;
};

struct report_group {
	const struct query *query;
	struct profile_metrics formulas;
	VECTOR(struct group_event) events; /* those that are shown; the first has the rows */
	VECTOR(struct group_metric) metrics;
	bool by_total; /* shares and metrics include what a row calls */
	VECTOR(struct row_costs) costs; /* by row, and then by the profile's event */
	VECTOR(double) values; /* by row, and then by metric; NAN for a blank */
};

/*
 * Moves the rows of all events into those of the first that is shown from `first` on, and adds
 * notes to the query. Rows that this event lacks come last. `lists` are as typed after -M.
 */
bool report_group_init(struct report_group *group, struct query *query, size_t first,
		       const struct strings *lists, struct error *err);
void report_group_release(struct report_group *group);

/* Whether a row is there only for the other events. Its nodes are then of one of those. */
static inline bool row_is_of_other_events(const struct query_row *row)
{
	return cost_is_zero(row->total);
}

static inline size_t report_group_row(const struct report_group *group, const struct query_row *row)
{
	return (size_t)(row - group->query->events.at[group->events.at->index].at);
}

/* One for each of the profile's events. */
static inline const struct row_costs *report_group_costs(const struct report_group *group,
							 const struct query_row *row)
{
	return &group->costs.at[report_group_row(group, row) * group->query->events.len];
}

static inline double report_group_value(const struct report_group *group,
					const struct query_row *row, size_t metric)
{
	return group->values.at[report_group_row(group, row) * group->metrics.len + metric];
}

/* The share that is shown for one of the group's events, or NAN if that is not known. */
double report_group_share(const struct report_group *group, const struct query_row *row,
			  const struct group_event *event);
