/* The ways in which views write a name, so that a filter can accept each of them. Any thread. */
#pragma once

#include <stdbool.h>

#include "base/strbuf.h"

enum spelling {
	SPELLING_ESCAPED, /* for a terminal */
	SPELLING_JSON, /* once it is parsed: U+FFFD for each byte that is not UTF-8 */
	SPELLING_FOLDED_COMM,
	SPELLING_FOLDED_FRAME,
	SPELLING_COUNT,
};

/* Replaces the text of `out`. */
void name_spell(const char *name, enum spelling spelling, struct strbuf *out);
/* Whether every spelling is the name itself. */
bool name_is_plain(const char *name);

/* The length without a compiler's mark of a specialised copy, such as .isra.0. */
size_t function_stem_length(const char *name);
