/*
 * What a recording says about itself: the machine, the command and the events. It keeps nothing,
 * and the caller checks the stream.
 */
#pragma once

#include "base/table/text.h"
#include "data/recording.h"

/* "# name : value" lines, as perf has them. `notes` are the recording's and its reader's. */
void header_write_text(const struct recording *recording, const struct notes *notes,
		       const struct text_output *out);
/* One object, whose keys are those names. */
void header_write_json(const struct recording *recording, const struct notes *notes, FILE *file);
