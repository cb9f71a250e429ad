/* Evaluates a metric from counts. It changes nothing but the result. Any thread. */
#pragma once

#include "pmu/metric/plan.h"

/* The count of one event name, for the current aggregation row and interval. */
struct metric_count {
	double count; /* scaled up to its time enabled, but not yet by its name's `scale` */
	const char *missing; /* NULL if counted; else "not counted", or the reason */
	bool scaled, user_only;
	const char *covers; /* such as "whole system", if it counts more than the target */
};

struct metric_source {
	/* `name` is an index into the names of the plan's event list. */
	struct metric_count (*read)(const void *context, size_t name);
	const void *context;
	double elapsed_seconds;
	bool is_one_socket; /* the counts are those of one socket, or of a part of it */
};

struct metric_value {
	bool is_available;
	double value; /* in the metric's unit, so 20 for 20%; always finite */
	bool has_verdict, is_flagged; /* its threshold could be evaluated, and is passed */
	bool scaled, user_only; /* true if so for any of its counts */
	const char *covers; /* likewise */
	bool is_mismeasured; /* it is a TopDown node, and far outside 0 to 100% */
	/* The value is below 0, as can happen when its events were multiplexed. */
	bool is_negative;
	bool lacks_count; /* it is not available because an event was not counted */
	char reason[256]; /* why it is not available, as in "cycles: not counted" */
};

/* As in toplev: a share over 5 points outside 0 to 100% shows that its counts are wrong. */
static inline bool share_is_mismeasured(double percent)
{
	return percent < -5 || percent > 105;
}

struct metric_value metric_evaluate(const struct metric_plan *plan,
				    const struct chosen_metric *chosen,
				    const struct metric_source *source);
