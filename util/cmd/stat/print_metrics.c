/* Prints metrics as text: a TopDown tree with its bottleneck, a list, or a line for each row. */
#include "base/str.h"
#include "cmd/stat/bottleneck.h"
#include "cmd/stat/metrics.h"
#include "cmd/stat/print_private.h"

#define LEVEL_INDENT 2
#define TREE_BAR_WIDTH 20

static const char not_available[] = "<not available>";

enum mark {
	MARK_SCALED = 1 << 0,
	MARK_USER_ONLY = 1 << 1,
	MARK_APPROXIMATE = 1 << 2,
	MARK_NEGATIVE = 1 << 3,
	MARK_WHOLE_SYSTEM = 1 << 4,
	MARK_WHOLE_NODE = 1 << 5,
	MARK_MISMEASURED = 1 << 6,
};

static unsigned marks_of(const struct metric_result *result)
{
	if (!result->value.is_available)
		return 0;
	return (result->value.scaled ? MARK_SCALED : 0) |
	       (result->value.user_only ? MARK_USER_ONLY : 0) |
	       (metric_is_approximate(result) ? MARK_APPROXIMATE : 0) |
	       (result->value.is_negative ? MARK_NEGATIVE : 0) |
	       (id_is(result->value.covers, COVERS_SYSTEM) ? MARK_WHOLE_SYSTEM : 0) |
	       (id_is(result->value.covers, COVERS_NODE) ? MARK_WHOLE_NODE : 0) |
	       (result->value.is_mismeasured ? MARK_MISMEASURED : 0);
}

/* Such as "(scaled, user only)", or NULL. */
static const char *describe_marks(unsigned marks, struct arena *arena)
{
	static const char *const words[] = { "scaled",		"user only",   "approximate",
					     "counts disagree", COVERS_SYSTEM, COVERS_NODE,
					     "mismeasured" };
	SCOPED(strbuf) text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (marks & 1U << i)
			strbuf_add_item(&text, ", ", words[i]);
	return text.len ? arena_printf(arena, "(%s)", text.at) : NULL;
}

static const char *title_of(const struct chosen_metric *chosen)
{
	return chosen->in_tree && chosen->metric->title ? chosen->metric->title :
							  chosen_metric_name(chosen);
}

static void add_value(struct table *table, const struct metric_result *result, const char *missing)
{
	double value = result->value.value;
	struct cell *cell;

	if (result->value.is_available) {
		cell = table_add_real(table, value,
				      metric_is_node(result->chosen) ?
					      1 :
					      stat_metric_decimals(value, 3));
		cell->style = result->is_bottleneck ? STYLE_BAD : STYLE_BOLD;
	} else {
		cell = table_add_text(table, missing);
		cell->style = STYLE_DIM;
	}
}

/* One PMU's tree, among the results of a row. */
struct tree {
	const struct metric_result *begin, *end;
	const struct metric_result *total; /* the metric that its nodes divide up, or NULL */
	const struct metric_result *bottleneck; /* the deepest, or NULL */
	unsigned marks;
	bool is_complete; /* each node at the top has a value, and they add up */
	bool awaits_verdict; /* a threshold needs a deeper level */
};

static struct tree find_tree(const struct metric_result *begin, const struct metric_result *limit)
{
	struct tree tree = { begin, begin, .is_complete = !begin->is_tree_unsound };

	for (; tree.end < limit && metrics_share_tree(tree.end->chosen, begin->chosen);
	     tree.end++) {
		const struct metric_result *result = tree.end;

		if (!metric_is_node(result->chosen) && result->value.is_available)
			tree.total = result;
		if (result->is_bottleneck)
			tree.bottleneck = result;
		if (metric_is_node(result->chosen) && !result->chosen->metric->parent &&
		    !result->value.is_available)
			tree.is_complete = false;
		tree.awaits_verdict |= metric_awaits_verdict(result);
		tree.marks |= marks_of(result) & ~(unsigned)MARK_MISMEASURED;
	}
	return tree;
}

/* The node's depth in the tree. Its `level` only says which --td-level first shows it. */
static unsigned depth_of(const struct tree *tree, const struct metric_result *node)
{
	const char *parent = node->chosen->metric->parent;
	unsigned depth = 1;

	while (parent && node > tree->begin) {
		const struct metric *earlier = (--node)->chosen->metric;

		if (str_equal(earlier->name, parent)) {
			parent = earlier->parent;
			depth++;
		}
	}
	return depth;
}

static const char *verdict_on(const struct tree *tree, const struct metric_result *node)
{
	if (node == tree->bottleneck)
		return "<- bottleneck";
	if (node->value.is_mismeasured)
		return "mismeasured";
	return node->is_tied ? "high, about equal" : node->value.is_flagged ? "high" : NULL;
}

