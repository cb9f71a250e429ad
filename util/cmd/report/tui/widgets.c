/* The browser's scrolling list, prompt and pages of text. */
#include "cmd/report/tui/widgets.h"

#include "base/str.h"
#include "base/table/table.h"

#define LOWEST_WITH_NOTES 12
#define CLEAR_LINE_KEY 0x15 /* Ctrl-U */

void list_fit(struct list *list, size_t count, size_t height)
{
	list->count = count;
	list->height = height = MAX(height, 1);
	list->cursor = MIN(list->cursor, count ? count - 1 : 0);
	list->top = MIN(MIN(list->top, list->cursor), count - MIN(count, height));
	if (list->cursor >= list->top + height)
		list->top = list->cursor + 1 - height;
}

bool list_move(struct list *list, int press)
{
	switch (press) {
	case PRESS_UP:
	case 'k':
		list->cursor -= list->cursor > 0;
		break;
	case PRESS_DOWN:
	case 'j':
		list->cursor++;
		break;
	case PRESS_PAGE_UP:
		list->cursor -= MIN(list->cursor, list->height);
		list->top -= MIN(list->top, list->height);
		break;
	case PRESS_PAGE_DOWN:
	case ' ':
		list->cursor += list->height;
		list->top += list->height;
		break;
	case PRESS_HOME:
	case 'g':
		list->cursor = 0;
		break;
	case PRESS_END:
	case 'G':
		list->cursor = list->count;
		break;
	default:
		return false;
	}
	list_fit(list, list->count, list->height);
	return true;
}

const struct text_output *text_buffer_begin(struct text_buffer *buffer, size_t width)
{
	text_buffer_release(buffer);
	buffer->out = (struct text_output){ open_memstream(&buffer->text, &buffer->size), width,
					    true };
	if (!buffer->out.file)
		abort();
	return &buffer->out;
}

void text_buffer_end(struct text_buffer *buffer)
{
	if (fclose(take(&buffer->out.file)) != 0)
		abort();
	for (char *rest = buffer->text; rest && *rest;)
		vector_push(&buffer->rows, strsep(&rest, "\n"));
}

void text_buffer_release(struct text_buffer *buffer)
{
	free(take(&buffer->text));
	strings_release(&buffer->rows);
}

static void drop_last_character(struct strbuf *text)
{
	size_t length = text->len;

	while (length && (text->at[--length] & 0xc0) == 0x80)
		continue;
	strbuf_truncate(text, length);
}

bool prompt_ask(struct screen *screen, const char *label, struct strbuf *text)
{
	for (;;) {
		size_t row = screen_height(screen) - 1, limit = screen_width(screen) - 1;
		SCOPED(screen_line) line = { 0 };

		screen_line_add(&line, STYLE_BOLD, label, limit, CUT_END);
		screen_line_add(&line, STYLE_PLAIN, strbuf_text(text), limit, CUT_MIDDLE);
		strbuf_add_text(&line.styled, "█");
		screen_put(screen, row, line.styled.at, false);

		int press = screen_key(screen);

		screen_put(screen, row, "", false);
		if (press == PRESS_ENTER || press == PRESS_ESCAPE || press == PRESS_CLOSED)
			return press == PRESS_ENTER;
		if (press == PRESS_BACKSPACE)
			drop_last_character(text);
		else if (press == CLEAR_LINE_KEY)
			strbuf_truncate(text, 0);
		else if (press >= ' ' && press < PRESS_NONE)
			strbuf_add_char(text, (char)press);
	}
}

static bool has_cursor(const struct page *page)
{
	return page->is_menu || page->stops.len;
}

static void draw_page_bar(struct screen *screen, const struct page *page, const char *place)
{
	SCOPED(strbuf) keys = { 0 };

	if (page->notes.len)
		strbuf_printf(&keys, "! %zu note%s  ", page->notes.len, plural(page->notes.len));
	strbuf_printf(&keys, "q back  ↑↓ move%s%s", page->is_menu ? "  Enter choose" : "",
		      page->stops.len ? "  n next hottest" : "");
	screen_put_bar(screen, screen_height(screen) - 1, keys.at, place);
}

