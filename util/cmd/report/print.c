#include "cmd/report/print.h"

#include "base/clock.h"
#include "base/str.h"
#include "base/table/json.h"
#include "profile/columns.h"
#include "profile/cputype.h"

/* On a narrower terminal, names have a better use for the room. */
#define NARROWEST_WITH_BAR 80
#define NARROWEST_NAME 7

/* One event's part of a report. */
struct section {
	const struct query *query;
	const struct report_style *style;
	const struct profile_event *event;
	const struct query_rows *rows;
	bool totals, totals_first;
};

static struct section section_of(const struct query *query, const struct report_style *style,
				 size_t event)
{
	bool totals = query_has_totals(query, event);

	return (struct section){ query,
				 style,
				 &query->profile->events.at[event],
				 &query->events.at[event],
				 totals,
				 totals && query->request.totals == TOTALS_FIRST };
}

static double share(const struct section *section, struct cost cost)
{
	return profile_share(section->event, cost.period);
}

/* The share that rows are ordered by. */
static double rank(const struct section *section, const struct query_row *row)
{
	return share(section, section->totals_first ? row->total : row->self);
}

static void add_column(struct table *table, struct column column)
{
	table_add_columns(table, &column, 1);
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

const char *report_owner_name(const struct sort_order *order, const struct sample_key *owner)
{
	bool is_thread = sort_order_has(order, SORT_TID);
	const char *name = is_thread ? owner->last.thread : owner->last.process;

	/* Such a row holds what is unsampled of any number of commands. */
	if ((is_thread ? owner->tid : owner->pid) == NO_ID)
		return UNKNOWN_NAME;
	return name ? name : owner->comm;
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

/* A thread or a CPU calls nothing, so its total would only repeat its share. */
static bool shows_totals(const struct section *section)
{
	return section->totals &&
	       (sort_order_details(&section->query->request.order) & DETAIL_CODE ||
		query_chooses_frames(section->query));
}

/* A simulation has a sample for each address, so their number says nothing and its counts all. */
static bool shows_samples(const struct section *section)
{
	return section->style->samples && !profile_event_is_simulated(section->event);
}

static bool shows_period(const struct section *section)
{
	return section->style->period || profile_event_is_simulated(section->event);
}

static const char *period_title(const struct profile_event *event)
{
	if (profile_event_is_simulated(event))
		return "Count";
	return event->counts_time ? "Period (ns)" : "Period";
}

static void add_range_columns(struct table *table, const struct profile_event *event)
{
	add_column(table, (struct column){ .title = event->counts_time ? "Min ms" : "Min" });
	add_column(table, (struct column){ .title = event->counts_time ? "Max ms" : "Max" });
	add_column(table, (struct column){ .title = "Max in", .cut = CUT_MIDDLE });
}

static void add_range(struct table *table, const struct profile_event *event,
		      const struct row_range *range)
{
	double unit = event->counts_time ? NS_PER_MS : 1;

	table_add_real(table, (double)range->min_period / unit, event->counts_time);
	table_add_real(table, (double)range->max_period / unit, event->counts_time);
	table_add_text(table, str_basename(range->max_input))->style = STYLE_DIM;
}

static void add_text_columns(struct table *table, const struct section *section, bool bar)
{
	const struct sort_order *order = &section->query->request.order;
	const char *first = "Share";

	if (shows_totals(section))
		first = section->totals_first ? "Total" : "Self";
	add_column(table, (struct column){ .title = first, .unit = UNIT_PERCENT });
	if (shows_totals(section))
		add_column(table,
			   (struct column){ .title = section->totals_first ? "Self" : "Total",
					    .unit = UNIT_PERCENT });
	if (shows_samples(section))
		add_column(table, (struct column){ .title = "Samples" });
	if (shows_period(section))
		add_column(table, (struct column){ .title = period_title(section->event) });
	if (section->query->has_ranges)
		add_range_columns(table, section->event);
	if (bar)
		add_column(table, (struct column){ .title = "", .unit = UNIT_BAR });
	for (size_t i = 0; i < order->len; i++) {
		add_column(table, key_columns[order->keys[i]]);
		if (i == key_before_owner(order))
			add_column(table, key_columns[SORT_COMM]);
	}
}

static struct cell *add_inlined_symbol(struct table *table, const char *symbol)
{
	OWNED_MEMORY char *marked = xasprintf("%s" INLINED_MARK, symbol);

	return table_add_text(table, marked);
}

static void add_text_row(struct table *table, const struct section *section,
			 const struct query_row *row, bool bar)
{
	const struct sort_order *order = &section->query->request.order;
	double percent = rank(section, row);

	table_add_real(table, percent, PERCENT_DECIMALS)->style = percent >= HOT_PERCENT ?
									  STYLE_BOLD :
									  STYLE_PLAIN;
	if (shows_totals(section))
		table_add_real(table,
			       share(section, section->totals_first ? row->self : row->total),
			       PERCENT_DECIMALS);
	if (shows_samples(section))
		table_add_integer(table, row->self.samples);
	if (shows_period(section))
		table_add_integer(table, row->self.period);
	if (section->query->has_ranges)
		add_range(table, section->event, &row->range);
	if (bar)
		table_add_real(table, percent, PERCENT_DECIMALS)->style = STYLE_GOOD;
	for (size_t i = 0; i < order->len; i++) {
		struct cell *cell = row->inlined && order->keys[i] == SORT_SYMBOL ?
					    add_inlined_symbol(table, row->values[i].text) :
					    table_add_key(table, &row->values[i]);

		cell->style = key_style(order, i, row, percent);
		if (i == key_before_owner(order))
			table_add_text(table, report_owner_name(order, row->owner));
	}
}

static bool is_full(const struct table *table, const struct report_style *style)
{
	return style->row_limit && table_row_count(table) == style->row_limit;
}

static void write_table(const struct section *section, const struct text_output *out)
{
	const struct report_style *style = section->style;
	bool graphs = style->graph.shape != GRAPH_NONE && section->event->has_stacks;
	bool bar = out->width >= NARROWEST_WITH_BAR && !section->query->has_ranges;
	SCOPED(table) table = { 0 };
	struct graph_canvas canvas = { &table, out->width, section->event->period };

	add_text_columns(&table, section, bar);
	vector_for_each(const struct query_row, row, section->rows) {
		if (rank(section, row) < style->percent_limit || is_full(&table, style))
			break;
		add_text_row(&table, section, row, bar);
		if (graphs)
			graph_draw(section->query, row, &style->graph, &canvas);
	}

	size_t hidden = section->rows->len - table_row_count(&table);
	if (hidden && is_full(&table, style))
		table_add_line(&table, STYLE_DIM, "(%zu more row%s)", hidden, plural(hidden));
	else if (hidden)
		table_add_line(&table, STYLE_DIM, "(%zu row%s under %g%%)", hidden, plural(hidden),
			       style->percent_limit);
	table_write_text(&table, out);
}

void report_write_rows(const struct query *query, const struct report_style *style, size_t event,
		       const struct ids *rows, const struct text_output *out)
{
	struct section section = section_of(query, style, event);
	bool bar = out->width >= NARROWEST_WITH_BAR;
	SCOPED(table) table = { 0 };

	add_text_columns(&table, &section, bar);
	/* The last name is the one that tells rows apart. */
	for (size_t i = 0; i + 1 < table.columns.len; i++) {
		if (table.columns.at[i].cut != CUT_NEVER)
			table.columns.at[i].yields_to = MIN(MAX(out->width / 5, NARROWEST_NAME),
							    UINT8_MAX);
	}
	vector_for_each(const uint32_t, index, rows)
		add_text_row(&table, &section, &section.rows->at[*index], bar);
	table_write_text(&table, out);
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

void report_write_text(const struct query *query, const struct report_style *style,
		       const struct text_output *out)
{
	bool first = true;

	for (size_t i = 0; i < query->events.len; i++) {
		struct section section = section_of(query, style, i);
		const struct profile_event *event = section.event;

		if (!profile_event_is_shown(event))
			continue;
		if (!first)
			fputc('\n', out->file);
		first = false;
		write_heading(query, i, out);
		if (!event->samples && !event->period)
			continue;
		fputc('\n', out->file);
		write_table(&section, out);
	}
}

static void write_json_rows(struct json *json, const struct section *section)
{
	static const struct column entries[] = {
		{ "samples" },		{ "period" },	 { "percent" },
		{ "children_percent" }, { "inlined" },	 { "min_period" },
		{ "max_period" },	{ "min_input" }, { "max_input" },
	};
	const struct sort_order *order = &section->query->request.order;
	SCOPED(table) table = { 0 };

	for (size_t i = 0; i < order->len; i++)
		add_column(&table, key_columns[order->keys[i]]);
	table_add_columns(&table, entries, ARRAY_SIZE(entries));

	vector_for_each(const struct query_row, row, section->rows) {
		if (rank(section, row) < section->style->percent_limit)
			break;
		for (size_t i = 0; i < order->len; i++)
			table_add_key(&table, &row->values[i]);
		table_add_integer(&table, row->self.samples);
		table_add_integer(&table, row->self.period);
		table_add_real(&table, share(section, row->self), PERCENT_DECIMALS);
		if (section->totals)
			table_add_real(&table, share(section, row->total), PERCENT_DECIMALS);
		else
			table_add_empty(&table);
		if (row->inlined)
			table_add_flag(&table, true);
		else
			table_add_empty(&table);
		if (section->query->has_ranges) {
			table_add_integer(&table, row->range.min_period);
			table_add_integer(&table, row->range.max_period);
			table_add_text(&table, row->range.min_input);
			table_add_text(&table, row->range.max_input);
		}
		table_end_row(&table);
	}
	json_rows(json, &table);
}

void report_write_json(const struct query *query, const struct report_style *style, FILE *file)
{
	struct json json = { .file = file };

	json_begin_object(&json, NULL);
	json_note_strings(&json, "warnings", &query->notes);
	json_begin_array(&json, "events");
	for (size_t i = 0; i < query->events.len; i++) {
		struct section section = section_of(query, style, i);
		const struct profile_event *event = section.event;

		if (!profile_event_is_shown(event))
			continue;
		json_begin_object(&json, NULL);
		json_string(&json, "name", event->name);
		json_event_marks(&json, event);
		json_integer(&json, "samples", event->samples);
		json_integer(&json, "period", event->period);
		json_integer(&json, "lost", event->lost);
		json_begin_array(&json, "rows");
		write_json_rows(&json, &section);
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}
