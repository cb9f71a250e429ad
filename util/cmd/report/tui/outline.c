/* Folds and unfolds the call graphs under the browser's rows. */
#include "cmd/report/tui/outline.h"

/* One key must not fill the list with a deep recursion. */
#define LONGEST_RUN 32

VECTOR_TYPE(entries, struct entry);

static void free_row_graphs(struct outline *outline, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		if (outline->entries.at[i].depth != LABEL_DEPTH)
			continue;
		graph_release(&outline->entries.at[i].row_graph->graph);
		free(outline->entries.at[i].row_graph);
	}
}

void outline_reset(struct outline *outline, const struct query *query, size_t event,
		   double percent_limit)
{
	bool by_total = query->request.totals == TOTALS_FIRST;

	outline_release(outline);
	outline->query = query;
	outline->rows = &query->events.at[event];
	vector_for_each(const struct query_row, row, outline->rows) {
		if (percent_of((by_total ? row->total : row->self).period,
			       query->profile->events.at[event].period) < percent_limit)
			break;
		vector_push(&outline->entries, (struct entry){ row - outline->rows->at });
	}
	outline->row_count = outline->entries.len;
}

void outline_fold(struct outline *outline, size_t index)
{
	struct entry *entries = outline->entries.at;
	size_t first = index + 1, end = first;

	while (end < outline->entries.len && entries[end].depth > entries[index].depth)
		end++;
	free_row_graphs(outline, first, end);
	memmove(entries + first, entries + end, (outline->entries.len - end) * sizeof(*entries));
	outline->entries.len -= end - first;
	entries[index].open = false;
}

/* Whether a branch has no children. The cursors that the test adds are removed again. */
static bool is_end(struct graph *graph, struct branch *branch)
{
	struct branches next = { 0 };
	size_t cursors = graph->cursors.len;

	graph_unfold(graph, branch, &next);
	graph->cursors.len = cursors;

	bool found_none = !next.len;

	vector_release(&next);
	return found_none;
}

/* Appends the children of the last entry of `added`, as far as the next fork. */
static void add_children(struct entries *added)
{
	struct branches next = { 0 };

	for (size_t run = 0; run < LONGEST_RUN && (!run || next.len == 1); run++) {
		struct entry from = *vector_last(added);

		next.len = 0;
		graph_unfold(&from.row_graph->graph, &from.branch, &next);
		vector_last(added)->open = next.len > 0;
		vector_last(added)->is_end = !next.len;
		vector_for_each(struct branch, branch, &next)
			vector_push(added,
				    (struct entry){
					    .row = from.row,
					    .depth = from.depth + 1,
					    .forks = from.forks +
						     (next.len > 1 || from.depth == LABEL_DEPTH),
					    .is_end = is_end(&from.row_graph->graph, branch),
					    .shows_cost = next.len > 1 ||
							  cost_compare(branch->cost,
								       from.branch.cost) != 0,
					    .row_graph = from.row_graph,
					    .branch = *branch });
	}
	vector_release(&next);
}

/* Puts `first` and its children in place of `replaced` entries at `index`. */
static void insert_entries(struct outline *outline, size_t index, size_t replaced,
			   struct entry first)
{
	struct entries added = { 0 };

	vector_push(&added, first);
	add_children(&added);
	vector_reserve(&outline->entries, added.len);

	struct entry *place = outline->entries.at + index;

	memmove(place + added.len, place + replaced,
		(outline->entries.len - index - replaced) * sizeof(*place));
	memcpy(place, added.at, added.len * sizeof(*place));
	outline->entries.len += added.len - replaced;
	vector_release(&added);
}

/* The row has named its function, so the graph starts one step on. */
static struct branch first_branch(struct graph *graph, const struct sort_order *order)
{
	struct branches next = { 0 };
	struct branch branch = graph->root;

	graph_unfold(graph, &branch, &next);
	if (next.len == 1 && order->has_function)
		branch = next.at[0];
	vector_release(&next);
	return branch;
}

void outline_relate(struct outline *outline, size_t index, enum relation relation)
{
	const struct query_request *request = &outline->query->request;
	uint32_t row_index = outline->entries.at[index].row;
	const struct query_row *row = &outline->rows->at[row_index];
	struct row_graph *row_graph = xcalloc(1, sizeof(*row_graph));

	row_graph->relation = relation;
	row_graph->of_total = (request->order.details & DETAIL_CODE) &&
			      (relation == RELATION_CALLEES || request->totals == TOTALS_FIRST ||
			       cost_is_zero(row->self));
	(row_graph->of_total ?
		 graph_init_total :
		 graph_init)(&row_graph->graph, outline->query, row,
			     relation == RELATION_CALLEES ? ORDER_CALLER : ORDER_CALLEE);
	outline_fold(outline, index);
	outline->entries.at[index].open = true;
	insert_entries(outline, index + 1, 0,
		       (struct entry){
			       row_index, LABEL_DEPTH, .row_graph = row_graph,
			       .branch = first_branch(&row_graph->graph, &request->order) });
}

void outline_unfold(struct outline *outline, size_t index)
{
	const struct query_request *request = &outline->query->request;
	const struct entry *entry = &outline->entries.at[index];

	if (entry->open)
		return;
	if (entry->depth)
		insert_entries(outline, index, 1, *entry);
	else if (request->totals == TOTALS_FIRST ||
		 cost_is_zero(outline->rows->at[entry->row].self) ||
		 !(request->order.details & DETAIL_CODE))
		outline_relate(outline, index, RELATION_CALLEES);
	else
		outline_relate(outline, index, RELATION_CALLERS);
}

size_t outline_ancestor(const struct outline *outline, size_t index, uint32_t depth)
{
	while (outline->entries.at[index].depth && outline->entries.at[index].depth >= depth)
		index--;
	return index;
}

const struct frame *outline_frame(const struct outline *outline, size_t index)
{
	const struct query *query = outline->query;
	const struct entry *entry = &outline->entries.at[index];

	if (entry->depth > LABEL_DEPTH)
		return entry->branch.frame;

	uint32_t node = outline->rows->at[entry->row].first_node;

	return &query->frames.all.at[query->tree.nodes.at[node].frame];
}

bool outline_matches(const struct outline *outline, size_t index, const char *text)
{
	const struct entry *entry = &outline->entries.at[index];

	if (entry->depth)
		return entry->depth > LABEL_DEPTH &&
		       strcasestr(entry->branch.frame->function, text);

	const struct sort_order *order = &outline->query->request.order;
	struct sort_values values = outline->rows->at[entry->row].values;
	SCOPED(strbuf) shown = { 0 };

	for (size_t i = 0; i < order->len; i++) {
		struct cell cell = sort_value_cell(order->keys[i], values.at[i]);

		strbuf_truncate(&shown, 0);
		cell_format_for_people(&cell, order->keys[i]->column.unit, &shown);
		if (strcasestr(strbuf_text(&shown), text))
			return true;
	}
	return false;
}

void outline_release(struct outline *outline)
{
	free_row_graphs(outline, 0, outline->entries.len);
	vector_release(&outline->entries);
}
