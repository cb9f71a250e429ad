/* Counts for people. */
#include "cmd/stat/print_private.h"

#define TIME_WIDTH 10
/* What a scope's name and one count take in a grid, at the least. */
#define GRID_NAME_WIDTH 20
#define GRID_VALUE_WIDTH 13

static const char *const scope_titles[] = {
	[AGGR_THREAD] = "Thread", [AGGR_PROCESS] = "Process", [AGGR_UNATTRIBUTED] = "Task",
	[AGGR_CPU] = "CPU",	  [AGGR_CORE] = "Core",	      [AGGR_SOCKET] = "Socket",
	[AGGR_NODE] = "Node",
};

static const struct column columns[] = {
	{ .title = "", .right = true, .min_width = STAT_VALUE_WIDTH }, /* value */
	{ .title = "", .optional = true }, /* unit */
	{ .title = "" }, /* event */
	{ .title = "", .optional = true }, /* figure */
	{ .title = "", .optional = true }, /* its unit */
	{ .title = "", .optional = true }, /* marks */
};

static void add_value(struct table *table, const struct stat_value *tally, enum text_style style)
{
	struct cell *cell = tally->status == COUNT_DENIED ?
				    table_add_text(table, "<not permitted>") :
				    stat_add_value(table, tally, 2);

	cell->style = tally->status == COUNT_COUNTED ? style : STYLE_DIM;
}

static void add_marks(struct table *table, const struct strbuf *marks)
{
	OWNED_MEMORY char *text = marks->len ? xasprintf("(%s)", marks->at + strlen(", ")) : NULL;

	table_add_text(table, text)->style = STYLE_WARNING;
}

static void mark_spread(struct strbuf *marks, const struct spread *spread, uint32_t runs)
{
	if (spread && runs > 1)
		strbuf_printf(marks, ", +- %.2f%%", stat_error_percent(spread, runs));
}

static void add_row(struct table *table, const struct stat_row *row, uint32_t runs)
{
	const struct stat_value *tally = &row->tally;
	const struct event_name *name = tally->name;
	bool counted = tally->status == COUNT_COUNTED;
	SCOPED(strbuf) label = { 0 };
	SCOPED(strbuf) marks = { 0 };

	strbuf_add_text(&label, name->text);
	if (name->meaning)
		strbuf_printf(&label, " (%s)", name->meaning);
	add_value(table, tally, STYLE_BOLD);
	table_add_text(table, counted && name->unit[0] ? name->unit : NULL);
	table_add_text(table, label.at)->style = counted ? STYLE_PLAIN : STYLE_DIM;
	if (row->figure.unit)
		table_add_real(table, row->figure.value, row->figure.decimals);
	else
		table_add_empty(table);
	table_add_text(table, row->figure.unit);

	mark_spread(&marks, tally->spread, runs);
	if (tally->scaled)
		strbuf_printf(&marks, ", scaled from %.2f%%", stat_running_percent(tally));
	if (tally->facts.user_only)
		strbuf_add_text(&marks, ", user only");
	if (tally->facts.covers)
		strbuf_printf(&marks, ", %s", tally->facts.covers);
	if (tally->facts.source)
		strbuf_printf(&marks, ", from %s", tally->facts.source);
	add_marks(table, &marks);
}

/* An event that cannot be counted at all is shown once, in the total. */
static bool is_available(const struct counts *counts, const struct event_name *name)
{
	enum count_status status = counts_value(counts, counts_total(counts), name).status;

	return status == COUNT_COUNTED || status == COUNT_NOT_COUNTED;
}

static void add_block(struct table *table, const struct counts *counts,
		      const struct aggr_row *scope)
{
	struct stat_row row;

	vector_for_each(const struct event_name, name, &counts->events->names) {
		if (!stat_row_init(&row, counts, scope, name) ||
		    (scope->kind != AGGR_GLOBAL && !is_available(counts, name)))
			continue;
		if (counts->interval_end_ns) {
			table_add_real(table, (double)counts->interval_end_ns / NS_PER_SECOND, 3);
			table_add_text(table, counts->scopes.len > 1 ?
						      stat_scope_name(scope, table) :
						      NULL);
		}
		add_row(table, &row, counts->runs);
	}
}

static void write_interval(const struct stat_view *view, const struct counts *counts)
{
	static const struct column leading[] = { { .title = "", .min_width = TIME_WIDTH },
						 { .title = "", .optional = true } };
	SCOPED(table) table = { 0 };

	table_add_columns(&table, leading, ARRAY_SIZE(leading));
	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	for (size_t i = 1; i <= counts->scopes.len; i++)
		add_block(&table, counts, &counts->scopes.at[i % counts->scopes.len]);
	table_write_text(&table, view->out);
}

