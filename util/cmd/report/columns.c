/* The table of value columns, and the cells of a report's row. */
#include "cmd/report/columns.h"

#include <math.h>

#include "base/clock.h"
#include "base/str.h"

/* On a narrower terminal, names need the room more than the bar does. */
#define NARROWEST_WITH_BAR 80

struct value_column {
	const char *field; /* in JSON, where an empty cell is left out; NULL for text alone */
	/* The heading in text. Text lacks the column if the function or its result is NULL. */
	const char *(*heading)(const struct report_table *report);
	struct cell (*get)(const struct report_table *report, const struct query_row *row);
	enum column_unit unit;
	enum text_cut cut;
};

static struct cell integer_cell(uint64_t integer)
{
	return (struct cell){ CELL_INTEGER, .integer = integer };
}

static struct cell share_cell(const struct report_table *report, struct cost cost)
{
	return (struct cell){ CELL_REAL, .decimals = PERCENT_DECIMALS,
			      .real = profile_share(report->event, cost.period) };
}

double report_table_share(const struct report_table *report, const struct query_row *row)
{
	const struct report_group *group = report->style->group;
	double share = profile_share(report->event,
				     (report->by_total ? row->total : row->self).period);

	for (size_t i = 1; group && i < group->events.len; i++)
		share = fmax(share, report_group_share(group, row, &group->events.at[i]));
	return share;
}

/* A thread or a CPU calls nothing, so its total would only repeat its share. */
static bool shows_totals(const struct report_table *report)
{
	return report->has_totals && (report->query->request.order.details & DETAIL_CODE ||
				      query_chooses_frames(report->query));
}

static const char *first_share_heading(const struct report_table *report)
{
	return !shows_totals(report) ? "Share" : report->by_total ? "Total" : "Self";
}

static struct cell get_first_share(const struct report_table *report, const struct query_row *row)
{
	struct cell cell = share_cell(report, report->by_total ? row->total : row->self);

	cell.style = cell.real >= HOT_PERCENT ? STYLE_BOLD : STYLE_PLAIN;
	return cell;
}

static const char *second_share_heading(const struct report_table *report)
{
	return !shows_totals(report) ? NULL : report->by_total ? "Self" : "Total";
}

static struct cell get_second_share(const struct report_table *report, const struct query_row *row)
{
	return share_cell(report, report->by_total ? row->self : row->total);
}

/* A simulation has one sample for each address, so it shows its counts and not its samples. */
static const char *samples_heading(const struct report_table *report)
{
	return report->style->samples && !profile_event_is_simulated(report->event) ? "Samples" :
										      NULL;
}

static struct cell get_samples(const struct report_table *report, const struct query_row *row)
{
	(void)report;
	return integer_cell(row->self.samples);
}

static const char *period_heading(const struct report_table *report)
{
	if (profile_event_is_simulated(report->event))
		return "Count";
	if (!report->style->period)
		return NULL;
	return report->event->counts_time ? "Period (ns)" : "Period";
}

static struct cell get_period(const struct report_table *report, const struct query_row *row)
{
	(void)report;
	return integer_cell(row->self.period);
}

static struct cell get_percent(const struct report_table *report, const struct query_row *row)
{
	return share_cell(report, row->self);
}

static struct cell get_total_percent(const struct report_table *report, const struct query_row *row)
{
	return report->has_totals ? share_cell(report, row->total) : (struct cell){ CELL_EMPTY };
}

static struct cell get_inlined(const struct report_table *report, const struct query_row *row)
{
	(void)report;
	return (struct cell){ row->inlined ? CELL_FLAG : CELL_EMPTY, .flag = true };
}

/* The next columns show how a row varies between several inputs. */
static struct cell range_cell(const struct report_table *report, uint64_t period)
{
	bool in_ms = report->event->counts_time;

	if (report->for_programs)
		return report->query->has_ranges ? integer_cell(period) :
						   (struct cell){ CELL_EMPTY };
	return (struct cell){ CELL_REAL, .decimals = in_ms,
			      .real = (double)period / (in_ms ? NS_PER_MS : 1) };
}

static struct cell input_cell(const struct report_table *report, const char *path)
{
	if (!path || !report->query->has_ranges)
		return (struct cell){ CELL_EMPTY };
	return (struct cell){ CELL_TEXT, STYLE_DIM,
			      .text = report->for_programs ? path : str_basename(path) };
}

static const char *min_heading(const struct report_table *report)
{
	return !report->query->has_ranges ? NULL : report->event->counts_time ? "Min ms" : "Min";
}

static struct cell get_min(const struct report_table *report, const struct query_row *row)
{
	return range_cell(report, row->range.min_period);
}

static const char *max_heading(const struct report_table *report)
{
	return !report->query->has_ranges ? NULL : report->event->counts_time ? "Max ms" : "Max";
}

static struct cell get_max(const struct report_table *report, const struct query_row *row)
{
	return range_cell(report, row->range.max_period);
}

static struct cell get_min_input(const struct report_table *report, const struct query_row *row)
{
	return input_cell(report, row->range.min_input);
}

static const char *max_input_heading(const struct report_table *report)
{
	return report->query->has_ranges ? "Max in" : NULL;
}

static struct cell get_max_input(const struct report_table *report, const struct query_row *row)
{
	return input_cell(report, row->range.max_input);
}

static const char *bar_heading(const struct report_table *report)
{
	return report->width >= NARROWEST_WITH_BAR && !report->query->has_ranges ? "" : NULL;
}

