/* Writes a diff as text or JSON. */
#include "cmd/diff/print.h"

#include "base/clock.h"
#include "base/str.h"
#include "base/table/json.h"

#define NOISE_MARK "~"
#define MIN_ROWS 10

static double share(const struct diff_event *pair, const struct diff_row *row, size_t side)
{
	double whole = pair->total.cost[side].period;

	return whole > 0 ? 100 * row->cost[side].period / whole : 0;
}

static bool is_shown(const struct diff_event *pair, const struct diff_row *row, double limit)
{
	return MAX(share(pair, row, OLD), share(pair, row, NEW)) >= limit;
}

/*
 * A terminal gets the first rows, every row that changed by more than noise, and the hot rows. With
 * --children too many rows are hot, so those are folded too.
 */
static bool is_foldable(const struct diff *diff, const struct diff_event *pair,
			const struct diff_row *row)
{
	return row - pair->rows.at >= MIN_ROWS && row->is_noise &&
	       (diff->of_totals || !is_shown(pair, row, HOT_PERCENT));
}

/* Sums the foldable rows into `sum`, and returns their number. */
static size_t sum_foldable(const struct diff *diff, const struct diff_event *pair,
			   struct diff_row *sum)
{
	size_t count = 0;

	vector_for_each(const struct diff_row, row, &pair->rows) {
		if (!is_foldable(diff, pair, row))
			continue;
		count++;
		for (size_t side = 0; side < SIDES; side++)
			sum->cost[side].period += row->cost[side].period;
	}
	return count;
}

static void add_fold_line(struct table *table, const struct diff *diff,
			  const struct diff_event *pair, const struct diff_row *sum, size_t count)
{
	SCOPED(strbuf) text = { 0 };

	strbuf_printf(&text, "%zu more rows %s", count,
		      noise_name(&pair->events.noise) ? "within noise" : "unchanged");
	/* Totals overlap, so their sum would mean nothing. */
	if (!diff->of_totals)
		strbuf_printf(&text, ", were %.1f%%, now %.1f%%", share(pair, sum, OLD),
			      share(pair, sum, NEW));
	table_add_line(table, STYLE_DIM, "(%s: see --percent-limit 0)", text.at);
}

static void describe_change(const struct diff_row *row, struct strbuf *text)
{
	if (!row->cost[OLD].period || !row->cost[NEW].period)
		strbuf_add_text(text, row->cost[NEW].period ? "new" :
				      row->cost[OLD].period ? "gone" :
							      "");
	else
		strbuf_printf(text, "%+.1f%%", 100 * diff_change(row) / row->cost[OLD].period);
}

static void add_costs(struct table *table, const struct diff_event *pair,
		      const struct diff_row *row)
{
	bool in_ms = pair->events.events[NEW]->counts_time;
	int decimals = in_ms || noise_has_spread(&pair->events.noise);
	double unit = in_ms ? NS_PER_MS : 1;
	enum text_style style = diff_change(row) > 0 ? STYLE_BAD : STYLE_GOOD;
	SCOPED(strbuf) change = { 0 };

	if (row->is_noise)
		style = STYLE_DIM;
	describe_change(row, &change);
	for (size_t side = 0; side < SIDES; side++)
		table_add_real(table, row->cost[side].period / unit, decimals);
	table_add_real(table, diff_change(row) / unit, decimals)->style = style;
	table_add_text(table, change.at)->style = style;
	table_add_text(table, row->is_noise && diff_change(row) ? NOISE_MARK : NULL)->style = style;
	for (size_t side = 0; side < SIDES; side++)
		table_add_real(table, share(pair, row, side), 1);
}

static void write_heading(const struct event_pair *events, bool has_noise,
			  const struct text_output *out)
{
	const char *noise = noise_name(&events->noise);
	SCOPED(strbuf) label = { 0 };
	SCOPED(strbuf) runs = { 0 };

	profile_event_label(events->events[NEW], &label);
	text_printf(out, STYLE_BOLD, "%s\n", label.at);
	event_pair_describe(events, &runs);
	text_printf(out, STYLE_DIM, "%s\n", runs.at);
	if (has_noise && noise)
		text_printf(out, STYLE_DIM, NOISE_MARK " marks a change within %s\n", noise);
	fputc('\n', out->file);
}

static void write_event(const struct diff *diff, const struct diff_event *pair,
			struct optional_real limit, const struct text_output *out)
{
	const struct profile_event *event = pair->events.events[NEW];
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
	struct diff_row folded = { 0 };
	bool is_folded = out->width && !limit.is_set && sum_foldable(diff, pair, &folded) > 1;

	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	sort_order_add_columns(&diff->order, &table);
	add_costs(&table, pair, &pair->total);
	table_add_text(&table, "(total)")->style = STYLE_BOLD;
	table_end_row(&table);
	vector_for_each(const struct diff_row, row, &pair->rows) {
		if (is_folded ? is_foldable(diff, pair, row) : !is_shown(pair, row, limit.value))
			continue;
		add_costs(&table, pair, row);
		sort_order_add_cells(&diff->order, row->values, &table);
		has_noise |= row->is_noise && diff_change(row);
	}

	size_t hidden = pair->rows.len + 1 - table_row_count(&table);

	if (is_folded)
		add_fold_line(&table, diff, pair, &folded, hidden);
	else if (hidden)
		table_add_line(&table, STYLE_DIM, "(%zu row%s under %g%%)", hidden, plural(hidden),
			       limit.value);
	write_heading(&pair->events, has_noise, out);
	table_write_text(&table, out);
}

void diff_write_text(const struct diff *diff, struct optional_real percent_limit,
		     const struct text_output *out)
{
	for (size_t i = 0; i < diff->events.len; i++) {
		if (i)
			fputc('\n', out->file);
		write_event(diff, &diff->events.at[i], percent_limit, out);
	}
}

static void add_mean(struct table *table, double mean)
{
	table_add_real(table, mean, mean_decimals(mean));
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

	sort_order_add_columns(&diff->order, &table);
	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	vector_for_each(const struct diff_row, row, &pair->rows) {
		if (!is_shown(pair, row, limit))
			continue;
		sort_order_add_cells(&diff->order, row->values, &table);
		for (size_t side = 0; side < SIDES; side++) {
			add_mean(&table, row->cost[side].samples);
			add_mean(&table, row->cost[side].period);
			table_add_real(&table, share(pair, row, side), PERCENT_DECIMALS);
		}
		add_mean(&table, diff_change(row));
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
		const struct noise *noise = &pair->events.noise;
		double old = pair->total.cost[OLD].period, new = pair->total.cost[NEW].period;

		json_begin_object(&json, NULL);
		json_string(&json, "name", pair->events.events[NEW]->name);
		profile_event_write_json(pair->events.events[NEW], &json);
		json_integer(&json, "old_runs", noise->sides[OLD].runs);
		json_integer(&json, "new_runs", noise->sides[NEW].runs);
		json_real(&json, "old_period", old, mean_decimals(old));
		json_real(&json, "new_period", new, mean_decimals(new));
		json_string(&json, "noise_from", noise_has_spread(noise) ? "runs" : "sampling");
		json_flag(&json, "noise", pair->total.is_noise);
		json_begin_array(&json, "rows");
		write_json_rows(&json, diff, pair, percent_limit);
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}
