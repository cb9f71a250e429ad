/* Prints a finished comparison. The caller checks the stream. */
#pragma once

#include "base/table/text.h"
#include "cmd/compare/comparison.h"

/* Text and CSV leave the notes to the caller; Markdown and JSON include them. */
void compare_write_text(const struct comparison *comparison, const struct text_output *out);
void compare_write_markdown(const struct comparison *comparison, FILE *file);
void compare_write_json(const struct comparison *comparison, FILE *file);
void compare_write_csv(const struct comparison *comparison, FILE *file);
/* If a limit was exceeded: a line for each such limit, and for each that is undecided. */
void compare_write_regressions(const struct comparison *comparison, const struct text_output *out);
/* If no limit was exceeded: a line for each undecided one, and a hint. Text starts with these. */
void compare_write_undecided(const struct comparison *comparison, const struct text_output *out);
/* The notes that compare_write_text() leaves out. */
void compare_write_notes(const struct comparison *comparison, const struct text_output *out);

/* What the formats share. */
const char *compare_direction_name(const struct change *change);
/* Appends each mark, such as "scaled", as an item of a list. */
void compare_add_marks(const struct measurement *measurement, struct strbuf *text);
