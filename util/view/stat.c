#include "view/stat.h"

#include <inttypes.h>

#include "count/figure.h"
#include "table/csv.h"
#include "table/json.h"

/* Holds "<not supported>", so that the times line up under the counts. */
#define VALUE_WIDTH 18

struct row {
	struct tally tally;
	struct figure figure;
};

/* The columns of a format, and how a row fills them. */
struct layout {
	const struct column *columns;
	size_t column_count;
	void (*add_row)(struct table *table, const struct row *row);
};

/* Scripts know only perf's two words for a missing count. */
static const struct {
	const char *for_people, *for_programs;
} missing_values[] = {
	[READING_NOT_COUNTED] = { "<not counted>", "<not counted>" },
	[READING_UNSUPPORTED] = { "<not supported>", "<not supported>" },
	[READING_DENIED] = { "<not permitted>", "<not counted>" },
};

static const struct run_time {
	const char *metric, *label;
	size_t offset;
} run_times[] = {
	{ "elapsed_time", "seconds time elapsed", offsetof(struct target_outcome, elapsed_ns) },
	{ "user_time", "seconds user", offsetof(struct target_outcome, user_ns) },
	{ "system_time", "seconds sys", offsetof(struct target_outcome, system_ns) },
};

static size_t run_time_count(const struct target_outcome *outcome)
{
	return outcome->lacks_usage ? 1 : ARRAY_SIZE(run_times);
}

static double run_time_seconds(const struct run_time *time, const struct target_outcome *outcome)
{
	uint64_t time_ns;

	memcpy(&time_ns, (const char *)outcome + time->offset, sizeof(time_ns));
	return (double)time_ns / (double)NS_PER_SECOND;
}

static struct cell *add_value(struct table *table, const struct tally *tally, int decimals)
{
	if (tally->status != READING_COUNTED)
		return table_add_text(table, missing_values[tally->status].for_programs);
	if (tally->name->scale == 1)
		return table_add_signed(table, tally->count);
	return table_add_real(table, (double)tally->count * tally->name->scale, decimals);
}

static void add_figure(struct table *table, const struct figure *figure, int decimals)
{
	if (figure->unit)
		table_add_real(table, figure->value, decimals);
	else
		table_add_empty(table);
	table_add_text(table, figure->unit);
}

/* A count that was scaled never claims to have run for 100.00% of the time. */
static double shown_percent(const struct tally *tally)
{
	return tally->scaled ? MIN(tally->running_percent, 99.99) : tally->running_percent;
}

static void add_marks(struct table *table, const struct tally *tally)
{
	SCOPED(strbuf) marks = { 0 };

	if (tally->scaled)
		strbuf_printf(&marks, ", scaled from %.2f%%", shown_percent(tally));
	if (tally->facts.user_only)
		strbuf_add_text(&marks, ", user only");
	if (tally->facts.covers)
		strbuf_printf(&marks, ", %s", tally->facts.covers);
	if (tally->facts.source)
		strbuf_printf(&marks, ", from %s", tally->facts.source);

	OWNED_MEMORY char *text = marks.len ? xasprintf("(%s)", marks.at + strlen(", ")) : NULL;

	table_add_text(table, text)->style = STYLE_WARNING;
}

static const struct column text_columns[] = {
	{ .title = "", .right = true, .min_width = VALUE_WIDTH }, /* value */
	{ .title = "", .optional = true }, /* unit */
	{ .title = "" }, /* event */
	{ .title = "", .optional = true }, /* figure */
	{ .title = "", .optional = true }, /* its unit */
	{ .title = "", .optional = true }, /* marks */
};

static struct cell *add_label(struct table *table, const struct event_name *name)
{
	OWNED_MEMORY char *both = name->meaning ? xasprintf("%s (%s)", name->text, name->meaning) :
						  NULL;

	return table_add_text(table, both ? both : name->text);
}

static void add_text_row(struct table *table, const struct row *row)
{
	const struct tally *tally = &row->tally;

	if (tally->status != READING_COUNTED) {
		table_add_text(table, missing_values[tally->status].for_people)->style = STYLE_DIM;
		table_add_empty(table);
		add_label(table, tally->name)->style = STYLE_DIM;
		table_end_row(table);
		return;
	}
	add_value(table, tally, 2)->style = STYLE_BOLD;
	table_add_text(table, tally->name->unit[0] ? tally->name->unit : NULL);
	add_label(table, tally->name);
	add_figure(table, &row->figure, row->figure.decimals);
	add_marks(table, tally);
}

/* CSV has the first seven, which are perf's. */
#define PERF_COLUMN_COUNT 7

static const struct column program_columns[] = {
	{ .key = "counter-value" }, { .key = "unit" },	       { .key = "event" },
	{ .key = "event-runtime" }, { .key = "pcnt-running" }, { .key = "metric-value" },
	{ .key = "metric-unit" },   { .key = "scaled" },       { .key = "user-only" },
	{ .key = "source" },	    { .key = "reason" },       { .key = "covers" },
	{ .key = "meaning" },
};

static void add_csv_row(struct table *table, const struct row *row)
{
	const struct tally *tally = &row->tally;

	add_value(table, tally, 2);
	table_add_text(table, tally->name->unit);
	table_add_text(table, tally->name->text);
	table_add_integer(table, tally->running_ns);
	table_add_real(table, tally->status == READING_UNSUPPORTED ? 100 : shown_percent(tally), 2);
	add_figure(table, &row->figure, row->figure.decimals);
}

