/*
 * What the steps of metric_plan_build() share: choosing, settling, and placing events. A planner
 * borrows all but its two lists. One thread.
 */
#pragma once

#include "base/suggest.h"
#include "pmu/host/metric_sets.h"
#include "pmu/metric/formula.h"
#include "pmu/metric/plan.h"

#define PLAN_MAX_METRICS 1024
/* Of all the formulas, with each written out wherever it is named. */
#define PLAN_MAX_TEXT_KIB 64

/* One event as one metric uses it. */
struct metric_input {
	size_t owner; /* an index into the plan's `chosen` */
	const char *text; /* as in the formula */
	const struct metric_event *event; /* of `from`; NULL if `text` is as after -e */
	struct pmu_metric_set from;

	/* Set by placing. The indexes are into the names of the event list. */
	size_t name;
	double scale;
	const char *clock_text; /* NULL unless its count is scaled by `first_clock` / `clock` */
	size_t clock, first_clock;
};

struct planner {
	struct metric_plan *plan;
	const struct metric_request *request;
	struct host *host;
	struct event_list *events;
	struct pmu_metric_sets sets;
	VECTOR(struct pmu_metric_set) origins; /* one for each chosen metric */
	size_t text_bytes; /* of the formulas that have been settled */
	struct error *err;
};

/*
 * Each gives the formula of chosen metric `owner` with no names left. The first adds the inputs.
 * `text` holds `syntax`, which may be NULL for it to be parsed.
 */
const struct formula *metric_resolve(struct planner *planner, size_t owner, const char *text,
				     const struct formula *syntax);
const struct formula *metric_resolve_flag(struct planner *planner, size_t owner);

/* Finds or adds a name in the event list for every input. */
bool planner_add_events(struct planner *planner);
/* The part of that for the inputs that are events of one set. */
bool planner_schedule_set(struct planner *planner, struct pmu_metric_set from);
/* Whether the kernel would run the events of each PMU among these as one group. */
bool planner_can_run(const struct planner *planner, const struct event *events, size_t count);
/* Appends one name with one event. */
bool metric_event_append(struct event_list *list, const struct metric_event *event,
			 const struct pmu *pmu, struct planner *planner);

/* Each sets the error, with the reason why this machine lacks it, and returns false. */
bool planner_metric_error(struct planner *planner, const char *name);
bool planner_topdown_error(struct planner *planner);
/* Offers the name of every metric that this machine has, or that the user has defined. */
void planner_suggest(const struct planner *planner, struct suggestions *suggestions);
/* Whether any set has this metric, on any CPU. */
bool metric_is_known(const char *name);
