/* Writes a report as text, CSV or JSON, and chooses the rows that a terminal gets. */
#include "cmd/report/print.h"

#include "base/clock.h"
#include "base/str.h"
#include "base/table/csv.h"
#include "base/table/json.h"
#include "cmd/report/group_columns.h"
#include "profile/cputype.h"

#define NARROWEST_NAME 7

/* A table of up to this many rows is always shown whole. */
#define SHORT_TABLE_ROWS 30
#define MIN_ROWS 10
#define MAX_HOT_CALLERS 20

/* Which rows of a long table a terminal gets, and what the others add up to. */
struct fold {
	uint64_t whole; /* the period of all the rows, which a filter may have made small */
	bool shows_callers;
	size_t hidden_rows;
	struct cost hidden;
};

static bool is_hot_caller(const struct fold *fold, const struct query_row *row)
{
	return percent_of(row->total.period, fold->whole) >= HOT_PERCENT;
}

/*
 * Shown are the first 10 rows, the first 30 as long as they have 0.1%, every row that spends 1%
 * itself, and rows with a total of 5%.
 */
static bool fold_shows(const struct fold *fold, const struct report_table *report, size_t index)
{
	const struct query_row *row = &report->rows->at[index];
	struct cost ordered_by = report->by_total ? row->total : row->self;

	if (report->style->group && report_table_share(report, row) >= 1)
		return true;
	return index < MIN_ROWS ||
	       (index < SHORT_TABLE_ROWS && percent_of(ordered_by.period, fold->whole) >= 0.1) ||
	       percent_of(row->self.period, fold->whole) >= 1 ||
	       (fold->shows_callers && is_hot_caller(fold, row));
}

/* Deep stacks have so many hot callers that they would bury the rest: they need --children. */
static struct fold fold_rows(const struct report_table *report)
{
	struct fold fold = { 0 };
	size_t callers = 0;

	vector_for_each(const struct query_row, row, report->rows)
		fold.whole = add_saturating(fold.whole, row->self.period);
	vector_for_each(const struct query_row, row, report->rows)
		fold.whole = MAX(fold.whole, row->total.period);
	for (size_t i = 0; i < report->rows->len; i++)
		callers += !fold_shows(&fold, report, i) &&
			   is_hot_caller(&fold, &report->rows->at[i]);
	fold.shows_callers = report->by_total || callers <= MAX_HOT_CALLERS;
	for (size_t i = 0; i < report->rows->len; i++) {
		if (fold_shows(&fold, report, i))
			continue;
		fold.hidden_rows++;
		cost_add(&fold.hidden, report->rows->at[i].self);
	}
	return fold;
}

static bool may_fold(const struct report_table *report)
{
	return report->width && !report->style->percent_limit.is_set && !report->style->row_limit &&
	       report->rows->len > SHORT_TABLE_ROWS;
}

static bool is_full(const struct report_table *report)
{
	return report->style->row_limit &&
	       table_row_count(&report->table) == report->style->row_limit;
}

static bool is_under_limit(const struct report_table *report, const struct query_row *row)
{
	return report_table_share(report, row) < report->style->percent_limit.value;
}

static void write_table(const struct query *query, const struct report_style *style, size_t event,
			const struct text_output *out)
{
	SCOPED(report_table) report = { 0 };

	report_table_init_text(&report, query, style, event, out->width);

	struct table *table = &report.table;
	struct graph_canvas canvas = { table, out->width, report.event->period };
	struct fold fold = may_fold(&report) ? fold_rows(&report) : (struct fold){ 0 };
	bool is_folded = fold.hidden_rows > 1;

	for (size_t i = 0; i < report.rows->len && !is_full(&report); i++) {
		const struct query_row *row = &report.rows->at[i];

		if (is_under_limit(&report, row) || (is_folded && !fold_shows(&fold, &report, i)))
			continue;
		report_table_add_row(&report, row);
		if (style->graph.shape != GRAPH_NONE && report.event->has_stacks &&
		    !row_is_of_other_events(row))
			graph_draw(query, row, &style->graph, &canvas);
	}

	size_t hidden = report.rows->len - table_row_count(table);

	if (is_folded && style->group)
		table_add_line(table, STYLE_DIM,
			       "(%zu more rows, each under 1%%: see --percent-limit 0)", hidden);
	else if (is_folded)
		table_add_line(table, STYLE_DIM,
			       "(%zu more rows, %.2f%%%s together: see --percent-limit 0%s)",
			       hidden, profile_share(report.event, fold.hidden.period),
			       report.by_total ? " self" : "",
			       fold.shows_callers ? "" : ", or --children");
	else if (hidden && is_full(&report))
		table_add_line(table, STYLE_DIM, "(%zu more row%s)", hidden, plural(hidden));
	else if (hidden)
		table_add_line(table, STYLE_DIM, "(%zu row%s under %g%%)", hidden, plural(hidden),
			       style->percent_limit.value);
	table_write_text(table, out);
}

void report_write_rows(const struct query *query, const struct report_style *style, size_t event,
		       const struct ids *rows, const struct text_output *out)
{
	SCOPED(report_table) report = { 0 };
	struct table *table = &report.table;

	report_table_init_text(&report, query, style, event, out->width);
	/* The last name is the one that tells rows apart, so the others are cut first. */
	for (size_t i = 0; i + 1 < table->columns.len; i++) {
		if (table->columns.at[i].cut != CUT_NEVER)
			table->columns.at[i].yields_to = MIN(MAX(out->width / 5, NARROWEST_NAME),
							     UINT8_MAX);
	}
	vector_for_each(const uint32_t, index, rows)
		report_table_add_row(&report, &report.rows->at[*index]);
	table_write_text(table, out);
}

