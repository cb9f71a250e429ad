/*
 * Source lines and inlined functions, from the frames embedded in the recording or else from the
 * DSO's kind. The DSO owns all text, and one thread at a time may use it.
 */
#pragma once

#include "code/dwarf/source_frame.h"
#include "code/symbol/dso.h"

/*
 * Gives at least one frame. The array lasts until the DSO's next look-up, and its text as long as
 * the DSO. Without `with_lines` no line table is read, and there are only functions.
 */
struct source_frames dso_find_source(struct dso *dso, uint64_t file_offset, bool with_lines);
/* The same from the embedded frames alone. It gives no frame if they lack that offset. */
struct source_frames dso_find_embedded_source(struct dso *dso, uint64_t file_offset);
/* After a look-up: why debug information that should be there could not be used, or NULL. */
const struct note *dso_source_problem(const struct dso *dso);
