/*
 * The whole terminal, as lines and keys. It is given back as it was found: on screen_free(), on
 * Ctrl-Z, and on any fatal signal that nothing else handles. One at a time, for the main thread.
 */
#pragma once

#include "base/table/text.h"

/* Any other key is its byte. */
enum press {
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 0x1b,
	PRESS_BACKSPACE = 0x7f,
	PRESS_NONE = 0x100, /* the time is up, or the size has changed: draw again */
	PRESS_CLOSED, /* the terminal has gone, or the idle callback has ended; it comes from then
			 on */
	PRESS_UP,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
};

/* Work that goes on while any view waits for a key. It returns false to close them all. */
struct idle_callback {
	bool (*run)(struct idle_callback *idle);
};

/* Escaped text with its styles, and the columns that it takes. It starts as { 0 }. */
struct screen_line {
	struct strbuf styled;
	size_t width;
};

struct screen;

/* Whether stdin and stdout are a terminal that can move its cursor. `err` says why not. */
bool screen_is_available(struct error *err);
/* `idle` is borrowed, and may be NULL. */
struct screen *screen_open(struct idle_callback *idle, struct error *err);
void screen_free(struct screen *screen);
DEFINE_OWNED(screen);

size_t screen_width(const struct screen *screen);
size_t screen_height(const struct screen *screen);
void screen_erase(struct screen *screen);
/*
 * Replaces a row with a line that util/table has escaped and styled. What does not fit is left
 * out, and so is a row that is not on the screen.
 */
void screen_put(struct screen *screen, size_t row, const char *styled, bool highlighted);
/* A highlighted row, with `left` shortened to make room for `right`. It escapes both. */
void screen_put_bar(struct screen *screen, size_t row, const char *left, const char *right);
/* Escapes `text`, and shortens it to fit. */
void screen_put_text(struct screen *screen, size_t row, enum text_style style, const char *text);
/* Shows what has been put. */
void screen_flush(struct screen *screen);
/* Flushes, and waits for a key. With an idle callback, PRESS_NONE comes ten times a second. */
int screen_key(struct screen *screen);

/* Escapes `text` and appends it, shortened so that the line stays within `limit` columns. */
void screen_line_add(struct screen_line *line, enum text_style style, const char *text,
		     size_t limit, enum text_cut cut);
void screen_line_release(struct screen_line *line);
