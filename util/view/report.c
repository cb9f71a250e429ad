#include "view/report.h"

#include "base/clock.h"
#include "base/str.h"
#include "table/json.h"

#define PERCENT_DECIMALS 2
#define HOT_PERCENT 5.0
/* On a narrower terminal, names have a better use for the room. */
#define NARROWEST_WITH_BAR 80

static const struct column key_columns[SORT_KEY_COUNT] = {
	[SORT_COMM] = { "comm", "Command", .cut = CUT_END },
	[SORT_PID] = { "pid", "PID", UNIT_ID },
	[SORT_TID] = { "tid", "TID", UNIT_ID },
	[SORT_CPU] = { "cpu", "CPU", UNIT_ID },
	[SORT_DSO] = { "dso", "Module", .cut = CUT_END },
	[SORT_SYMBOL] = { "symbol", "Symbol", .cut = CUT_FUNCTION },
};

static void add_column(struct table *table, struct column column)
{
	table_add_columns(table, &column, 1);
}

static struct cell *add_value(struct table *table, const struct key_value *value)
{
	if (value->text)
		return table_add_text(table, value->text);
	if (value->number == NO_ID)
		return table_add_signed(table, -1);
	return table_add_integer(table, value->number);
}

/* A bare pid or tid tells people little, so a command follows the last of them. */
static size_t key_before_owner(const struct sort_order *order)
{
	size_t found = SIZE_MAX;

	for (size_t i = 0; i < order->len && !sort_order_has(order, SORT_COMM); i++) {
		if (order->keys[i] == SORT_PID || order->keys[i] == SORT_TID)
			found = i;
	}
	return found;
}

static enum text_style key_style(const struct sort_order *order, size_t key,
				 const struct query_row *row, double percent)
{
	if (order->keys[key] == SORT_SYMBOL && row->unnamed)
		return STYLE_WARNING;
	if (key + 1 < order->len)
		return STYLE_DIM;
	return percent >= HOT_PERCENT ? STYLE_BOLD : STYLE_PLAIN;
}

static void fill_text_table(struct table *table, const struct query *query, size_t event_index,
			    const struct report_columns *columns, bool bar)
{
	const struct profile_event *event = &query->profile->events.at[event_index];
	const struct sort_order *order = &query->order;
	size_t before_owner = key_before_owner(order);

	add_column(table, (struct column){ .title = "Share", .unit = UNIT_PERCENT });
	if (columns->samples)
		add_column(table, (struct column){ .title = "Samples" });
	if (columns->period)
		add_column(table, (struct column){ .title = event->counts_time ? "Period (ns)" :
										 "Period" });
	if (bar)
		add_column(table, (struct column){ .title = "", .unit = UNIT_BAR });
	for (size_t i = 0; i < order->len; i++) {
		add_column(table, key_columns[order->keys[i]]);
		if (i == before_owner)
			add_column(table, key_columns[SORT_COMM]);
	}

	vector_for_each(const struct query_row, row, &query->events.at[event_index]) {
		double percent = percent_of(row->period, event->period);

		table_add_real(table, percent, PERCENT_DECIMALS)->style = percent >= HOT_PERCENT ?
										  STYLE_BOLD :
										  STYLE_PLAIN;
		if (columns->samples)
			table_add_integer(table, row->samples);
		if (columns->period)
			table_add_integer(table, row->period);
		if (bar)
			table_add_real(table, percent, PERCENT_DECIMALS)->style = STYLE_GOOD;
		for (size_t i = 0; i < order->len; i++) {
			add_value(table, &row->values[i])->style = key_style(order, i, row,
									     percent);
			if (i == before_owner)
				table_add_text(table, row->owner->comm);
		}
	}
}

