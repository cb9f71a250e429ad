/* Prints counts as text. */
#include "cmd/stat/print_private.h"

#define TIME_WIDTH 10
/* The least width of a row's name, and of one count, in a grid. */
#define GRID_NAME_WIDTH 20
#define GRID_VALUE_WIDTH 13

static const char *const row_titles[] = {
	[AGGR_THREAD] = "Thread", [AGGR_PROCESS] = "Process", [AGGR_UNATTRIBUTED] = "Task",
	[AGGR_CPU] = "CPU",	  [AGGR_CORE] = "Core",	      [AGGR_SOCKET] = "Socket",
	[AGGR_NODE] = "Node",
};

static const struct column columns[] = {
	{ .title = "", .right = true, .min_width = STAT_VALUE_WIDTH }, /* value */
	{ .title = "", .optional = true }, /* unit */
	{ .title = "" }, /* event */
	{ .title = "", .optional = true }, /* derived metric */
	{ .title = "", .optional = true }, /* its unit */
	{ .title = "", .optional = true }, /* marks */
};

static void add_value(struct table *table, const struct stat_value *value, enum text_style style)
{
	struct cell *cell = value->status == COUNT_DENIED ?
				    table_add_text(table, "<not permitted>") :
				    stat_add_value(table, value, 2);

	cell->style = value->status == COUNT_COUNTED ? style : STYLE_DIM;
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

static void add_line(struct table *table, const struct stat_line *line, uint32_t runs)
{
	const struct stat_value *value = &line->value;
	const struct event_name *name = value->name;
	bool counted = value->status == COUNT_COUNTED;
	SCOPED(strbuf) label = { 0 };
	SCOPED(strbuf) marks = { 0 };

	strbuf_add_text(&label, name->text);
	if (name->meaning)
		strbuf_printf(&label, " (%s)", name->meaning);
	add_value(table, value, STYLE_BOLD);
	table_add_text(table, counted && name->unit[0] ? name->unit : NULL);
	table_add_text(table, label.at)->style = counted ? STYLE_PLAIN : STYLE_DIM;
	if (line->derived.unit)
		table_add_real(table, line->derived.value, line->derived.decimals);
	else
		table_add_empty(table);
	table_add_text(table, line->derived.unit);

	mark_spread(&marks, value->spread, runs);
	if (value->scaled)
		strbuf_printf(&marks, ", scaled from %.2f%%", stat_running_percent(value));
	if (value->facts.user_only)
		strbuf_add_text(&marks, ", user only");
	if (value->facts.covers)
		strbuf_printf(&marks, ", %s", value->facts.covers);
	if (value->facts.source)
		strbuf_printf(&marks, ", from %s", value->facts.source);
	add_marks(table, &marks);
}

/* An event that cannot be counted at all is shown once, in the total. */
static bool is_available(const struct counts *counts, const struct event_name *name)
{
	enum count_status status = counts_total_value(counts, name).status;

	return status == COUNT_COUNTED || status == COUNT_NOT_COUNTED;
}

static void add_block(struct table *table, const struct counts *counts, const struct aggr_row *row)
{
	struct stat_line line;

	vector_for_each(const struct event_name, name, &counts->events->names) {
		if (!stat_line_init(&line, counts, row, name) ||
		    (row->mode != AGGR_GLOBAL && !is_available(counts, name)))
			continue;
		if (counts->interval_end_ns) {
			table_add_real(table, (double)counts->interval_end_ns / NS_PER_SECOND, 3);
			table_add_text(table,
				       counts->rows.len > 1 ? stat_row_name(row, table) : NULL);
		}
		add_line(table, &line, counts->runs);
	}
}

static void write_interval(const struct stat_view *view, const struct counts *counts)
{
	static const struct column leading[] = { { .title = "", .min_width = TIME_WIDTH },
						 { .title = "", .optional = true } };
	SCOPED(table) table = { 0 };

	table_add_columns(&table, leading, ARRAY_SIZE(leading));
	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	for (size_t i = 1; i <= counts->rows.len; i++)
		add_block(&table, counts, &counts->rows.at[i % counts->rows.len]);
	table_write_text(&table, view->out);
}

static void add_grid_row(struct table *table, const struct counts *counts,
			 const struct aggr_row *row)
{
	SCOPED(strbuf) marks = { 0 };
	const char *covers = NULL;
	bool scaled = false;
	struct stat_line line;

	table_add_text(table, stat_row_name(row, table));
	vector_for_each(const struct event_name, name, &counts->events->names) {
		if (!is_available(counts, name))
			continue;
		if (!stat_line_init(&line, counts, row, name)) {
			table_add_empty(table);
			continue;
		}
		add_value(table, &line.value, line.value.scaled ? STYLE_WARNING : STYLE_PLAIN);
		scaled |= line.value.scaled;
		covers = covers ? covers : line.value.facts.covers;
	}
	if (scaled)
		strbuf_add_text(&marks, ", scaled");
	if (covers)
		strbuf_printf(&marks, ", %s", covers);
	if (row->remark)
		strbuf_printf(&marks, ", %s", row->remark);
	add_marks(table, &marks);
}

/* One line for each row and one column for each event. Returns false if that would not fit. */
static bool write_grid(const struct stat_view *view, const struct counts *counts)
{
	struct column first = { .title = row_titles[counts->rows.at[1].mode] };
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
	for (size_t i = 1; i < counts->rows.len; i++)
		add_grid_row(&table, counts, &counts->rows.at[i]);
	table_write_text(&table, view->out);
	fputc('\n', view->out->file);
	return true;
}

static void write_rows(const struct stat_view *view, const struct counts *counts)
{
	bool in_blocks = counts->rows.len > 1 && (view->in_blocks || !write_grid(view, counts));
	SCOPED(table) table = { 0 };

	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	for (size_t i = 1; in_blocks && i < counts->rows.len; i++) {
		const struct aggr_row *row = &counts->rows.at[i];

		table_add_line(&table, STYLE_BOLD, " %s%s%s", stat_row_name(row, &table),
			       row->remark ? ", " : "", row->remark ? row->remark : "");
		add_block(&table, counts, row);
		table_add_line(&table, STYLE_PLAIN, "");
	}
	if (counts->rows.len > 1)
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
		write_rows(view, counts);
		fputc('\n', view->out->file);
	}
	write_times(view, counts);
}
