/* Computes the callers or callees of a row, one level at a time. */
#include "cmd/report/graph.h"

/* Some of a branch's stacks, and the node that they have come to. */
struct graph_cursor {
	uint32_t node;
	uint32_t branch; /* while it is being sorted into one */
	struct cost cost;
};

/* Copies the path to `node`, as far up as it is new. */
static uint32_t copy_path(struct graph *graph, uint32_t node, struct hashmap *copies)
{
	const struct call_node *nodes = graph->tree->nodes.at;
	SCOPED(ids) path = { 0 };

	for (; nodes[node].parent != NO_NODE && hashmap_get(copies, node) == HASHMAP_ABSENT;
	     node = nodes[node].parent)
		vector_push(&path, node);

	uint32_t copy = nodes[node].parent == NO_NODE ? 0 : hashmap_get(copies, node);
	while (path.len) {
		node = path.at[--path.len];
		copy = call_tree_child(&graph->own_samples, copy, nodes[node].frame);
		hashmap_put(copies, node, copy);
	}
	return copy;
}

static void add_children(struct graph *graph, uint32_t parent)
{
	const struct call_node *nodes = graph->tree->nodes.at;

	for (uint32_t id = nodes[parent].first_child; id != NO_NODE; id = nodes[id].next_sibling)
		vector_push(&graph->next, (struct graph_cursor){ id, .cost = nodes[id].total });
}

/* A top-down graph of a row's own samples needs a tree that has only those. */
static void start_from_top(struct graph *graph)
{
	struct call_tree *tree = &graph->own_samples;
	uint32_t root = call_tree_add_root(tree);
	SCOPED(hashmap) copies = { 0 };

	vector_for_each(const struct graph_cursor, cursor, &graph->next) {
		uint32_t copy = copy_path(graph, cursor->node, &copies);

		cost_add(&tree->nodes.at[copy].self, cursor->cost);
	}
	call_tree_finish(tree);
	tree->frames = graph->tree->frames;
	graph->tree = tree;
	graph->next.len = 0;
	add_children(graph, root);
}

static void start(struct graph *graph, const struct query *query, const struct query_row *row,
		  enum graph_order order, bool of_total)
{
	graph->order = order;
	graph->tree = &query->tree;
	for (uint32_t id = row->first_node; id != NO_NODE; id = query->links[id].next) {
		const struct call_node *node = &query->tree.nodes.at[id];

		if (of_total ? query->links[id].outermost : !cost_is_zero(node->self))
			vector_push(&graph->next,
				    (struct graph_cursor){ id, .cost = of_total ? node->total :
										  node->self });
	}
	if (order == ORDER_CALLER && !of_total)
		start_from_top(graph);

	graph->root = (struct branch){ .cost = of_total ? row->total : row->self,
				       .cursor_count = graph->next.len };
	vector_for_each(const struct graph_cursor, cursor, &graph->next)
		vector_push(&graph->cursors, *cursor);
}

void graph_init(struct graph *graph, const struct query *query, const struct query_row *row,
		enum graph_order order)
{
	/* Only a row of code has a total. The graph of a thread's row is of its own samples. */
	bool of_total = query->request.totals == TOTALS_FIRST &&
			(query->request.order.details & DETAIL_CODE);

	start(graph, query, row, order, of_total);
}

void graph_init_total(struct graph *graph, const struct query *query, const struct query_row *row,
		      enum graph_order order)
{
	start(graph, query, row, order, true);
}

/* Moves each cursor of `branch` on by one frame, into `graph->next`. */
static void advance(struct graph *graph, struct branch *branch)
{
	const struct call_node *nodes = graph->tree->nodes.at;

	graph->next.len = 0;
	branch->ending = (struct cost){ 0 };
	for (size_t i = 0; i < branch->cursor_count; i++) {
		struct graph_cursor cursor = graph->cursors.at[branch->first_cursor + i];
		const struct call_node *node = &nodes[cursor.node];

		if (!branch->frame) {
			vector_push(&graph->next, cursor);
		} else if (graph->order == ORDER_CALLER) {
			cost_add(&branch->ending, node->self);
			add_children(graph, cursor.node);
		} else if (nodes[node->parent].parent == NO_NODE) {
			cost_add(&branch->ending, cursor.cost);
		} else {
			cursor.node = node->parent;
			vector_push(&graph->next, cursor);
		}
	}
}

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;
	int order = cost_compare(a->cost, b->cost);

	if (!order)
		order = strcmp(a->frame->function, b->frame->function);
	return order ? order : COMPARE(a->frame, b->frame);
}

void graph_unfold(struct graph *graph, struct branch *branch, struct branches *out)
{
	const struct frame *frames = graph->tree->frames->all.at;
	size_t first = out->len;

	advance(graph, branch);
	vector_for_each(struct graph_cursor, cursor, &graph->next) {
		uint32_t frame = graph->tree->nodes.at[cursor->node].frame;

		cursor->branch = hashmap_intern(&graph->branch_by_frame, frame, out->len);
		if (cursor->branch == out->len)
			vector_push(out, (struct branch){ &frames[frame] });
		cost_add(&out->at[cursor->branch].cost, cursor->cost);
		out->at[cursor->branch].cursor_count++;
	}

	/* A counting sort, which fills each branch's range from its end. */
	vector_reserve(&graph->cursors, graph->next.len);
	for (size_t i = first; i < out->len; i++) {
		graph->cursors.len += out->at[i].cursor_count;
		out->at[i].first_cursor = graph->cursors.len;
		hashmap_remove(&graph->branch_by_frame, (uint64_t)(out->at[i].frame - frames));
	}
	vector_for_each(const struct graph_cursor, cursor, &graph->next)
		graph->cursors.at[--out->at[cursor->branch].first_cursor] = *cursor;
	if (out->len - first > 1)
		qsort(out->at + first, out->len - first, sizeof(*out->at), compare_branches);
}

void graph_release(struct graph *graph)
{
	call_tree_release(&graph->own_samples);
	vector_release(&graph->cursors);
	vector_release(&graph->next);
	hashmap_release(&graph->branch_by_frame);
}
