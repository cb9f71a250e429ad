/*
 * A concluded comparison, for people and for programs. It keeps nothing, and the caller checks the
 * stream.
 */
#pragma once

#include "count/comparison.h"
#include "table/text.h"

/* Text leaves the notes to the caller; the other two include them. */
void compare_write_text(const struct comparison *comparison, const struct text_output *out);
void compare_write_markdown(const struct comparison *comparison, FILE *file);
void compare_write_json(const struct comparison *comparison, FILE *file);
/* One line for each limit that was cleared. */
void compare_write_regressions(const struct comparison *comparison, const struct text_output *out);
/* Those that compare_write_text() leaves out. */
void compare_write_notes(const struct comparison *comparison, const struct text_output *out);
