/* A query's rows, event by event. It keeps nothing, and the caller checks the stream. */
#pragma once

#include "cmd/report/columns.h"

/* A heading and a table for each event. The caller shows the query's notes. */
void report_write_text(const struct query *query, const struct report_style *style,
		       const struct text_output *out);
/* The titles and then a line for each of `rows`, which are indexes, without call graphs. */
void report_write_rows(const struct query *query, const struct report_style *style, size_t event,
		       const struct ids *rows, const struct text_output *out);
/* The two halves of an event's heading: what it is, ending in a colon, and how much there was. */
void report_describe_event(const struct query *query, size_t index, struct strbuf *title,
			   struct strbuf *facts);
/* The notes as comments, a line of column names, and the rows of all events. */
void report_write_csv(const struct query *query, const struct report_style *style,
		      const char *separator, FILE *file);
/* One document, with the notes as its warnings. */
void report_write_json(const struct query *query, const struct report_style *style, FILE *file);
