/*
 * The state that the steps of metric_plan_build() share: choosing metrics, resolving formulas and
 * grouping events. A planner owns only `sets` and `origins`. One thread.
 */
#pragma once

#include "base/suggest.h"
#include "pmu/host/metric_sets.h"
#include "pmu/metric/formula.h"
#include "pmu/metric/plan.h"

#define PLAN_MAX_METRICS 1024
/* The limit on the text of all formulas, with every metric that they name expanded. */
#define PLAN_MAX_TEXT_KIB 64

/* One event as one metric uses it. */
struct metric_input {
	size_t owner; /* an index into the plan's `chosen` */
	const char *text; /* as in the formula */
	const struct metric_event *event; /* of `from`; NULL if `text` is as after -e */
	struct pmu_metric_set from;

	/* Set by planner_add_events(). The indexes are into the names of the event list. */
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
	size_t text_bytes; /* of the formulas resolved so far */
	struct error *err;
};

/*
 * Returns the formula of chosen metric `owner` with every name replaced, and adds its inputs.
 * `syntax` is `text` parsed, or NULL to have it parsed. The flag's version adds no inputs.
 */
const struct formula *metric_resolve(struct planner *planner, size_t owner, const char *text,
				     const struct formula *syntax);
const struct formula *metric_resolve_flag(struct planner *planner, size_t owner);

/* Finds or adds a name in the event list for every input. */
bool planner_add_events(struct planner *planner);
/* Adds the inputs that are a metric set's own events, in groups that fit the counters. */
bool planner_schedule_set(struct planner *planner, struct pmu_metric_set from);
/* Whether the kernel would run the events of each PMU among these as one group. */
bool planner_can_run(const struct planner *planner, const struct event *events, size_t count);
/* Appends a metric set's event to `list`, under a name of its own. */
bool metric_event_append(struct event_list *list, const struct metric_event *event,
			 const struct pmu *pmu, struct planner *planner);

/* Both set the error to why this host lacks the metric or TopDown, and return false. */
bool planner_metric_error(struct planner *planner, const char *name);
bool planner_topdown_error(struct planner *planner);
/* Adds to `suggestions` every metric that this host has or the user has defined. */
void planner_suggest(const struct planner *planner, struct suggestions *suggestions);
/* Whether any set has this metric, on any CPU. */
bool metric_is_known(const char *name);
