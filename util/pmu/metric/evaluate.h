/* Evaluates a metric from counts. It changes nothing but the result. Any thread. */
#pragma once

#include "pmu/metric/plan.h"

/* The count of one event name, for the current aggregation row and interval. */
struct metric_count {
	double count; /* scaled up to its time enabled, but not yet by its name's `scale` */
	const char *missing; /* NULL if counted; else "not counted", or the reason */
	bool scaled, user_only;
};

struct metric_source {
	/* `name` is an index into the names of the plan's event list. */
	struct metric_count (*read)(const void *context, size_t name);
	const void *context;
	double elapsed_seconds;
};

struct metric_value {
	bool is_available;
	double value; /* in the metric's unit, so 20 for 20%; always finite */
	bool is_flagged;
	bool scaled, user_only; /* true if so for any of its counts */
	/* The value is below 0, as can happen when its events were multiplexed. */
	bool is_negative;
	char reason[256]; /* why it is not available, as in "cycles: not counted" */
};

struct metric_value metric_evaluate(const struct metric_plan *plan,
				    const struct chosen_metric *chosen,
				    const struct metric_source *source);
