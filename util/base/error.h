/*
 * An error is a value: what failed, the cause, and hints that were checked. It owns no memory.
 * A function that can fail takes one as its last argument and returns false or NULL.
 * Only the dispatcher and the browser print it, and they escape the user's text within.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/macros.h"

struct error {
	int cause; /* an errno value, or 0 if the message says it all */
	const char *id; /* a constant that names the kind of error for callers to test, or NULL */
	char message[1024];
	char excerpt[160]; /* the input around a syntax error, or empty */
	size_t excerpt_offset; /* the byte of `excerpt` at fault */
	char hints[2048]; /* each ends in ERROR_HINT_END */
};

#define ERROR_HINT_END '\x1e'

/* Replaces the whole error. Returns false, so that a caller can `return error_set(...)`. */
bool error_set(struct error *err, int cause, const char *format, ...) PRINTF_LIKE(3, 4);
/* Adds one line that says what to do next. Returns false. */
bool error_hint(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts "CONTEXT: " before the message. Returns false. */
bool error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Shows the line of `text` that holds byte `offset`, with a caret under it. Returns false. */
bool error_point_at(struct error *err, const char *text, size_t offset);
void error_clear(struct error *err);

/* Code tests ids, of errors and of notes, and never the text. `id` may be NULL. */
static inline bool id_is(const char *id, const char *wanted)
{
	return id && strcmp(id, wanted) == 0;
}

static inline bool error_is_set(const struct error *err)
{
	return err->message[0] != '\0';
}
