#include "view/diff.h"

#include "base/clock.h"
#include "base/str.h"
#include "table/json.h"
#include "view/keys.h"

#define NOISE_MARK "~"

static double share(const struct diff_event *pair, const struct diff_row *row, size_t side)
{
	return percent_of(row->cost[side].period, pair->event[side]->period);
}

static bool is_shown(const struct diff_event *pair, const struct diff_row *row, double limit)
{
	return MAX(share(pair, row, OLD), share(pair, row, NEW)) >= limit;
}

static void add_keys(struct table *table, const struct diff *diff, const struct diff_row *row)
{
	for (size_t i = 0; i < diff->order.len; i++)
		table_add_key(table, &row->values[i]);
}

static void add_key_columns(struct table *table, const struct diff *diff)
{
	for (size_t i = 0; i < diff->order.len; i++)
		table_add_columns(table, &key_columns[diff->order.keys[i]], 1);
}

static void describe_change(const struct diff_row *row, struct strbuf *text)
{
	if (!row->cost[OLD].period || !row->cost[NEW].period)
		strbuf_add_text(text, row->cost[NEW].period ? "new" :
				      row->cost[OLD].period ? "gone" :
							      "");
	else
		strbuf_printf(text, "%+.1f%%",
			      100 * diff_change(row) / (double)row->cost[OLD].period);
}

static void add_costs(struct table *table, const struct diff_event *pair,
		      const struct diff_row *row)
{
	bool in_ms = pair->event[NEW]->counts_time;
	double unit = in_ms ? NS_PER_MS : 1;
	enum text_style style = diff_change(row) > 0 ? STYLE_BAD : STYLE_GOOD;
	SCOPED(strbuf) change = { 0 };

	if (row->is_noise)
		style = STYLE_DIM;
	describe_change(row, &change);
	for (size_t side = 0; side < SIDES; side++)
		table_add_real(table, (double)row->cost[side].period / unit, in_ms);
	table_add_real(table, diff_change(row) / unit, in_ms)->style = style;
	table_add_text(table, change.at)->style = style;
	table_add_text(table, row->is_noise && diff_change(row) ? NOISE_MARK : NULL)->style = style;
	for (size_t side = 0; side < SIDES; side++)
		table_add_real(table, share(pair, row, side), 1);
}

static void write_heading(const struct profile_event *event, bool has_noise,
			  const struct text_output *out)
{
	SCOPED(strbuf) label = { 0 };

	profile_event_label(event, &label);
	text_printf(out, STYLE_BOLD, "%s\n", label.at);
	if (has_noise)
		text_printf(out, STYLE_DIM, NOISE_MARK " marks a change within sampling noise\n");
	fputc('\n', out->file);
}

static void write_event(const struct diff *diff, const struct diff_event *pair, double limit,
			const struct text_output *out)
{
	const struct profile_event *event = pair->event[NEW];
	const struct column columns[] = {
		{ .title = event->counts_time ? "Old ms" : "Old" },
		{ .title = event->counts_time ? "New ms" : "New" },
		{ .title = "Change" },
		{ .title = "", .right = true },
		{ .title = "", .optional = true },
		{ .title = "Was", .unit = UNIT_PERCENT },
		{ .title = "Now", .unit = UNIT_PERCENT },
	};
	SCOPED(table) table = { 0 };
	bool has_noise = pair->total.is_noise && diff_change(&pair->total);

	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	add_key_columns(&table, diff);
	add_costs(&table, pair, &pair->total);
	table_add_text(&table, "(total)")->style = STYLE_BOLD;
	table_end_row(&table);
	vector_for_each(const struct diff_row, row, &pair->rows) {
		if (!is_shown(pair, row, limit))
			continue;
		add_costs(&table, pair, row);
		add_keys(&table, diff, row);
		has_noise |= row->is_noise && diff_change(row);
	}

	size_t hidden = pair->rows.len + 1 - table_row_count(&table);

	if (hidden)
		table_add_line(&table, STYLE_DIM, "(%zu row%s under %g%%)", hidden, plural(hidden),
			       limit);
	write_heading(event, has_noise, out);
	table_write_text(&table, out);
}

void diff_write_text(const struct diff *diff, double percent_limit, const struct text_output *out)
{
	for (size_t i = 0; i < diff->events.len; i++) {
		if (i)
			fputc('\n', out->file);
		write_event(diff, &diff->events.at[i], percent_limit, out);
	}
}

static void write_json_rows(struct json *json, const struct diff *diff,
			    const struct diff_event *pair, double limit)
{
	static const struct column columns[] = {
		{ "old_samples" },   { "old_period" },	   { "old_percent" },
		{ "new_samples" },   { "new_period" },	   { "new_percent" },
		{ "period_change" }, { "percent_change" }, { "noise" },
	};
	SCOPED(table) table = { 0 };

	add_key_columns(&table, diff);
	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	vector_for_each(const struct diff_row, row, &pair->rows) {
		if (!is_shown(pair, row, limit))
			continue;
		add_keys(&table, diff, row);
		for (size_t side = 0; side < SIDES; side++) {
			table_add_integer(&table, row->cost[side].samples);
			table_add_integer(&table, row->cost[side].period);
			table_add_real(&table, share(pair, row, side), PERCENT_DECIMALS);
		}
		table_add_signed(&table, (int64_t)(row->cost[NEW].period - row->cost[OLD].period));
		table_add_real(&table, share(pair, row, NEW) - share(pair, row, OLD),
			       PERCENT_DECIMALS);
		table_add_flag(&table, row->is_noise);
	}
	json_rows(json, &table);
}

void diff_write_json(const struct diff *diff, double percent_limit, FILE *file)
{
	struct json json = { .file = file };

	json_begin_object(&json, NULL);
	json_note_strings(&json, "warnings", &diff->notes);
	json_begin_array(&json, "events");
	vector_for_each(const struct diff_event, pair, &diff->events) {
		json_begin_object(&json, NULL);
		json_string(&json, "name", pair->event[NEW]->name);
		json_event_marks(&json, pair->event[NEW]);
		json_integer(&json, "old_period", pair->total.cost[OLD].period);
		json_integer(&json, "new_period", pair->total.cost[NEW].period);
		json_flag(&json, "noise", pair->total.is_noise);
		json_begin_array(&json, "rows");
		write_json_rows(&json, diff, pair, percent_limit);
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}
