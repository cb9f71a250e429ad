/*
 * What a reader must know about a result: why a number is scaled, substituted, partial or stale.
 * Producers collect notes and views show them. The list starts as { 0 } and owns its text.
 */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"
#include "base/vector.h"

struct note {
	char *text; /* the fact and its cause */
	char *hint; /* the remedy, or NULL */
};

VECTOR_TYPE(notes, struct note);

/* Adds a note unless the same text is there, and returns it until the next is added. */
struct note *notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
/* Sets the remedy. */
void note_hint(struct note *note, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds `note` with its remedy, and with `prefix` before its text. */
struct note *notes_add_copy(struct notes *notes, const char *prefix, const struct note *note);
bool notes_have(const struct notes *notes, const char *text);
/* Fills an empty `text` with "a", "a and b", "a, b and c", or "a, b, c, d, e and 9 more". */
void note_join_names(const struct strings *names, struct strbuf *text);
/* Keeps a failure that was survived. */
void notes_add_error(struct notes *notes, const struct error *err);
void notes_append(struct notes *notes, const struct notes *more);
void notes_release(struct notes *notes);
