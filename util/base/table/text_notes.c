/* Prints notes for people: the worst in a few short lines, or all of them in full. */
#include "base/str.h"
#include "base/table/text.h"

#define LABEL_COLUMNS (sizeof("note: ") - 1)

/* The notes that have one id. */
struct kind {
	const struct note *worst, *last;
	size_t others; /* short forms besides the worst one's */
	struct strbuf line; /* escaped */
	bool is_abridged; /* the line says less than the long forms do */
	bool shows_hint;
};

VECTOR_TYPE(kinds, struct kind);

static void kinds_release(struct kinds *kinds)
{
	vector_for_each(struct kind, kind, kinds)
		strbuf_release(&kind->line);
	vector_release(kinds);
}

static void add_to_kind(struct kinds *kinds, const struct note *note)
{
	vector_for_each(struct kind, kind, kinds) {
		if (note->id && id_is(kind->worst->id, note->id)) {
			kind->others += !str_equal(note->brief, kind->last->brief);
			kind->last = note;
			if (note->rank == kind->worst->rank && note->percent > kind->worst->percent)
				kind->worst = note;
			kind->is_abridged = true;
			return;
		}
	}
	vector_push(kinds, (struct kind){ .worst = note, .last = note });
}

/* The room for text after a label. A narrower terminal wraps lines rather than lose words. */
static size_t text_columns(const struct text_output *out)
{
	return MAX(out->width, LABEL_COLUMNS + BRIEF_COLUMNS) - LABEL_COLUMNS;
}

static void format_line(const struct text_output *out, struct kind *kind)
{
	const struct note *note = kind->worst;

	text_escape(note->brief, &kind->line);
	if (kind->others)
		strbuf_printf(&kind->line, " (+%zu similar)", kind->others);
	kind->is_abridged |= !str_equal(note->brief, note->text);
	if (out->width && note->id && text_width(kind->line.at) > text_columns(out)) {
		text_shorten(&kind->line, text_columns(out), CUT_MIDDLE);
		kind->is_abridged = true;
	}
}

/* Gives up to `room` lines to hints. Returns whether those lines then say all that there is. */
static bool choose_hints(const struct text_output *out, struct kinds *kinds, size_t shown,
			 size_t room)
{
	bool is_complete = shown == kinds->len;

	for (size_t i = 0; i < shown; i++) {
		struct kind *kind = &kinds->at[i];
		const struct note *note = kind->worst;

		/* A hint is never cut, since it may hold a command. */
		kind->shows_hint = room && note->hint &&
				   strlen(note->brief_hint) <= text_columns(out);
		room -= kind->shows_hint;
		if (kind->is_abridged ||
		    (note->hint && !(kind->shows_hint && str_equal(note->brief_hint, note->hint))))
			is_complete = false;
	}
	return is_complete;
}

static void write_line(const struct text_output *out, enum text_style style, const char *escaped)
{
	SCOPED(strbuf) line = { 0 };

	text_add_styled(&line, "note: ", style, out->colour);
	fprintf(out->file, "%s%s\n", line.at, escaped);
}

bool text_write_brief_note(const struct text_output *out, const struct note *note)
{
	struct kind kind = { .worst = note };

	format_line(out, &kind);
	write_line(out, STYLE_WARNING, kind.line.at);
	strbuf_release(&kind.line);
	return !kind.is_abridged && !note->hint;
}

/* Names the kinds from `first` on, as far as the line goes, and counts the rest. */
static void write_left_out(const struct text_output *out, const struct kinds *kinds, size_t first)
{
	SCOPED(strbuf) line = { 0 };
	size_t named = 0, unnamed = 0;

	strbuf_printf(&line, "%s explains", out->notes_key ? out->notes_key : "-v");
	for (size_t i = first; i < kinds->len; i++) {
		const char *id = kinds->at[i].worst->id;
		size_t reserve = i + 1 < kinds->len ? strlen(" and 99 more") : 0;

		if (!id)
			continue;
		if (unnamed || line.len + strlen(", ") + strlen(id) + reserve > text_columns(out)) {
			unnamed++;
			continue;
		}
		strbuf_add_text(&line, named++ ? ", " : ": ");
		text_escape(id, &line);
	}
	if (unnamed)
		strbuf_printf(&line, "%s %zu more", named ? " and" : "", unnamed);
	else if (!named)
		strbuf_add_text(&line, " more");
	write_line(out, STYLE_DIM, line.at);
}

static void write_worst(const struct text_output *out, const struct notes *notes)
{
	SCOPED(kinds) kinds = { 0 };
	size_t lines = out->note_lines, shown = 0;

	for (int rank = NOTE_WRONG; rank >= NOTE_DETAIL; rank--) {
		vector_for_each(const struct note, note, notes)
			if ((int)note->rank == rank && note->id)
				add_to_kind(&kinds, note);
		/* The rank of a note without an id is only assumed. */
		vector_for_each(const struct note, note, notes)
			if ((int)note->rank == rank && !note->id)
				add_to_kind(&kinds, note);
	}
	while (shown < MIN(kinds.len, lines) && kinds.at[shown].worst->rank > NOTE_DETAIL)
		format_line(out, &kinds.at[shown++]);

	bool is_complete = choose_hints(out, &kinds, shown, lines - shown);

	if (!is_complete) {
		shown = MIN(shown, lines - 1);
		choose_hints(out, &kinds, shown, lines - 1 - shown);
	}
	for (size_t i = 0; i < kinds.len; i++) {
		const struct kind *kind = &kinds.at[i];

		/* A note without an id has no rank or name either, so it is never left out. */
		if (!kind->worst->id)
			text_write_wrapped(out, STYLE_WARNING, "note: ", kind->worst->text);
		else if (i < shown)
			write_line(out, STYLE_WARNING, kind->line.at);
		if (i < shown && kind->shows_hint)
			text_write_hint(out, kind->worst->brief_hint);
	}
	if (!is_complete)
		write_left_out(out, &kinds, shown);
}

void text_write_notes(const struct text_output *out, const struct notes *notes)
{
	if (out->note_lines) {
		write_worst(out, notes);
		return;
	}
	vector_for_each(const struct note, note, notes) {
		const char *next_hint = note + 1 < notes->at + notes->len ? note[1].hint : NULL;

		/* Neighbours share an equal hint. */
		text_write_wrapped(out, STYLE_WARNING, "note: ", note->text);
		if (note->hint && !(next_hint && str_equal(next_hint, note->hint)))
			text_write_hint(out, note->hint);
	}
}
