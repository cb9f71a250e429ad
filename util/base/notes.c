/* Lists of notes, and the long and short form of a message. */
#include "base/notes.h"

#include "base/str.h"

#define NAMES_IN_A_NOTE 6

/* gcc checks each caller's format, and set_forms() prints only prefixes of it. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

/*
 * Replaces the long and the short form. Marks are found in the format, not in the printed text, so
 * that braces and bars in the values stay text: it prints the format up to each mark in turn, and
 * takes what that adds to the previous result.
 */
static void set_forms(char **text, char **brief, const char *format, va_list values)
{
	struct strbuf long_form = { 0 }, short_form = { 0 };
	size_t end = 0, done = 0;
	char mark = '}';

	while (mark) {
		va_list copy;

		end += strcspn(format + end, "{|}");
		va_copy(copy, values);
		OWNED_MEMORY char *head = xstrndup(format, end);
		OWNED_MEMORY char *printed = xvasprintf(head, copy);
		va_end(copy);

		strbuf_add_text(&long_form, mark == '|' ? "" : printed + done);
		strbuf_add_text(&short_form, mark == '{' ? "" : printed + done);
		done = strlen(printed) + 1;
		mark = format[end++];
	}
	free(*text);
	free(*brief);
	*text = long_form.at;
	*brief = short_form.at;
}

static struct note *find_same(const struct notes *notes, const struct note *wanted)
{
	vector_for_each(struct note, note, notes)
		if (str_equal(note->text, wanted->text))
			return note;
	return NULL;
}

bool notes_have(const struct notes *notes, const struct note *note)
{
	return find_same(notes, note);
}

struct note *notes_find(const struct notes *notes, const char *id)
{
	vector_for_each(struct note, note, notes)
		if (id_is(note->id, id))
			return note;
	return NULL;
}

static void note_release(struct note *note)
{
	free(note->id);
	free(note->text);
	free(note->brief);
	free(note->hint);
	free(note->brief_hint);
}

struct note *notes_add(struct notes *notes, enum note_rank rank, const char *id, const char *format,
		       ...)
{
	struct note note = { .rank = rank, .id = id ? xstrdup(id) : NULL };
	va_list values;

	va_start(values, format);
	set_forms(&note.text, &note.brief, format, values);
	va_end(values);

	struct note *same = find_same(notes, &note);

	if (same) {
		note_release(&note);
		return same;
	}
	vector_push(notes, note);
	return &notes->at[notes->len - 1];
}

void note_hint(struct note *note, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	set_forms(&note->hint, &note->brief_hint, format, values);
	va_end(values);
}

void notes_add_error(struct notes *notes, const char *id, const struct error *err)
{
	struct note *note = notes_add(notes, NOTE_WRONG, id, "%s%s%s", err->message,
				      err->cause ? ": " : "",
				      err->cause ? strerror(err->cause) : "");
	const char *end = strchr(err->hints, ERROR_HINT_END);

	if (end)
		note_hint(note, "%.*s", (int)(end - err->hints), err->hints);
}

struct note *notes_add_copy(struct notes *notes, const char *prefix, const struct note *note)
{
	struct note *copy = notes_add(notes, note->rank, note->id, "%s{%s|%s}", prefix, note->text,
				      note->brief ? note->brief : note->text);

	copy->percent = note->percent;
	if (note->hint)
		note_hint(copy, "{%s|%s}", note->hint,
			  note->brief_hint ? note->brief_hint : note->hint);
	return copy;
}

void notes_append(struct notes *notes, const struct notes *more)
{
	vector_for_each(const struct note, note, more)
		notes_add_copy(notes, "", note);
}

void notes_release(struct notes *notes)
{
	vector_for_each(struct note, note, notes)
		note_release(note);
	vector_release(notes);
}

void note_join_names(const struct strings *names, struct strbuf *text)
{
	size_t listed = names->len > NAMES_IN_A_NOTE ? NAMES_IN_A_NOTE - 1 : names->len;

	for (size_t i = 0; i < listed; i++)
		strbuf_add_item(text, i + 1 == names->len ? " and " : ", ", names->at[i]);
	if (listed < names->len)
		strbuf_printf(text, " and %zu more", names->len - listed);
}
