/* Divides a metric's formula into units, the largest parts whose events fit the counters together.
 */
#include "pmu/metric/plan_private.h"

struct division {
	struct planner *planner;
	size_t owner;
	struct hashmap visited; /* by a node's id */
};

static void division_release(struct division *division)
{
	hashmap_release(&division->visited);
}

static bool is_first_visit(struct hashmap *visited, const struct formula *node)
{
	size_t before = visited->len;

	hashmap_put(visited, node->id, 0);
	return visited->len > before;
}

static void collect_leaves(const struct formula *node, struct hashmap *visited, struct ids *leaves)
{
	if (!is_first_visit(visited, node))
		return;
	if (node->kind == FORMULA_INPUT)
		vector_push(leaves, node->leaf);
	for (size_t i = 0; i < ARRAY_SIZE(node->operands) && node->operands[i]; i++)
		collect_leaves(node->operands[i], visited, leaves);
}

static void add_unit(struct division *division, const struct formula *root,
		     const struct ids *leaves)
{
	struct planner *planner = division->planner;
	struct metric_plan *plan = planner->plan;
	uint32_t unit = planner->unit_count++;

	hashmap_put(&plan->unit_by_root, hashmap_key(division->owner, root->id), unit);
	vector_for_each(const uint32_t, index, leaves) {
		const struct metric_leaf *leaf = &planner->leaves.at[*index];

		hashmap_put(&plan->input_by_leaf, hashmap_key(unit, *index), plan->inputs.len);
		hashmap_intern(&plan->input_by_leaf, hashmap_key(NO_UNIT, *index),
			       plan->inputs.len);
		vector_push(&plan->inputs,
			    (struct metric_input){ division->owner, unit, *index, leaf->text,
						   leaf->event, leaf->from });
	}
}

static void divide(struct division *division, const struct formula *node)
{
	SCOPED(hashmap) visited = { 0 };
	SCOPED(ids) leaves = { 0 };

	if (!is_first_visit(&division->visited, node))
		return;
	collect_leaves(node, &visited, &leaves);
	if (leaves.len < 2 || division->planner->request->is_survey ||
	    leaves_fit(division->planner, &leaves)) {
		if (leaves.len)
			add_unit(division, node, &leaves);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(node->operands) && node->operands[i]; i++)
		divide(division, node->operands[i]);
}

static void find_caveat(struct chosen_metric *chosen, const struct formula *node,
			struct hashmap *visited)
{
	if (!is_first_visit(visited, node))
		return;
	if (node->kind == FORMULA_CAVEAT) {
		chosen->caveat = node->term;
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(node->operands) && node->operands[i]; i++)
		find_caveat(chosen, node->operands[i], visited);
}

void planner_add_inputs(struct planner *planner, size_t owner)
{
	struct chosen_metric *chosen = &planner->plan->chosen.at[owner];
	SCOPED(division) division = { planner, owner };
	SCOPED(hashmap) visited = { 0 };

	if (chosen->formula->defect)
		return;
	find_caveat(chosen, chosen->formula, &visited);
	divide(&division, chosen->formula);
	/* A threshold may need more than the tree has, such as the instructions per cycle. */
	if (chosen->in_tree && chosen->flag && !chosen->flag->defect)
		divide(&division, chosen->flag);
}