/* perf's "counter-value" is a string even when it holds a number. */
static void add_value_as_text(struct table *table, const struct tally *tally)
{
	SCOPED(strbuf) text = { 0 };
	struct cell *cell = add_value(table, tally, 6);

	cell_format_for_programs(cell, UNIT_NONE, &text);
	*cell = (struct cell){ .type = CELL_TEXT,
			       .text = arena_strdup(&table->arena, strbuf_text(&text)) };
}

static void add_flag_if_set(struct table *table, bool flag)
{
	if (flag)
		table_add_flag(table, true);
	else
		table_add_empty(table);
}

static void add_json_row(struct table *table, const struct row *row)
{
	const struct tally *tally = &row->tally;

	add_value_as_text(table, tally);
	table_add_text(table, tally->name->unit);
	table_add_text(table, tally->name->text);
	if (tally->status == READING_COUNTED || tally->status == READING_NOT_COUNTED) {
		table_add_integer(table, tally->running_ns);
		table_add_real(table, shown_percent(tally), 2);
	} else {
		table_add_empty(table);
		table_add_empty(table);
	}
	add_figure(table, &row->figure, 6);
	add_flag_if_set(table, tally->scaled);
	add_flag_if_set(table, tally->facts.user_only);
	table_add_text(table, tally->facts.source);
	table_add_text(table, tally->facts.reason);
	table_add_text(table, tally->facts.covers);
	table_add_text(table, tally->name->meaning);
}

static const struct layout layouts[] = {
	[STAT_TEXT] = { text_columns, ARRAY_SIZE(text_columns), add_text_row },
	[STAT_CSV] = { program_columns, PERF_COLUMN_COUNT, add_csv_row },
	[STAT_JSON] = { program_columns, ARRAY_SIZE(program_columns), add_json_row },
};

static void tabulate(const struct counts *counts, const struct layout *layout, struct table *table)
{
	table_add_columns(table, layout->columns, layout->column_count);
	vector_for_each(const struct scope, scope, &counts->scopes) {
		vector_for_each(const struct event_name, name, &counts->events->names) {
			struct row row = { .tally = counts_tally(counts, scope, name) };

			row.figure = figure_derive(counts, scope, &row.tally);
			layout->add_row(table, &row);
		}
	}
}

static void write_text(const struct stat_view *view, const struct table *rows,
		       const struct target_outcome *outcome)
{
	SCOPED(table) times = { 0 };

	table_add_columns(&times, text_columns, 2);
	for (size_t i = 0; i < run_time_count(outcome); i++) {
		table_add_real(&times, run_time_seconds(&run_times[i], outcome), 6)->style =
			STYLE_BOLD;
		table_add_text(&times, run_times[i].label);
	}
	fputc('\n', view->out->file);
	text_printf(view->out, STYLE_BOLD, " Performance counter stats for %s:\n", view->subject);
	fputc('\n', view->out->file);
	table_write_text(rows, view->out);
	fputc('\n', view->out->file);
	table_write_text(&times, view->out);
	fputc('\n', view->out->file);
}

static void write_json(FILE *file, const struct table *rows, const struct target_outcome *outcome)
{
	struct json json = { .file = file };

	json_rows(&json, rows);
	for (size_t i = 0; i < run_time_count(outcome); i++) {
		json_begin_object(&json, NULL);
		json_string(&json, "metric", run_times[i].metric);
		json_real(&json, "metric-value", run_time_seconds(&run_times[i], outcome), 9);
		json_string(&json, "metric-unit", "seconds");
		json_end_object(&json);
	}
}

void stat_write_counts(const struct stat_view *view, const struct counts *counts)
{
	SCOPED(table) rows = { 0 };

	tabulate(counts, &layouts[view->format], &rows);
	switch (view->format) {
	case STAT_TEXT:
		write_text(view, &rows, &counts->outcome);
		break;
	case STAT_CSV:
		csv_write_rows(view->out->file, &rows, view->separator);
		break;
	case STAT_JSON:
		write_json(view->out->file, &rows, &counts->outcome);
		break;
	}
}

void stat_write_notes(const struct stat_view *view, const struct notes *notes)
{
	switch (view->format) {
	case STAT_TEXT:
		text_write_notes(view->out, notes);
		break;
	case STAT_CSV:
		csv_write_notes(view->out->file, notes);
		break;
	case STAT_JSON:
		json_note_rows(&(struct json){ .file = view->out->file }, notes);
		break;
	}
}

void stat_describe_events(const struct counts *counts, struct notes *notes)
{
	for (size_t i = 0; i < counts->events->events.len; i++) {
		const struct event *event = &counts->events->events.at[i];
		const struct reading *reading = &counts_total(counts)->readings[i];
		SCOPED(strbuf) line = { 0 };

		strbuf_printf(&line, "%s%s%s: type %" PRIu32 ", config 0x%" PRIx64, event->name,
			      event->pmu ? " on " : "", event->pmu ? event->pmu->name : "",
			      event->attr.type, (uint64_t)event->attr.config);
		if (event->attr.config1)
			strbuf_printf(&line, ", config1 0x%" PRIx64, (uint64_t)event->attr.config1);
		if (event->sign < 0)
			strbuf_add_text(&line, ", subtracted");
		if (reading->enabled_ns)
			strbuf_printf(&line,
				      ", raw count %" PRIu64 ", ran %" PRIu64 " of %" PRIu64 " ns",
				      reading->value, reading->running_ns, reading->enabled_ns);
		notes_add(notes, "%s", line.at);
	}
}
