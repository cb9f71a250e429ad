/*
 * Source lines and inlined functions, from a module's DWARF. Nothing is read before the first
 * look-up. The module owns all text, and one thread at a time may use it.
 */
#pragma once

#include "code/symbol/dso.h"

struct source_frame {
	const char *function; /* demangled; NULL in the last frame, which the symbol names */
	const char *path; /* as full as the compiler knew it, or NULL */
	uint32_t line; /* of the instruction in the first frame, else of the call; 0 if unknown */
	/* In code that functions share, the lines of the others, as in "b.c:7 | c.c:2"; or NULL. */
	const char *other_lines;
};

/* Innermost first: each function that was inlined, then the one that holds them. */
struct source_frames {
	const struct source_frame *at;
	size_t len;
};

/*
 * Gives at least one frame. The array lasts until the module's next look-up, and its text as long
 * as the module. Without `with_lines` no line table is read, and there are only functions.
 */
struct source_frames dso_find_source(struct dso *dso, uint64_t file_offset, bool with_lines);
/* Does the reading that such a look-up needs, and no more. */
void dso_prepare_source(struct dso *dso, uint64_t file_offset, bool with_lines);
/* After a look-up: why debug information that should be there could not be used, or NULL. */
const struct note *dso_source_problem(const struct dso *dso);
