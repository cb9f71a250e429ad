/* What --group and -M add to a report: a column for each event and metric. One thread. */
#pragma once

#include "base/table/json.h"
#include "cmd/report/columns.h"

/* For text, or else for CSV. */
void group_add_columns(struct report_table *report);
void group_add_cells(struct report_table *report, const struct query_row *row);
/* Appends the value of each metric for all the rows together, and what the rows include. */
void group_describe(const struct report_group *group, struct strbuf *text);
/* The same with the formulas, on a line for each metric. */
void group_write_overall(const struct report_group *group, const struct text_output *out);
/* The same as the field "metrics" of the document. */
void group_write_json_overall(const struct report_group *group, struct json *json);
/* The fields "periods" and "metrics" of a row. */
void group_write_json_row(const struct report_group *group, const struct query_row *row,
			  struct json *json);