static void add_total(struct strbuf *text, const struct profile_event *event)
{
	if (!event->counts_time) {
		strbuf_add_grouped(text, event->period);
		strbuf_printf(text, " event%s", plural(event->period));
	} else if (event->period < NS_PER_SECOND) {
		strbuf_printf(text, "%.2f ms of CPU time", (double)event->period / NS_PER_MS);
	} else {
		strbuf_printf(text, "%.3f s of CPU time", (double)event->period / NS_PER_SECOND);
	}
}

static void add_facts(struct strbuf *text, const struct profile_event *event)
{
	if (event->samples) {
		strbuf_add_grouped(text, event->samples);
		strbuf_printf(text, " sample%s, ", plural(event->samples));
		add_total(text, event);
	} else {
		strbuf_add_text(text, "no samples");
	}
	if (event->user_only)
		strbuf_add_text(text, ", user space only");
	if (event->lost) {
		strbuf_add_text(text, ", ");
		strbuf_add_grouped(text, event->lost);
		strbuf_printf(text, " sample%s lost", plural(event->lost));
	}
}

static void write_heading(const struct profile_event *event, const struct text_output *out)
{
	SCOPED(strbuf) title = { 0 };
	SCOPED(strbuf) facts = { 0 };

	strbuf_add_text(&title, event->name);
	if (event->meaning)
		strbuf_printf(&title, " (%s)", event->meaning);
	if (event->requested)
		strbuf_printf(&title, " (in place of %s)", event->requested);
	strbuf_add_char(&title, ':');
	add_facts(&facts, event);

	text_printf(out, STYLE_BOLD, "%s", title.at);
	fputc(out->width && title.len + facts.len >= out->width ? '\n' : ' ', out->file);
	text_write_wrapped(out, STYLE_PLAIN, "", facts.at);
}

void report_write_text(const struct query *query, const struct report_columns *columns,
		       const struct text_output *out)
{
	bool first = true;

	for (size_t i = 0; i < query->events.len; i++) {
		const struct profile_event *event = &query->profile->events.at[i];
		SCOPED(table) table = { 0 };

		if (!profile_event_is_shown(event))
			continue;
		if (!first)
			fputc('\n', out->file);
		first = false;
		write_heading(event, out);
		if (!event->samples)
			continue;
		fputc('\n', out->file);
		fill_text_table(&table, query, i, columns, out->width >= NARROWEST_WITH_BAR);
		table_write_text(&table, out);
	}
}

static void fill_json_table(struct table *table, const struct query *query, size_t event_index)
{
	static const struct column weights[] = { { "samples" }, { "period" }, { "percent" } };
	uint64_t total = query->profile->events.at[event_index].period;

	for (size_t i = 0; i < query->order.len; i++)
		add_column(table, key_columns[query->order.keys[i]]);
	table_add_columns(table, weights, ARRAY_SIZE(weights));

	vector_for_each(const struct query_row, row, &query->events.at[event_index]) {
		for (size_t i = 0; i < query->order.len; i++)
			add_value(table, &row->values[i]);
		table_add_integer(table, row->samples);
		table_add_integer(table, row->period);
		table_add_real(table, percent_of(row->period, total), PERCENT_DECIMALS);
	}
}

void report_write_json(const struct query *query, FILE *file)
{
	struct json json = { .file = file };

	json_begin_object(&json, NULL);
	json_note_strings(&json, "warnings", &query->notes);
	json_begin_array(&json, "events");
	for (size_t i = 0; i < query->events.len; i++) {
		const struct profile_event *event = &query->profile->events.at[i];
		SCOPED(table) table = { 0 };

		if (!profile_event_is_shown(event))
			continue;
		json_begin_object(&json, NULL);
		json_string(&json, "name", event->name);
		if (event->meaning)
			json_string(&json, "meaning", event->meaning);
		json_string(&json, "requested", event->requested);
		json_flag(&json, "simulated", event->simulated);
		json_integer(&json, "samples", event->samples);
		json_integer(&json, "period", event->period);
		json_integer(&json, "lost", event->lost);
		json_begin_array(&json, "rows");
		fill_json_table(&table, query, i);
		json_rows(&json, &table);
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}
