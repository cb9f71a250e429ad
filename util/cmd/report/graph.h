/*
 * The call graph of one row of a query. Branches are worked out one level at a time, so what is too
 * small to show, or is never unfolded, costs nothing. It starts as { 0 }, stays where it is, and
 * borrows the query, which must have been asked for graphs. One thread.
 */
#pragma once

#include "profile/query.h"

/* As in perf, the name says who comes first. */
enum graph_order { ORDER_CALLER, ORDER_CALLEE };

/* The stacks that have the same frames up to this one. */
struct branch {
	const struct frame *frame; /* NULL in the root */
	struct cost cost;
	struct cost ending; /* of the stacks that go no further; known once it is unfolded */
	size_t first_cursor, cursor_count;
};

VECTOR_TYPE(branches, struct branch);

struct graph {
	struct branch root;
	enum graph_order order;
	const struct call_tree *tree;
	struct call_tree own_samples;
	VECTOR(struct graph_cursor) cursors;
	VECTOR(struct graph_cursor) next;
	struct hashmap branch_by_frame;
};

/*
 * If rows are ordered by total, the graph is that of the row's total: what it calls, or who calls
 * it. Otherwise it holds the whole stacks of the row's own samples.
 */
void graph_init(struct graph *graph, const struct query *query, const struct query_row *row,
		enum graph_order order);
/* The graph of the row's total, however rows are ordered. The row must be of code. */
void graph_init_total(struct graph *graph, const struct query *query, const struct query_row *row,
		      enum graph_order order);
/* Appends the branches that follow `branch`, costliest first. `branch` must not lie in `out`. */
void graph_unfold(struct graph *graph, struct branch *branch, struct branches *out);
void graph_release(struct graph *graph);
