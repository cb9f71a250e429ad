/* What --group and -M add to a report: a column for each event and metric. One thread. */
#pragma once

#include "base/table/json.h"
#include "cmd/report/group.h"

/* Which columns each event has besides its share. CSV has them all. */
struct group_layout {
	const struct report_group *group; /* NULL if the table has no such columns */
	bool samples, period, is_csv;
};

void group_add_columns(const struct group_layout *layout, struct table *table);
void group_add_cells(const struct group_layout *layout, const struct query_row *row,
		     struct table *table);
/* Appends the value of each metric for all the rows together, and what the rows include. */
void group_describe(const struct report_group *group, struct strbuf *text);
/* The same with the formulas, on a line for each metric. */
void group_write_overall(const struct report_group *group, const struct text_output *out);
/* The same as the field "metrics" of the document. */
void group_write_json_overall(const struct report_group *group, struct json *json);
/* The fields "periods" and "metrics" of a row. */
void group_write_json_row(const struct report_group *group, const struct query_row *row,
			  struct json *json);
