/*
 * What changed between two profiles, event by event. It keeps nothing, and the caller checks the
 * stream.
 */
#pragma once

#include "base/cli/option.h"
#include "base/table/text.h"
#include "cmd/diff/diff.h"

/*
 * Rows under `percent_limit` on both sides are left out. If it is not set, a terminal gets one line
 * in place of most unchanged rows. The caller shows the notes.
 */
void diff_write_text(const struct diff *diff, struct optional_real percent_limit,
		     const struct text_output *out);
/* One document, with the notes as its warnings. */
void diff_write_json(const struct diff *diff, double percent_limit, FILE *file);