static struct cell get_bar(const struct report_table *report, const struct query_row *row)
{
	struct cell cell = get_first_share(report, row);

	cell.style = STYLE_GOOD;
	return cell;
}

static const struct value_column value_columns[] = {
	{ NULL, first_share_heading, get_first_share, UNIT_PERCENT },
	{ NULL, second_share_heading, get_second_share, UNIT_PERCENT },
	{ "samples", samples_heading, get_samples },
	{ "period", period_heading, get_period },
	{ "percent", NULL, get_percent },
	{ "children_percent", NULL, get_total_percent },
	{ "inlined", NULL, get_inlined },
	{ "min_period", min_heading, get_min },
	{ "max_period", max_heading, get_max },
	{ "min_input", NULL, get_min_input },
	{ "max_input", max_input_heading, get_max_input, .cut = CUT_MIDDLE },
	{ NULL, bar_heading, get_bar, UNIT_BAR },
};

static void add_value_columns(struct report_table *report)
{
	if (report->layout.group) {
		group_add_columns(&report->layout, &report->table);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(value_columns); i++) {
		const struct value_column *value = &value_columns[i];
		struct column column = { value->field,
					 value->heading ? value->heading(report) : NULL,
					 value->unit, .cut = value->cut };

		if (!(report->for_programs ? column.key : column.title))
			continue;
		table_add_columns(&report->table, &column, 1);
		vector_push(&report->values, value);
	}
}

static void init(struct report_table *report, const struct query *query,
		 const struct report_style *style, size_t event)
{
	bool has_totals = query_has_totals(query, event);

	*report = (struct report_table){
		.query = query,
		.style = style,
		.event = &query->profile->events.at[event],
		.rows = &query->events.at[event],
		.has_totals = has_totals,
		.by_total = has_totals && query->request.totals == TOTALS_FIRST,
		.comm_after = SIZE_MAX,
	};
}

void report_table_init_text(struct report_table *report, const struct query *query,
			    const struct report_style *style, size_t event, size_t width)
{
	const struct sort_order *order = &query->request.order;

	init(report, query, style, event);
	report->width = width;
	report->layout = (struct group_layout){ style->group, style->samples, style->period };
	add_value_columns(report);
	/* A bare pid or tid tells people little, so the command follows the last of them. */
	for (size_t i = 0; i < order->len; i++) {
		if (order->keys[i]->is_task_id && !sort_order_has(order, "comm"))
			report->comm_after = i;
	}
	for (size_t i = 0; i < order->len; i++) {
		table_add_columns(&report->table, &order->keys[i]->column, 1);
		if (i == report->comm_after)
			table_add_columns(&report->table, &sort_key_find("comm")->column, 1);
	}
}

void report_table_init_json(struct report_table *report, const struct query *query,
			    const struct report_style *style, size_t event)
{
	init(report, query, style, event);
	report->for_programs = true;
	sort_order_add_columns(&query->request.order, &report->table);
	add_value_columns(report);
}

void report_table_init_csv(struct report_table *report, const struct query *query,
			   const struct report_style *style, size_t event)
{
	init(report, query, style, event);
	report->for_programs = true;
	report->layout = (struct group_layout){ style->group, true, true, .is_csv = true };
	report->has_event_column = !style->group;
	if (report->has_event_column)
		table_add_columns(&report->table, &(struct column){ "event" }, 1);
	sort_order_add_columns(&query->request.order, &report->table);
	add_value_columns(report);
}

const char *report_task_comm(const struct sort_order *order, const struct sample_key *sample)
{
	bool is_thread = sort_order_has(order, "tid");
	const char *comm = is_thread ? sample->last.thread : sample->last.process;

	/* A row without an id holds the unsampled time of any number of commands. */
	if ((is_thread ? sample->tid : sample->pid) == NO_ID)
		return UNKNOWN_NAME;
	return comm ? comm : sample->comm;
}

static void add_text_key(struct report_table *report, const struct query_row *row, size_t index)
{
	const struct sort_order *order = &report->query->request.order;
	const struct sort_key *key = order->keys[index];
	struct cell cell = sort_value_cell(key, row->values.at[index]);
	OWNED_MEMORY char *marked = NULL;

	if (key->is_function && row->inlined)
		cell.text = marked = xasprintf("%s" INLINED_MARK, cell.text);
	if (key->is_function && row->unnamed)
		cell.style = STYLE_WARNING;
	else if (index + 1 < order->len)
		cell.style = STYLE_DIM;
	else if (report_table_share(report, row) >= HOT_PERCENT)
		cell.style = STYLE_BOLD;
	table_add_cell(&report->table, cell);
	if (index == report->comm_after)
		table_add_text(&report->table, report_task_comm(order, row->sample));
}

void report_table_add_row(struct report_table *report, const struct query_row *row)
{
	if (report->has_event_column)
		table_add_text(&report->table, arena_printf(&report->table.arena, "%s%s",
							    origin_prefix(report->event->origin),
							    report->event->name));
	if (report->for_programs)
		sort_order_add_cells(&report->query->request.order, row->values, &report->table);
	if (report->layout.group)
		group_add_cells(&report->layout, row, &report->table);
	for (size_t i = 0; i < report->values.len; i++)
		table_add_cell(&report->table, report->values.at[i]->get(report, row));
	for (size_t i = 0; i < row->values.len && !report->for_programs; i++)
		add_text_key(report, row, i);
}

void report_table_release(struct report_table *report)
{
	table_release(&report->table);
	vector_release(&report->values);
}
