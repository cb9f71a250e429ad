/*
 * One event's rows as a table: the value columns, such as shares and counts, and the sort keys.
 * The text and JSON of report, the browser and top all get their tables here. One thread.
 */
#pragma once

#include "base/cli/option.h"
#include "cmd/report/group_columns.h"
#include "cmd/report/print_graph.h"

struct report_style {
	bool samples, period; /* the optional columns of the text; JSON always has them */
	/* Rows below it are left out. If it is not set, a terminal gets the rows that matter. */
	struct optional_real percent_limit;
	uint32_t row_limit; /* of each table of the text; 0 for none */
	struct graph_style graph; /* for text */
	const struct report_group *group; /* of the query, if its events are side by side */
};

/* It borrows the query and the style. */
struct report_table {
	struct table table;
	const struct query *query;
	const struct report_style *style;
	const struct profile_event *event;
	const struct query_rows *rows;
	bool has_totals, by_total; /* whether rows have totals, and are ordered by them */
	bool for_programs; /* JSON or CSV */
	bool has_event_column;
	struct group_layout layout; /* in place of the value columns */
	size_t width; /* of the terminal, or 0 */
	VECTOR(const struct value_column *) values; /* the value columns that it has */
	size_t comm_after; /* the key that the task's command follows, or SIZE_MAX */
};

/* Each adds the columns, and no row. */
void report_table_init_text(struct report_table *report, const struct query *query,
			    const struct report_style *style, size_t event, size_t width);
void report_table_init_json(struct report_table *report, const struct query *query,
			    const struct report_style *style, size_t event);
void report_table_init_csv(struct report_table *report, const struct query *query,
			   const struct report_style *style, size_t event);
void report_table_add_row(struct report_table *report, const struct query_row *row);
void report_table_release(struct report_table *report);

/* The share that the rows are ordered by, or with events side by side the largest. */
double report_table_share(const struct report_table *report, const struct query_row *row);
/* The command that is shown beside a bare pid or tid. */
const char *report_task_comm(const struct sort_order *order, const struct sample_key *sample);