static void add_grid_row(struct table *table, const struct counts *counts,
			 const struct aggr_row *scope)
{
	SCOPED(strbuf) marks = { 0 };
	const char *covers = NULL;
	bool scaled = false;
	struct stat_row row;

	table_add_text(table, stat_scope_name(scope, table));
	vector_for_each(const struct event_name, name, &counts->events->names) {
		if (!is_available(counts, name))
			continue;
		if (!stat_row_init(&row, counts, scope, name)) {
			table_add_empty(table);
			continue;
		}
		add_value(table, &row.tally, row.tally.scaled ? STYLE_WARNING : STYLE_PLAIN);
		scaled |= row.tally.scaled;
		covers = covers ? covers : row.tally.facts.covers;
	}
	if (scaled)
		strbuf_add_text(&marks, ", scaled");
	if (covers)
		strbuf_printf(&marks, ", %s", covers);
	if (scope->remark)
		strbuf_printf(&marks, ", %s", scope->remark);
	add_marks(table, &marks);
}

/* One line for each scope and one column for each event. Returns false if that would not fit. */
static bool write_grid(const struct stat_view *view, const struct counts *counts)
{
	struct column first = { .title = scope_titles[counts->scopes.at[1].kind] };
	struct column last = { .title = "", .optional = true, .cut = CUT_END };
	size_t width = GRID_NAME_WIDTH;
	SCOPED(table) table = { 0 };

	table_add_columns(&table, &first, 1);
	vector_for_each(const struct event_name, name, &counts->events->names) {
		SCOPED(strbuf) title = { 0 };

		if (!is_available(counts, name))
			continue;
		text_escape(name->text, &title);
		if (name->unit[0])
			strbuf_printf(&title, " (%s)", name->unit);
		width += MAX(title.len, GRID_VALUE_WIDTH) + 2;
		table_add_columns(&table,
				  &(struct column){ .title = arena_strdup(&table.arena, title.at),
						    .right = true },
				  1);
	}
	if (view->out->width && width > view->out->width + GRID_VALUE_WIDTH)
		return false;
	table_add_columns(&table, &last, 1);
	for (size_t i = 1; i < counts->scopes.len; i++)
		add_grid_row(&table, counts, &counts->scopes.at[i]);
	table_write_text(&table, view->out);
	fputc('\n', view->out->file);
	return true;
}

static void write_scopes(const struct stat_view *view, const struct counts *counts)
{
	bool in_blocks = counts->scopes.len > 1 && (view->in_blocks || !write_grid(view, counts));
	SCOPED(table) table = { 0 };

	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	for (size_t i = 1; in_blocks && i < counts->scopes.len; i++) {
		const struct aggr_row *scope = &counts->scopes.at[i];

		table_add_line(&table, STYLE_BOLD, " %s%s%s", stat_scope_name(scope, &table),
			       scope->remark ? ", " : "", scope->remark ? scope->remark : "");
		add_block(&table, counts, scope);
		table_add_line(&table, STYLE_PLAIN, "");
	}
	if (counts->scopes.len > 1)
		table_add_line(&table, STYLE_BOLD, " total");
	add_block(&table, counts, counts_total(counts));
	table_write_text(&table, view->out);
}

static void write_times(const struct stat_view *view, const struct counts *counts)
{
	struct run_time times[RUN_TIME_COUNT];
	size_t count = stat_run_times(counts, times);
	SCOPED(table) table = { 0 };

	if (!count)
		return;
	table_add_columns(&table, columns, 3);
	for (size_t i = 0; i < count; i++) {
		SCOPED(strbuf) marks = { 0 };

		table_add_real(&table, times[i].seconds.mean, 6)->style = STYLE_BOLD;
		table_add_text(&table, times[i].label);
		mark_spread(&marks, &times[i].seconds, counts->runs);
		add_marks(&table, &marks);
	}
	table_write_text(&table, view->out);
	fputc('\n', view->out->file);
}

void stat_write_text(const struct stat_view *view, const struct counts *counts)
{
	SCOPED(strbuf) marks = { 0 };

	if (counts->interval_end_ns) {
		write_interval(view, counts);
		return;
	}
	if (counts->simulation)
		strbuf_add_text(&marks, "simulated");
	if (counts->partial)
		strbuf_add_item(&marks, ", ", "partial");
	if (counts->runs > 1)
		strbuf_printf(&marks, "%s%u runs", marks.len ? ", " : "", counts->runs);
	fputc('\n', view->out->file);
	text_printf(view->out, STYLE_BOLD, " Performance counter stats for %s%s%s%s:\n",
		    view->subject, marks.len ? " (" : "", strbuf_text(&marks),
		    marks.len ? ")" : "");
	fputc('\n', view->out->file);
	if (counts->events->names.len) {
		write_scopes(view, counts);
		fputc('\n', view->out->file);
	}
	write_times(view, counts);
}
