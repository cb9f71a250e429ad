/* Annotated functions, for people and for programs. A share is of the function's own cost. */
#pragma once

#include "base/table/table.h"
#include "cmd/annotate/model.h"

struct annotate_style {
	bool samples, period; /* the optional columns of the text; JSON always has them */
	bool full; /* no cold stretch is folded */
	bool full_paths;
	bool no_source; /* between the instructions */
};

/* For each function a heading, its hottest lines and instructions, and its listing. */
void annotate_write_text(const struct annotations *annotations, const struct annotate_style *style,
			 const struct text_output *out);
/* One document, with the notes as its warnings. */
void annotate_write_json(const struct annotations *annotations, const struct notes *notes,
			 FILE *file);

/*
 * Fills an empty table with the whole listing of a function, named as in a `struct frame`, under
 * a line of heading. Column 1 is an instruction's share, and is empty if it has none. The notes
 * are those of the listing alone. Fails if the function has no samples of its own.
 */
bool annotate_function(const struct profile *profile, size_t event, const char *dso,
		       const char *function, struct table *table, struct notes *notes,
		       struct error *err);