static void add_node(struct table *table, const struct tree *tree, const struct metric_result *node)
{
	const struct metric_value *value = &node->value;
	enum text_style style = node->is_bottleneck ? STYLE_BAD :
				value->is_flagged   ? STYLE_WARNING :
						      STYLE_PLAIN;
	struct cell *title = table_add_text(table, title_of(node->chosen));
	SCOPED(strbuf) bar = { 0 };

	title->indent = (uint8_t)(1 + LEVEL_INDENT * depth_of(tree, node));
	title->style = style;
	add_value(table, node, not_available);
	if (!value->is_available) {
		table_end_row(table);
		return;
	}
	if (node->total)
		table_add_real(table, metric_part_of_total(node), 3);
	else
		table_add_empty(table);
	format_bar(value->value, TREE_BAR_WIDTH, &bar);
	table_add_text(table, bar.at)->style = style;
	table_add_text(table, verdict_on(tree, node))->style = style;
}

static void write_tree(const struct stat_view *view, const struct tree *tree, const char *place)
{
	static const struct column columns[] = {
		{ .title = "", .cut = CUT_END },
		{ .title = "", .unit = UNIT_PERCENT, .right = true },
		{ .title = "", .optional = true }, /* its part of the total */
		{ .title = "", .optional = true }, /* the bar */
		{ .title = "", .optional = true }, /* the verdict */
	};
	const struct chosen_metric *first = tree->begin->chosen;
	SCOPED(table) table = { 0 };
	SCOPED(strbuf) heading = { 0 };
	const char *marks = describe_marks(tree->marks, &table.arena);

	strbuf_printf(&heading, "TopDown of %s", place ? place : first->set->title);
	if (first->pmu)
		strbuf_printf(&heading, " on %s", first->pmu);
	if (tree->begin->share_of)
		strbuf_printf(&heading, ", %.1f%% of the %s", tree->begin->share,
			      tree->begin->share_of);
	if (tree->total)
		strbuf_printf(&heading, ", as parts of %.3f %s", tree->total->value.value,
			      title_of(tree->total->chosen));
	if (marks)
		strbuf_printf(&heading, " %s", marks);
	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	table_add_line(&table, STYLE_BOLD, " %s:", heading.at);
	for (const struct metric_result *node = tree->begin; node < tree->end; node++)
		if (metric_is_node(node->chosen))
			add_node(&table, tree, node);
	table_write_text(&table, view->out);
	fputc('\n', view->out->file);
}

static void add_record_command(struct strbuf *text, const struct chosen_metric *node,
			       const struct stat_view *view)
{
	const struct target_request *target = view->target;
	SCOPED(strbuf) event = { 0 };

	metric_add_record_event(node, &event);
	strbuf_add_text(text, "pmt record");
	if (view->model) {
		strbuf_add_text(text, " --model ");
		strbuf_add_shell_word(text, view->model);
	}
	strbuf_add_text(text, " -e ");
	strbuf_add_shell_word(text, event.at);
	if (target->kind == TARGET_CPUS && !target->cpus.len)
		strbuf_add_text(text, " -a");
	for (size_t i = 0; i < target->cpus.len; i++)
		strbuf_printf(text, "%s%d", i ? "," : " -C ", target->cpus.at[i]);
	if (target->ids.len)
		strbuf_add_text(text, target->kind == TARGET_THREADS ? " -t" : " -p");
	for (size_t i = 0; i < target->ids.len; i++)
		strbuf_printf(text, "%c%u", i ? ',' : ' ', target->ids.at[i]);
	if (target->argv && target->argv[0]) {
		SCOPED(strbuf) command = { 0 };

		strbuf_add_command(&command, target->argv);
		strbuf_printf(text, " -- %s", command.at);
	}
}

static void write_path(const struct stat_view *view, const struct tree *tree)
{
	SCOPED(strbuf) path = { 0 };

	for (const struct metric_result *node = tree->begin; node < tree->end; node++)
		if (node->is_bottleneck)
			strbuf_add_item(&path, " > ", title_of(node->chosen));
	text_write_wrapped(view->out, STYLE_BOLD, " Path: ", path.at);
}

/* Prints the meaning and record command of the bottleneck, or of its nearest ancestor with one. */
static void write_advice(const struct stat_view *view, const struct tree *tree)
{
	const struct chosen_metric *explained = NULL, *located = NULL;
	SCOPED(strbuf) text = { 0 };

	for (const struct metric_result *node = tree->begin; node < tree->end; node++) {
		if (node->is_bottleneck && node->chosen->metric->meaning)
			explained = node->chosen;
		if (node->is_bottleneck && node->chosen->metric->record)
			located = node->chosen;
	}
	if (!tree->bottleneck && tree->is_complete)
		text_printf(view->out, STYLE_PLAIN, " No class stands out as a bottleneck%s.\n",
			    tree->awaits_verdict ? " at this level" : "");
	if (tree->bottleneck && tree->bottleneck->chosen->metric->parent)
		write_path(view, tree);
	if (explained)
		text_write_wrapped(view->out, STYLE_BAD,
				   " Bottleneck: ", explained->metric->meaning);
	if (located) {
		add_record_command(&text, located, view);
		text_printf(view->out, STYLE_PLAIN, " To find the code: %s\n", text.at);
	}
	if (explained || located || (!tree->bottleneck && tree->is_complete))
		fputc('\n', view->out->file);
}