/* Without a cursor to show, the list is one of the places that the page can start at. */
static void draw_page(struct screen *screen, const struct page *page,
		      const struct text_buffer *buffer, struct list *list)
{
	size_t height = screen_height(screen), heading = MIN(page->heading_rows, buffer->rows.len);
	size_t count = buffer->rows.len - heading;
	SCOPED(strbuf) place = { 0 };

	screen_erase(screen);
	screen_put_bar(screen, 0, page->title, "");

	size_t row = notes_put(screen, 1, &page->notes);

	for (size_t i = 0; i < heading; i++)
		screen_put(screen, row++, buffer->rows.at[i], false);

	size_t room = height - MIN(height - 1, row + 1);

	list_fit(list, has_cursor(page) ? count : count - MIN(count, room) + 1, room);

	size_t top = has_cursor(page) ? list->top : list->cursor;

	if (count > room)
		strbuf_printf(&place, "%zu-%zu/%zu", top + 1, top + room, count);
	draw_page_bar(screen, page, strbuf_text(&place));
	for (size_t i = top; i < MIN(top + room, count); i++)
		screen_put(screen, MIN(row, height - 1) + i - top, buffer->rows.at[heading + i],
			   has_cursor(page) && i == list->cursor);
}

static void centre_on(const struct screen *screen, struct list *list, size_t index)
{
	list->cursor = index;
	list->top = index - MIN(index, screen_height(screen) / 2);
}

bool page_show(struct screen *screen, struct page *page)
{
	SCOPED(text_buffer) buffer = { 0 };
	struct list list = { 0 };
	size_t stop = 0;

	centre_on(screen, &list, page->stops.len ? page->stops.at[0] : page->choice);
	for (;;) {
		if (buffer.out.width != screen_width(screen)) {
			page->write(page->subject,
				    text_buffer_begin(&buffer, screen_width(screen)));
			text_buffer_end(&buffer);
		}
		draw_page(screen, page, &buffer, &list);

		int press = screen_key(screen);

		page->choice = list.cursor;
		if (press == PRESS_ENTER)
			return page->is_menu && list.count;
		if (press == 'q' || press == PRESS_ESCAPE || press == PRESS_LEFT ||
		    press == PRESS_CLOSED)
			return false;
		if (press == '!' && page->notes.len)
			notes_show(screen, &page->notes);
		if ((press == 'n' || press == 'N') && page->stops.len) {
			stop = (stop + (press == 'n' ? 1 : page->stops.len - 1)) % page->stops.len;
			centre_on(screen, &list, page->stops.at[stop]);
		}
		list_move(&list, press);
	}
}

static void write_help(const void *subject, const struct text_output *out)
{
	static const struct column layout[] = { { .title = "" }, { .title = "", .cut = CUT_END } };
	SCOPED(table) table = { 0 };

	table_add_columns(&table, layout, ARRAY_SIZE(layout));
	for (const struct key_help *help = subject; help->keys; help++) {
		table_add_text(&table, help->keys)->style = STYLE_BOLD;
		table_add_text(&table, help->meaning);
	}
	table_write_text(&table, out);
}

void help_show(struct screen *screen, const struct key_help *keys)
{
	page_show(screen, &(struct page){ "Keys", write_help, keys });
}

size_t notes_put(struct screen *screen, size_t row, const struct notes *notes)
{
	SCOPED(text_buffer) buffer = { 0 };
	size_t width = screen_width(screen);

	if (screen_height(screen) < LOWEST_WITH_NOTES)
		return row;
	text_buffer_begin(&buffer, width);
	buffer.out.colour = false;
	buffer.out.note_lines = NOTE_LINES;
	buffer.out.notes_key = "the key !";
	text_write_notes(&buffer.out, notes);
	text_buffer_end(&buffer);
	for (size_t i = 0; i < MIN(buffer.rows.len, NOTE_LINES); i++)
		screen_put_text(screen, row++, STYLE_WARNING, buffer.rows.at[i]);
	return row;
}

static void write_notes(const void *subject, const struct text_output *out)
{
	text_write_notes(out, subject);
}

void notes_show(struct screen *screen, const struct notes *notes)
{
	page_show(screen, &(struct page){ "Notes", write_notes, notes });
}
