/* One metric's value in one row of counts. It borrows from the plan. Any thread. */
#pragma once

#include "base/str.h"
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
	bool is_under_bottleneck; /* its parent is such a node */
	bool is_tied; /* it and a sibling are too close for either to be the bottleneck */
	bool is_tree_unsound; /* of a tree's first result: level 1 does not add up */
};

VECTOR_TYPE(metric_results, struct metric_result);

static inline bool metric_is_approximate(const struct metric_result *result)
{
	return result->chosen->caveat || result->mixes_cores;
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

/* A NULL `parent` has the nodes at the top as its children. */
static inline bool metric_is_child(const struct chosen_metric *node,
				   const struct chosen_metric *tree,
				   const struct chosen_metric *parent)
{
	const char *name = node->metric->parent;

	return metric_is_node(node) && metrics_share_tree(node, tree) &&
	       (parent ? name && str_equal(name, parent->metric->name) : !name);
}

/* It has a value and a threshold, but the threshold needs what was not counted. */
static inline bool metric_awaits_verdict(const struct metric_result *result)
{
	return result->value.is_available && result->chosen->flag && !result->value.has_verdict;
}