static void write_list(const struct stat_view *view, const struct metric_result *begin,
		       const struct metric_result *end, const char *place)
{
	static const struct column columns[] = {
		{ .title = "", .right = true, .min_width = STAT_VALUE_WIDTH },
		{ .title = "", .optional = true }, /* unit */
		{ .title = "" }, /* name */
		{ .title = "", .optional = true }, /* PMU */
		{ .title = "", .optional = true }, /* marks */
	};
	SCOPED(table) table = { 0 };

	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	if (place)
		table_add_line(&table, STYLE_BOLD, " %s", place);
	for (const struct metric_result *result = begin; result < end; result++) {
		add_value(&table, result, not_available);
		table_add_text(&table,
			       result->value.is_available ? result->chosen->metric->unit : NULL);
		table_add_text(&table, chosen_metric_name(result->chosen));
		table_add_text(&table, *result->cores ? result->cores : NULL);
		table_add_text(&table, describe_marks(marks_of(result), &table.arena))->style =
			STYLE_WARNING;
	}
	table_write_text(&table, view->out);
	fputc('\n', view->out->file);
}

/* Names the interval and the row; NULL for the total of a whole run. */
static const char *name_row(const struct counts *counts, const struct aggr_row *row,
			    struct table *table)
{
	const char *name = row->mode == AGGR_GLOBAL ? NULL : stat_row_name(row, table);

	if (!counts->interval_end_ns)
		return name;
	return arena_printf(&table->arena, "%.3f s%s%s",
			    (double)counts->interval_end_ns / NS_PER_SECOND, name ? ", " : "",
			    name ? name : "");
}

static void write_block(const struct stat_view *view, const struct counts *counts,
			const struct aggr_row *row)
{
	SCOPED(metric_results) results = { 0 };
	SCOPED(table) scratch = { 0 };
	const char *place = name_row(counts, row, &scratch);

	metric_results_compute(&results, view->metrics, counts, row);

	const struct metric_result *next = results.at, *end = results.at + results.len;

	while (next < end && next->chosen->in_tree) {
		struct tree tree = find_tree(next, end);
		bool is_minor = metric_tree_is_minor(&results, next);

		if (!is_minor || !next->is_idle)
			write_tree(view, &tree, place);
		if (!is_minor && !place)
			write_advice(view, &tree);
		next = tree.end;
	}
	if (next < end)
		write_list(view, next, end, place);
}

static void add_grid_columns(struct table *table, const struct metric_results *results)
{
	table_add_columns(table, &(struct column){ .title = "" }, 1);
	vector_for_each(const struct metric_result, result, results) {
		const struct chosen_metric *chosen = result->chosen;
		SCOPED(strbuf) title = { 0 };

		text_escape(title_of(chosen), &title);
		if (*result->cores)
			strbuf_printf(&title, " (%s)", result->cores);

		struct column column = { .title = arena_strdup(&table->arena, title.at),
					 .unit = metric_is_percentage(chosen->metric) ?
							 UNIT_PERCENT :
							 UNIT_NONE,
					 .right = true };

		table_add_columns(table, &column, 1);
	}
	table_add_columns(table, &(struct column){ .title = "", .optional = true }, 1);
}

/* One line for each row. Marks that the total has too are printed only there. */
static void write_grid(const struct stat_view *view, const struct counts *counts, size_t rows)
{
	SCOPED(metric_results) results = { 0 };
	SCOPED(table) table = { 0 };
	unsigned told = 0;

	metric_results_compute(&results, view->metrics, counts, counts_total(counts));
	vector_for_each(const struct metric_result, result, &results)
		told |= counts->interval_end_ns ? 0 : marks_of(result);
	add_grid_columns(&table, &results);
	for (size_t i = 1; i <= rows; i++) {
		const struct aggr_row *row = &counts->rows.at[i % counts->rows.len];
		unsigned marks = 0;

		metric_results_compute(&results, view->metrics, counts, row);
		table_add_text(&table, name_row(counts, row, &table))->indent = 1;
		vector_for_each(const struct metric_result, result, &results) {
			add_value(&table, result, "n/a");
			marks |= marks_of(result);
		}
		table_add_text(&table, describe_marks(marks & ~told, &table.arena))->style =
			STYLE_WARNING;
	}
	table_write_text(&table, view->out);
	fputc('\n', view->out->file);
}

static bool fits_one_line(const struct metric_plan *plan)
{
	vector_for_each(const struct chosen_metric, chosen, &plan->chosen)
		if (chosen->in_tree && (chosen->metric->parent || chosen->pmu))
			return false;
	return true;
}

void stat_write_metrics_text(const struct stat_view *view, const struct counts *counts)
{
	/* The rows before the total's block. An interval's total is one of them. */
	size_t rows = counts->rows.len - !counts->interval_end_ns;

	if (rows && !view->in_blocks && fits_one_line(view->metrics))
		write_grid(view, counts, rows);
	else
		for (size_t i = 1; i <= rows; i++)
			write_block(view, counts, &counts->rows.at[i % counts->rows.len]);
	if (!counts->interval_end_ns)
		write_block(view, counts, counts_total(counts));
}
