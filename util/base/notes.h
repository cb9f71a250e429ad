/*
 * A note tells the reader why a number is scaled, substituted, partial or stale. Any code may add
 * notes to a list, and the command prints them. A list starts as { 0 } and owns its text.
 *
 * One format gives a message's long and short form. "{LONG}" is only in the long form, and
 * "{LONG|SHORT}" words the two differently. A short form should fit in BRIEF_COLUMNS:
 *
 *	notes_add(notes, NOTE_WRONG, "lost samples", "lost %u samples{: the ring was full}", n);
 */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"
#include "base/vector.h"

#define BRIEF_COLUMNS 74 /* what "note: " leaves of 80 */

/* Recordings store these numbers. */
enum note_rank {
	NOTE_DETAIL, /* the heading or the row says it already, or it is too small to matter */
	NOTE_INFO, /* helps to read the result */
	NOTE_PARTIAL, /* something is missing from the result, or estimated */
	NOTE_WRONG, /* the numbers or names that are shown may mislead */
};

struct note {
	enum note_rank rank;
	double percent; /* of the result that it affects, or 0; orders notes of one id and rank */
	/*
	 * The kind of note, in a few plain words. Code tests the id and never the text, notes with
	 * one id share a line, and a note that gets no line is named by it. NULL if the note comes
	 * from a recording that has no ids.
	 */
	char *id;
	char *text, *brief; /* the fact and its cause: the long and the short form */
	char *hint, *brief_hint; /* the remedy likewise, or NULL */
};

VECTOR_TYPE(notes, struct note);

/* The rank of a note about a part of the profile that lacks something, such as names. */
static inline enum note_rank note_rank_of_share(double percent)
{
	return percent < 1 ? NOTE_DETAIL : percent < 10 ? NOTE_INFO : NOTE_PARTIAL;
}

/* Adds a note unless the same text is there, and returns it until the next is added. */
struct note *notes_add(struct notes *notes, enum note_rank rank, const char *id, const char *format,
		       ...) PRINTF_LIKE(4, 5);
/* Sets the remedy, which must be one that would work. */
void note_hint(struct note *note, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds `note` with its remedy, and with `prefix` before its text. */
struct note *notes_add_copy(struct notes *notes, const char *prefix, const struct note *note);
/* Adds a failure that the command survived. */
void notes_add_error(struct notes *notes, const char *id, const struct error *err);
void notes_append(struct notes *notes, const struct notes *more);
/* Whether a note says the same as `note`. */
bool notes_have(const struct notes *notes, const struct note *note);
/* The first note with that id, or NULL. */
struct note *notes_find(const struct notes *notes, const char *id);
void notes_release(struct notes *notes);
/* Fills an empty `text` with "a", "a and b", "a, b and c", or "a, b, c, d, e and 9 more". */
void note_join_names(const struct strings *names, struct strbuf *text);
