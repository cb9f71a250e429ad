/*
 * A concluded comparison, for people and for programs. It keeps nothing, and the caller checks the
 * stream.
 */
#pragma once

#include "base/table/text.h"
#include "cmd/compare/comparison.h"

/* Text and CSV leave the notes to the caller; the other two include them. */
void compare_write_text(const struct comparison *comparison, const struct text_output *out);
void compare_write_markdown(const struct comparison *comparison, FILE *file);
void compare_write_json(const struct comparison *comparison, FILE *file);
void compare_write_csv(const struct comparison *comparison, FILE *file);
/* If a limit was exceeded: a line for each such limit, and for each that is undecided. */
void compare_write_regressions(const struct comparison *comparison, const struct text_output *out);
/* If none was: a line for each that is undecided, and a remedy. Text starts with the same. */
void compare_write_undecided(const struct comparison *comparison, const struct text_output *out);
/* Those that compare_write_text() leaves out. */
void compare_write_notes(const struct comparison *comparison, const struct text_output *out);

/* What the formats share. */
const char *compare_direction_name(const struct change *change);
/* Appends each mark, such as "scaled", as an item of a list. */
void compare_add_marks(const struct measurement *measurement, struct strbuf *text);
