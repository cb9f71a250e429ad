/* Counts in, metrics out. It changes nothing but the result, so any thread may call it. */
#pragma once

#include "pmu/metric/plan.h"

/* One row of counts, in the scope and the interval at hand. */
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
	bool scaled, user_only; /* one of its counts is */
	/* Its counts disagree, as those from different times can: it came out below 0. */
	bool is_negative;
	char reason[256]; /* why it is not available, as in "cycles: not counted" */
};

struct metric_value metric_evaluate(const struct metric_plan *plan,
				    const struct chosen_metric *chosen,
				    const struct metric_source *source);
