#include "base/notes.h"

#include "base/str.h"

#define NAMES_IN_A_NOTE 6

static struct note *find(const struct notes *notes, const char *text)
{
	vector_for_each(struct note, note, notes)
		if (str_equal(note->text, text))
			return note;
	return NULL;
}

bool notes_have(const struct notes *notes, const char *text)
{
	return find(notes, text);
}

struct note *notes_add(struct notes *notes, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	OWNED_MEMORY char *text = xvasprintf(format, values);
	va_end(values);

	struct note *note = find(notes, text);

	if (!note) {
		note = vector_add(notes);
		note->text = take(&text);
	}
	return note;
}

void note_hint(struct note *note, const char *format, ...)
{
	char *earlier = note->hint; /* which may be among the values */
	va_list values;

	va_start(values, format);
	note->hint = xvasprintf(format, values);
	va_end(values);
	free(earlier);
}

void notes_add_error(struct notes *notes, const struct error *err)
{
	struct note *note = notes_add(notes, "%s%s%s", err->message, err->cause ? ": " : "",
				      err->cause ? strerror(err->cause) : "");
	const char *end = strchr(err->hints, ERROR_HINT_END);

	if (end)
		note_hint(note, "%.*s", (int)(end - err->hints), err->hints);
}

struct note *notes_add_copy(struct notes *notes, const char *prefix, const struct note *note)
{
	struct note *copy = notes_add(notes, "%s%s", prefix, note->text);

	if (note->hint)
		note_hint(copy, "%s", note->hint);
	return copy;
}

void notes_append(struct notes *notes, const struct notes *more)
{
	vector_for_each(const struct note, note, more)
		notes_add_copy(notes, "", note);
}

void notes_release(struct notes *notes)
{
	vector_for_each(struct note, note, notes) {
		free(note->text);
		free(note->hint);
	}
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
