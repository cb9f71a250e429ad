/* What screens are made of: a scrolling list, a prompt, and a page of text. For the main thread. */
#pragma once

#include "cmd/report/tui/screen.h"

/* A cursor in `count` items, of which `height` are seen from `top` on. It starts as { 0 }. */
struct list {
	size_t count, height;
	size_t top, cursor;
};

/* Takes a new size, and scrolls to the cursor. */
void list_fit(struct list *list, size_t count, size_t height);
/* Returns false if the key is not one that moves. */
bool list_move(struct list *list, int press);

/* What a view writes for a terminal, kept as lines for screen_put(). It starts as { 0 }. */
struct text_buffer {
	struct text_output out;
	char *text;
	size_t size;
	struct strings rows;
};

/* Empties the buffer, and returns where to write until text_buffer_end(). */
const struct text_output *text_buffer_begin(struct text_buffer *buffer, size_t width);
void text_buffer_end(struct text_buffer *buffer);
void text_buffer_release(struct text_buffer *buffer);

/* Edits `text` on the last row. Returns false if the user gives up. */
bool prompt_ask(struct screen *screen, const char *label, struct strbuf *text);

/* Text that covers the screen. It is written again for each new width. */
struct page {
	const char *title;
	void (*write)(const void *subject, const struct text_output *out);
	const void *subject;
	size_t heading_rows; /* they do not scroll */
	bool is_menu;
	size_t choice; /* of the rows after the heading: where the cursor starts, and ends */
	struct ids stops; /* borrowed: such rows, which n and N visit in turn */
	struct notes notes; /* borrowed: they stay in view */
};

/* Returns when the user leaves: true if that was by choosing from a menu. */
bool page_show(struct screen *screen, struct page *page);

/* A list of them ends in { 0 }. */
struct key_help {
	const char *keys, *meaning;
};

void help_show(struct screen *screen, const struct key_help *keys);
/* Puts the first few notes from `row` on, if there is room. Returns the next free row. */
size_t notes_put(struct screen *screen, size_t row, const struct notes *notes);
/* Shows a page with every note in full, and its hint. */
void notes_show(struct screen *screen, const struct notes *notes);
