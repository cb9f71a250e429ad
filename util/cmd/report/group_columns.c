/* The cells, headings and JSON fields of events side by side and of metrics. */
#include "cmd/report/group_columns.h"

#include <math.h>

#include "base/str.h"

#define MOST_DECIMALS 12
#define CSV_MORE_DECIMALS 4
/* A longer formula is a vendor's, and would bury the heading. */
#define LONGEST_SHOWN_FORMULA 60

static bool is_percentage(const struct profile_metric *metric)
{
	return metric->unit && str_equal(metric->unit, "%");
}

/* Enough for three digits of the overall value. */
static uint8_t decimals_of(const struct group_metric *metric)
{
	double size = fabs(metric->overall);

	if (isnan(size) || size == 0 || size >= 1)
		return 2;
	return (uint8_t)MIN(2 - floor(log10(size)), MOST_DECIMALS);
}

static bool shows_samples(const struct group_layout *layout, const struct group_event *event)
{
	return layout->samples && (layout->is_csv || !profile_event_is_simulated(event->event));
}

static void add_column(struct table *table, const char *key, const char *title,
		       enum column_unit unit)
{
	table_add_columns(table, &(struct column){ key, title, unit, .right = true }, 1);
}

void group_add_columns(const struct group_layout *layout, struct table *table)
{
	const struct report_group *group = layout->group;
	const char *children = group->by_total ? "children_" : "";
	struct arena *arena = &table->arena;

	vector_for_each(const struct group_event, event, &group->events) {
		add_column(table, arena_printf(arena, "%spercent:%s", children, event->name),
			   event->name, UNIT_PERCENT);
		if (shows_samples(layout, event))
			add_column(table,
				   arena_printf(arena, "%ssamples:%s", children, event->name),
				   "Samples", UNIT_NONE);
		if (layout->period)
			add_column(table, arena_printf(arena, "%speriod:%s", children, event->name),
				   event->event->counts_time ? "Period (ns)" : "Period", UNIT_NONE);
	}
	vector_for_each(const struct group_metric, each, &group->metrics)
		add_column(table, each->metric->name, each->metric->name,
			   is_percentage(each->metric) ? UNIT_PERCENT : UNIT_NONE);
}

static void add_count(struct table *table, bool is_known, uint64_t count)
{
	if (is_known)
		table_add_integer(table, count);
	else
		table_add_empty(table);
}

void group_add_cells(const struct group_layout *layout, const struct query_row *row,
		     struct table *table)
{
	const struct report_group *group = layout->group;
	const struct row_costs *costs = report_group_costs(group, row);

	vector_for_each(const struct group_event, event, &group->events) {
		struct cost cost = group->by_total ? costs[event->index].total :
						     costs[event->index].self;
		double share = report_group_share(group, row, event);

		table_add_real(table, share, PERCENT_DECIMALS)->style = share >= HOT_PERCENT ?
										STYLE_BOLD :
										STYLE_PLAIN;
		if (shows_samples(layout, event))
			add_count(table, !isnan(share), cost.samples);
		if (layout->period)
			add_count(table, !isnan(share), cost.period);
	}
	for (size_t i = 0; i < group->metrics.len; i++)
		table_add_real(table, report_group_value(group, row, i),
			       decimals_of(&group->metrics.at[i]) +
				       (layout->is_csv ? CSV_MORE_DECIMALS : 0));
}

static bool reads_clock(const struct report_group *group, const struct profile_metric *metric)
{
	metric_inputs_for_each(step, metric)
	{
		if (group->query->profile->events.at[step->input.event].counts_time)
			return true;
	}
	return false;
}

static void add_overall(const struct group_metric *each, struct strbuf *text)
{
	const struct profile_metric *metric = each->metric;
	struct cell cell = { CELL_REAL, .decimals = decimals_of(each), .real = each->overall };

	if (isnan(each->overall)) {
		strbuf_add_text(text, "no value");
	} else {
		cell_format_for_people(&cell, UNIT_NONE, text);
		if (metric->unit)
			strbuf_printf(text, "%s%s", is_percentage(metric) ? "" : " ", metric->unit);
	}
	strbuf_add_text(text, " overall");
}

void group_describe(const struct report_group *group, struct strbuf *text)
{
	if (group->by_total)
		strbuf_add_text(text, "each row includes all that it calls");
	vector_for_each(const struct group_metric, each, &group->metrics) {
		strbuf_printf(text, "%s%s: ", text->len ? "; " : "", each->metric->name);
		add_overall(each, text);
	}
}

void group_write_overall(const struct report_group *group, const struct text_output *out)
{
	vector_for_each(const struct group_metric, each, &group->metrics) {
		const struct profile_metric *metric = each->metric;
		SCOPED(strbuf) text = { 0 };

		add_overall(each, &text);
		if (strlen(metric->formula) <= LONGEST_SHOWN_FORMULA)
			strbuf_printf(&text, ", from %s%s", metric->formula,
				      reads_clock(group, metric) ? ", with time in ms" : "");

		OWNED_MEMORY char *label = xasprintf("%s: ", metric->name);

		text_write_wrapped(out, STYLE_BOLD, label, text.at);
	}
	if (group->by_total)
		text_printf(out, STYLE_PLAIN, "Each row includes all that it calls.\n");
}

void group_write_json_overall(const struct report_group *group, struct json *json)
{
	json_begin_array(json, "metrics");
	vector_for_each(const struct group_metric, each, &group->metrics) {
		json_begin_object(json, NULL);
		json_string(json, "name", each->metric->name);
		json_string(json, "formula", each->metric->formula);
		json_string(json, "unit", each->metric->unit);
		json_exact_real(json, "value", each->overall);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_period(const struct group_event *event, struct cost cost, struct json *json)
{
	if (event->is_unseen)
		json_exact_real(json, event->name, NAN);
	else
		json_integer(json, event->name, cost.period);
}

void group_write_json_row(const struct report_group *group, const struct query_row *row,
			  struct json *json)
{
	const struct row_costs *costs = report_group_costs(group, row);

	json_begin_object(json, "periods");
	vector_for_each(const struct group_event, event, &group->events)
		write_period(event, costs[event->index].self, json);
	json_end_object(json);
	if (group->by_total) {
		json_begin_object(json, "children_periods");
		vector_for_each(const struct group_event, event, &group->events)
			if (event->event->has_stacks)
				write_period(event, costs[event->index].total, json);
		json_end_object(json);
	}
	json_begin_object(json, "metrics");
	for (size_t i = 0; i < group->metrics.len; i++)
		json_exact_real(json, group->metrics.at[i].metric->name,
				report_group_value(group, row, i));
	json_end_object(json);
}
