/*
 * Evaluates the metrics of a plan over counts, which must include the plan's events. The results
 * borrow from the plan. One thread.
 */
#pragma once

#include "cmd/stat/counts.h"
#include "pmu/metric/evaluate.h"

struct metric_result {
	const struct chosen_metric *chosen;
	struct metric_value value;
	const struct metric_result *total; /* for a TopDown node: its tree's total, if known */
	char cores[96]; /* the core PMUs that it covers, or "" for all */
	/* For a tree on a hybrid CPU: its PMU's percentage of `share_of`, unless that is NULL. */
	double share;
	const char *share_of;
	bool is_idle; /* nothing ran on those cores */
	bool mixes_cores; /* one of its events also counted on other cores */
	bool is_bottleneck; /* or an ancestor of the bottleneck */
};

VECTOR_TYPE(metric_results, struct metric_result);

/* Replaces `results` with one for each metric, in the plan's order but largest tree first. */
void metric_results_compute(struct metric_results *results, const struct metric_plan *plan,
			    const struct counts *counts, const struct aggr_row *row);
void metric_results_release(struct metric_results *results);

/* Whether the node's core PMU did too little of the work to be searched for a bottleneck. */
bool metric_tree_is_minor(const struct metric_results *results, const struct metric_result *node);

/* Says which metrics of the total are not available or not plausible, and why. */
void metrics_add_notes(const struct metric_plan *plan, const struct counts *counts,
		       struct notes *notes);
/* Appends what follows 'pmt record -e' to find the code behind a metric that has `record`. */
void metric_add_record_event(const struct chosen_metric *chosen, struct strbuf *out);
/* Fails if every metric needs a counter that did not open. There is a counter for each event. */
bool metrics_check_counters(const struct metric_plan *plan, const struct event_list *events,
			    const struct counter *counters, struct error *err);

static inline bool metric_is_approximate(const struct metric_result *result)
{
	return result->chosen->is_approximate || result->mixes_cores;
}

/* Whether it is a node of a TopDown tree, which the tree's total is not. */
static inline bool metric_is_node(const struct chosen_metric *chosen)
{
	return chosen->in_tree && chosen->metric->level;
}

/* A node's part of its `total`, such as its cycles per instruction. */
static inline double metric_part_of_total(const struct metric_result *node)
{
	return node->total->value.value * node->value.value / 100;
}

static inline bool metrics_share_tree(const struct chosen_metric *a, const struct chosen_metric *b)
{
	return a->in_tree && b->in_tree && a->set == b->set && a->pmu == b->pmu;
}
