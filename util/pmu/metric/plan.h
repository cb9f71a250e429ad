/*
 * The metrics that were asked for, with their formulas resolved for this host and their events in
 * an event list. A plan starts as { 0 }, owns its strings and borrows from the host. One thread.
 */
#pragma once

#include "arch/metric.h"
#include "base/hashmap.h"
#include "pmu/event/event.h"

struct metric_request {
	/* Each as typed after -M: names and 'name=FORMULA', between commas. */
	const char *const *lists;
	size_t list_count;
	unsigned topdown_level; /* the tree down to this level; 0 for none */
	bool descends; /* measure the deeper levels too, to follow the bottleneck down */
	bool drills; /* give the children of each node groups of their own, to run apart */
	bool is_survey; /* choose every metric, and put no events into groups */
	bool core_wide; /* each result sums all the threads of its cores */
	/* Whether these events of one PMU would run as a group. If NULL, the tables are trusted. */
	bool (*can_run)(const struct event *events, size_t count, struct host *host);
	bool system_wide;
	const struct cpuset *cpus; /* those measured, or NULL for all */
};

struct chosen_metric {
	const struct metric *metric;
	const struct metric_set *set; /* NULL for the user's own */
	const char *pmu; /* the kind of core that it is about on a hybrid CPU, else NULL */
	bool in_tree; /* part of the TopDown tree, or the set's `total` */
	bool is_asked_for; /* otherwise it is shown only under the bottleneck */
	bool is_vendors; /* it is from an imported table */
	const char *alias; /* that it was asked for by, or NULL */
	const struct metric_term *caveat; /* the term that makes it approximate, or NULL */
	const struct formula *formula, *flag;
};

struct metric_plan {
	/* Each PMU's tree, parents before their children; then the lists. */
	VECTOR(struct chosen_metric) chosen;
	size_t first_name; /* the event list had this many before the metrics' own */
	/* The index of the name "cycles", which weighs a hybrid CPU's trees when system-wide. */
	bool has_cycles;
	size_t cycles;
	bool descends; /* it holds levels that are shown only under the bottleneck */
	bool covers_machine; /* every CPU is measured */
	struct notes notes;
	VECTOR(struct metric_input) inputs;
	struct hashmap unit_by_root; /* by metric and node */
	struct hashmap input_by_leaf; /* by unit and leaf */
	struct arena arena;
};

/*
 * Call it once, after the last -e. It appends to `events` what is not there yet, in weak groups.
 * It fails on a bad formula, an unknown name, or a metric or tree that this CPU does not have.
 * A level deeper than the tree gets a note.
 */
bool metric_plan_build(struct metric_plan *plan, const struct metric_request *request,
		       struct host *host, struct event_list *events, struct error *err);
void metric_plan_release(struct metric_plan *plan);
/* Appends the indexes of the event names that the metric reads. Some may repeat. */
void metric_plan_add_names(const struct metric_plan *plan, const struct chosen_metric *chosen,
			   struct ids *names);
/* Why the metric can have no value on this host, or NULL. */
const char *chosen_metric_defect(const struct chosen_metric *chosen);

static inline const char *chosen_metric_name(const struct chosen_metric *chosen)
{
	return chosen->alias ? chosen->alias : chosen->metric->name;
}
