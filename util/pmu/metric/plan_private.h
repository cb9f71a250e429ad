/*
 * The state that the steps of metric_plan_build() share: choosing metrics, resolving their formulas
 * into one graph, finding the events that must count together, and grouping those. One thread.
 */
#pragma once

#include "base/suggest.h"
#include "pmu/host/metric_sets.h"
#include "pmu/metric/formula.h"
#include "pmu/metric/plan.h"

#define PLAN_MAX_METRICS 1024
#define PLAN_MAX_NODES 65536
#define PLAN_MAX_INPUTS 32768
#define NO_UNIT HASHMAP_ABSENT

/* An event of the graph. Spellings of one event share a leaf. */
struct metric_leaf {
	const char *text; /* as in the formula */
	const struct metric_event *event; /* of `from`; NULL if `text` is as after -e */
	struct pmu_metric_set from; /* also says which kind of core a vendor's formula means */
	struct event_list parsed; /* without `event`: one name */
	const void *domain; /* leaves with the same compete for counters; NULL if it needs none */
};

/*
 * A unit is a part of one metric's formula whose events fit the counters together: the whole
 * formula if they all do. An input is one event as one unit uses it.
 */
struct metric_input {
	size_t owner; /* an index into the plan's `chosen` */
	uint32_t unit, leaf;
	const char *text;
	const struct metric_event *event; /* this and `from` are the leaf's */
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
	struct host_metrics metrics;
	VECTOR(struct metric_leaf) leaves;
	struct interner node_keys; /* numbered as `nodes` */
	VECTOR(const struct formula *) nodes;
	struct interner name_keys; /* a name in a set, numbered as `named` */
	VECTOR(struct resolved_name) named;
	uint32_t unit_count;
	unsigned depth; /* of the resolver's recursion */
	struct error *err;
};

/*
 * Each returns a node of the graph, in which every name has been replaced. A formula of a table
 * never fails for what it lacks on this host: its node then has a `defect`.
 */
const struct formula *resolve_metric(struct planner *planner, const struct pmu_metric_set *from,
				     const struct metric *metric);
const struct formula *resolve_threshold(struct planner *planner, const struct pmu_metric_set *from,
					const struct metric *metric);
/* `syntax` is part of `text`. It may name the formulas that the user has defined before. */
const struct formula *resolve_definition(struct planner *planner, const char *text,
					 const struct formula *syntax);
/* The value of #NAME. Fails if there is no such constant. */
bool constant_resolve(struct planner *planner, const struct pmu_metric_set *from, const char *name,
		      struct formula *value);
/* Finds or adds a leaf. Fails with the error of its name. */
bool leaf_find(struct planner *planner, struct metric_leaf wanted, uint32_t *leaf,
	       struct error *err);
/* Whether name `name` of the list counts just what the leaf does. */
bool leaf_is_name(const struct metric_leaf *leaf, const struct event_list *list, size_t name);
/* Appends a leaf that is no set's own event to `list`, under a name that parses back to it. */
bool leaf_append(struct planner *planner, const struct metric_leaf *leaf, struct event_list *list,
		 struct error *err);

/* Divides a chosen metric into units, and adds their inputs and finds its caveat. */
void planner_add_inputs(struct planner *planner, size_t owner);
const void *leaf_domain(const struct metric_leaf *leaf, struct host *host);
/* Whether, by the tables, the leaves of each domain fit its counters together. */
bool leaves_fit(const struct planner *planner, const struct ids *leaves);
/* Whether each of the sets of counters can have a counter of its own. 0 needs none. */
bool counters_match(const struct ids *usable);

/* Finds or adds a name in the event list for every input. */
bool planner_add_events(struct planner *planner);
/* Adds the inputs that are a metric set's own events, in groups that fit the counters. */
bool planner_schedule_set(struct planner *planner, struct pmu_metric_set from);
/* Whether the kernel would run the events of each PMU among these as one group. */
bool planner_can_run(const struct planner *planner, const struct event *events, size_t count);
/* Appends a metric set's event to `list`, under a name of its own. */
bool metric_event_append(struct event_list *list, const struct metric_event *event,
			 const struct pmu *pmu, struct planner *planner);

/* Each sets the error to why this host lacks the metric or TopDown, and returns false. */
bool planner_metric_error(struct planner *planner, const char *name);
bool planner_defect_error(struct planner *planner, const struct chosen_metric *chosen);
bool planner_topdown_error(struct planner *planner);
/* Adds to `suggestions` every metric that this host has or the user has defined. */
void planner_suggest(const struct planner *planner, struct suggestions *suggestions);
/* Whether any built-in set has this metric, on any CPU. */
bool metric_is_known(struct host *host, const char *name);
