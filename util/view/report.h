/* The flat report: a query's rows, event by event. */
#pragma once

#include "profile/query.h"
#include "table/text.h"

/* The optional columns of the text. JSON always has them. */
struct report_columns {
	bool samples, period;
};

/* A heading and a table for each event. The caller shows the query's notes. */
void report_write_text(const struct query *query, const struct report_columns *columns,
		       const struct text_output *out);
/* One document, with the notes as its warnings. */
void report_write_json(const struct query *query, FILE *file);