static void add_total(struct strbuf *text, const struct profile_event *event)
{
	const char *kind = event->counts_waits ? "wall" : "CPU";

	if (!event->counts_time) {
		strbuf_add_grouped(text, event->period);
		strbuf_printf(text, " event%s", plural(event->period));
	} else if (event->period < NS_PER_SECOND) {
		strbuf_printf(text, "%.2f ms of %s time", (double)event->period / NS_PER_MS, kind);
	} else {
		strbuf_printf(text, "%.3f s of %s time", (double)event->period / NS_PER_SECOND,
			      kind);
	}
}

static void add_facts(struct strbuf *text, const struct profile_event *event)
{
	if (event->origin == ORIGIN_SIMULATED_PART && !event->samples) {
		strbuf_add_text(text, "no counts");
	} else if (profile_event_is_simulated(event)) {
		add_total(text, event);
	} else if (event->samples) {
		strbuf_add_grouped(text, event->samples);
		strbuf_printf(text, " sample%s, ", plural(event->samples));
		add_total(text, event);
	} else {
		strbuf_add_text(text, "no samples");
		if (event->period) {
			strbuf_add_text(text, ", ");
			add_total(text, event);
		}
	}
	if (event->user_only)
		strbuf_add_text(text, ", user space only");
	if (event->lost) {
		strbuf_add_text(text, ", ");
		strbuf_add_grouped(text, event->lost);
		strbuf_printf(text, " sample%s lost", plural(event->lost));
	}
}

void report_describe_event(const struct query *query, size_t index, struct strbuf *title,
			   struct strbuf *facts)
{
	const struct profile_event *event = &query->profile->events.at[index];

	profile_event_label(event, title);
	strbuf_add_char(title, ':');
	add_facts(facts, event);
	profile_describe_cputypes(query->profile, index, facts);
}

static void write_heading(const struct query *query, size_t event, const struct text_output *out)
{
	SCOPED(strbuf) title = { 0 };
	SCOPED(strbuf) facts = { 0 };

	report_describe_event(query, event, &title, &facts);
	text_printf(out, STYLE_BOLD, "%s", title.at);
	fputc(out->width && title.len + facts.len >= out->width ? '\n' : ' ', out->file);
	text_write_wrapped(out, STYLE_PLAIN, "", facts.at);
}

static void write_group(const struct query *query, const struct report_style *style,
			const struct text_output *out)
{
	const struct report_group *group = style->group;

	vector_for_each(const struct group_event, event, &group->events)
		write_heading(query, event->index, out);
	group_write_overall(group, out);
	if (!group->costs.len)
		return;
	fputc('\n', out->file);
	write_table(query, style, group->events.at->index, out);
}

void report_write_text(const struct query *query, const struct report_style *style,
		       const struct text_output *out)
{
	bool first = true;

	if (style->group) {
		write_group(query, style, out);
		return;
	}
	for (size_t i = 0; i < query->events.len; i++) {
		const struct profile_event *event = &query->profile->events.at[i];

		if (!profile_event_is_shown(event))
			continue;
		if (!first)
			fputc('\n', out->file);
		first = false;
		write_heading(query, i, out);
		if (!event->samples && !event->period)
			continue;
		fputc('\n', out->file);
		write_table(query, style, i, out);
	}
}

static void write_csv_names(const struct table *table, const char *separator, FILE *file)
{
	SCOPED(table) names = { 0 };

	table_add_columns(&names, table->columns.at, table->columns.len);
	vector_for_each(const struct column, column, &table->columns)
		table_add_text(&names, column->key);
	csv_write_rows(file, &names, separator);
}

void report_write_csv(const struct query *query, const struct report_style *style,
		      const char *separator, FILE *file)
{
	bool first = true;

	csv_write_notes(file, &query->notes);
	for (size_t i = 0; i < query->events.len; i++) {
		SCOPED(report_table) report = { 0 };

		if (!profile_event_is_shown(&query->profile->events.at[i]))
			continue;
		report_table_init_csv(&report, query, style, i);
		if (first)
			write_csv_names(&report.table, separator, file);
		first = false;
		vector_for_each(const struct query_row, row, report.rows) {
			if (!is_under_limit(&report, row))
				report_table_add_row(&report, row);
		}
		csv_write_rows(file, &report.table, separator);
	}
}

static void write_json_rows(struct json *json, const struct query *query,
			    const struct report_style *style, size_t event)
{
	SCOPED(report_table) report = { 0 };

	report_table_init_json(&report, query, style, event);
	vector_for_each(const struct query_row, row, report.rows) {
		if (is_under_limit(&report, row))
			continue;
		report_table_add_row(&report, row);
		if (!style->group)
			continue;
		json_begin_object(json, NULL);
		json_row_fields(json, &report.table, table_row_count(&report.table) - 1);
		group_write_json_row(style->group, row, json);
		json_end_object(json);
	}
	if (!style->group)
		json_rows(json, &report.table);
}

void report_write_json(const struct query *query, const struct report_style *style, FILE *file)
{
	struct json json = { .file = file };

	json_begin_object(&json, NULL);
	json_note_strings(&json, "warnings", &query->notes);
	if (style->group)
		group_write_json_overall(style->group, &json);
	json_begin_array(&json, "events");
	for (size_t i = 0; i < query->events.len; i++) {
		const struct profile_event *event = &query->profile->events.at[i];

		if (!profile_event_is_shown(event))
			continue;
		json_begin_object(&json, NULL);
		json_string(&json, "name", event->name);
		profile_event_write_json(event, &json);
		json_integer(&json, "samples", event->samples);
		json_integer(&json, "period", event->period);
		json_integer(&json, "lost", event->lost);
		json_begin_array(&json, "rows");
		write_json_rows(&json, query, style, i);
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}
