/*
 * Text for people. Names come from users and from files, so control bytes, invalid UTF-8 and
 * marks that reorder text are shown as escapes such as \x1b, and never reach a terminal.
 * Writes are checked once, when the stream is closed.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/notes.h"
#include "base/strbuf.h"
#include "base/utf8.h"

enum text_style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARNING, STYLE_BAD };
/* CUT_FUNCTION gives up template arguments first, then parameters, and then the middle. */
enum text_cut { CUT_NEVER, CUT_END, CUT_MIDDLE, CUT_FUNCTION };

#define NOTE_LINES 3 /* what the notes of one result may take, unless the user asks for all */

struct text_output {
	FILE *file;
	size_t width; /* in columns; 0 for no limit */
	bool colour;
	size_t note_lines; /* the most lines that notes may take; 0 to write them all in full */
	const char *notes_key; /* what shows them all, if that is not -v */
};

void text_escape(const char *text, struct strbuf *out);
/* The columns that escaped text takes. */
size_t text_width(const char *escaped);
/* Shortens escaped text to `width` columns, with "..." for what was cut. */
void text_shorten(struct strbuf *escaped, size_t width, enum text_cut cut);

/* Appends text that is already escaped, in its style if `colour` is on. */
void text_add_styled(struct strbuf *line, const char *escaped, enum text_style style, bool colour);
/* Writes `label`, then `text` escaped and wrapped to the width, and indented like the label. */
void text_write_wrapped(const struct text_output *out, enum text_style label_style,
			const char *label, const char *text);
/* Escapes and writes. A newline is kept only at the end of `format`. */
void text_printf(const struct text_output *out, enum text_style style, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* "hint: REMEDY", wrapped so that a quoted command stays whole. */
void text_write_hint(const struct text_output *out, const char *hint);
/*
 * Writes "note: TEXT" and "hint: REMEDY". Within `out->note_lines`, notes come before hints and
 * the worst come first, and a last line names the notes that only -v shows.
 */
void text_write_notes(const struct text_output *out, const struct notes *notes);
/* Writes the short form of one note, on one line. Returns whether that says it all. */
bool text_write_brief_note(const struct text_output *out, const struct note *note);
void text_write_error(const struct text_output *out, const struct error *err);
