/* Follows the largest node above its threshold down each TopDown tree, by the rules of toplev. */
#include "cmd/stat/bottleneck.h"

#include <math.h>

/* A core PMU with less than this percentage of the run has a tree, but no bottleneck. */
#define BOTTLENECK_SHARE_MIN 20
/* Below level 1, the path ends at a node whose two largest children are this close, in points. */
#define TIED_POINTS 5
/* The classes of slots must add up to 100%, give or take this many points. */
#define SUM_POINTS 15

/* Whether a node can be the bottleneck: it is flagged, or has no threshold but a `record` event. */
static bool can_be_bottleneck(const struct metric_result *result)
{
	const struct metric *metric = result->chosen->metric;

	if (metric->overlaps || result->value.is_mismeasured)
		return false;
	return metric->flag ? result->value.is_flagged : metric->record && result->value.value > 0;
}

/*
 * The largest candidate under `parent`. NULL if a sibling was not counted, since that may be
 * larger. A sibling that has no value for lack of any such event, or on any run here, is passed
 * over.
 */
static struct metric_result *find_worst(struct metric_results *results,
					const struct chosen_metric *tree,
					const struct chosen_metric *parent)
{
	struct metric_result *worst = NULL, *second = NULL;
	bool is_complete = true;

	vector_for_each(struct metric_result, result, results) {
		if (!metric_is_child(result->chosen, tree, parent))
			continue;
		result->is_under_bottleneck = true;
		if (!result->value.is_available) {
			is_complete &= parent && !result->value.lacks_count;
		} else if (can_be_bottleneck(result) &&
			   (!worst || result->value.value > worst->value.value)) {
			second = worst;
			worst = result;
		} else if (can_be_bottleneck(result) &&
			   (!second || result->value.value > second->value.value)) {
			second = result;
		}
	}
	if (!is_complete || !parent || !second ||
	    worst->value.value - second->value.value >= TIED_POINTS)
		return is_complete ? worst : NULL;
	worst->is_tied = second->is_tied = true;
	return NULL;
}

/* Whether the nodes at the top are too far off for any of them to be believed. */
static bool top_disagrees(const struct metric_results *results, const struct chosen_metric *tree)
{
	bool divides_slots = false;
	double sum = 0;

	vector_for_each(const struct metric_result, result, results) {
		if (!metric_is_child(result->chosen, tree, NULL))
			continue;
		if (!result->value.is_available || result->value.is_mismeasured)
			return result->value.is_available;
		divides_slots |= str_equal(result->chosen->metric->name, "retiring");
		sum += result->value.value;
	}
	return divides_slots && fabs(sum - 100) > SUM_POINTS;
}

bool metric_tree_is_minor(const struct metric_results *results, const struct metric_result *node)
{
	return node->share < MIN(results->at[0].share, BOTTLENECK_SHARE_MIN);
}

void bottleneck_mark(struct metric_results *results)
{
	const struct chosen_metric *tree = NULL;

	vector_for_each(struct metric_result, result, results) {
		if (!result->chosen->in_tree || (tree && metrics_share_tree(tree, result->chosen)))
			continue;
		tree = result->chosen;
		if (metric_tree_is_minor(results, result))
			continue;
		result->is_tree_unsound = top_disagrees(results, tree);
		if (result->is_tree_unsound)
			continue;
		/* A damaged table may make a node its own ancestor. */
		for (struct metric_result *worst = find_worst(results, tree, NULL);
		     worst && !worst->is_bottleneck;
		     worst = find_worst(results, tree, worst->chosen))
			worst->is_bottleneck = true;
	}
}
