/* Shortens the function names of a column so that they stay distinct. The text is escaped. */
#pragma once

#include "base/hashmap.h"
#include "base/strbuf.h"

/* The names of one column. It starts as { 0 }. */
struct distinct_names {
	struct interner full, shown;
	struct ids shown_ids; /* by the id of the full name */
	struct ids uses; /* by the id of the shown one */
};

/* Shortens `name`. If a different name has had that result, this one ends in "#2", "#3"... */
void distinct_names_shorten(struct distinct_names *names, struct strbuf *name, size_t width);
void distinct_names_release(struct distinct_names *names);
