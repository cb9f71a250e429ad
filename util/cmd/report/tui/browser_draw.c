/* Draws the browser's screen: title, heading, notes, rows and bottom bar. */
#include "base/str.h"
#include "cmd/report/group_columns.h"
#include "cmd/report/tui/browser_private.h"

/* Columns are as wide as these rows and the visible ones need, so scrolling seldom moves them. */
#define MEASURED_ROWS 100
#define MARK_WIDTH 2
#define FORK_WIDTH 2
#define NARROWEST_NAME 28
/* Below these screen heights, the notes and then the titles make room for rows. */
#define LOWEST_WITH_SPACE 12
#define LOWEST_WITH_TITLES 6

static const struct profile_event *shown_event(const struct browser *browser)
{
	return &browser->request.profile->events.at[browser->event];
}

static void draw_title(const struct browser *browser)
{
	const struct profile *profile = browser->request.profile;
	SCOPED(strbuf) state = { 0 };
	size_t count = 0, place = 0;

	for (size_t i = 0; i < profile->events.len; i++) {
		count += profile_event_is_shown(&profile->events.at[i]);
		if (i == browser->event)
			place = count;
	}
	if (count > 1)
		strbuf_printf(&state, "event %zu of %zu (Tab)", place, count);
	if (browser->request.feed && browser_is_held(browser))
		strbuf_add_item(&state, "  ", browser->paused ? "paused" : "paused while unfolded");
	screen_put_bar(browser->screen, 0, browser->request.title, strbuf_text(&state));
}

/* These return the next free row. */
static size_t draw_event(const struct browser *browser, size_t row)
{
	size_t width = screen_width(browser->screen);
	SCOPED(screen_line) line = { 0 };
	SCOPED(strbuf) title = { 0 };
	SCOPED(strbuf) facts = { 0 };

	report_describe_event(&browser->zoomed.query, browser->event, &title, &facts);
	strbuf_add_char(&title, ' ');
	screen_line_add(&line, STYLE_BOLD, title.at, width, CUT_MIDDLE);

	bool wraps = line.width + facts.len > width &&
		     screen_height(browser->screen) >= LOWEST_WITH_SPACE;

	if (!wraps)
		screen_line_add(&line, STYLE_PLAIN, facts.at, width, CUT_END);
	screen_put(browser->screen, row++, line.styled.at, false);
	if (wraps)
		screen_put_text(browser->screen, row++, STYLE_PLAIN, facts.at);
	return row;
}

static size_t draw_metrics(const struct browser *browser, size_t row)
{
	SCOPED(strbuf) text = { 0 };

	group_describe(&browser->group, &text);
	if (text.len && screen_height(browser->screen) > LOWEST_WITH_TITLES)
		screen_put_text(browser->screen, row++, STYLE_PLAIN, text.at);
	return row;
}

static size_t draw_zoom(const struct browser *browser, size_t row)
{
	const struct zoom *zoom = &browser->zoom;
	SCOPED(strbuf) text = { 0 };
	struct cost kept = { 0 };

	if (!zoom->has_thread && !zoom->dso)
		return row;
	vector_for_each(const struct query_row, each, browser->outline.rows)
		cost_add(&kept, each->self);
	strbuf_add_text(&text, "zoom:");
	if (zoom->has_thread)
		strbuf_printf(&text, " thread %d (%s),", (int)zoom->tid, zoom->comm);
	if (zoom->dso)
		strbuf_printf(&text, " module %s,", zoom->dso);
	strbuf_printf(&text, " %.2f%% of the whole (Esc leaves)",
		      profile_share(shown_event(browser), kept.period));
	screen_put_text(browser->screen, row, STYLE_GOOD, text.at);
	return row + 1;
}

/* A branch that only continues the one above has no number, and no mark once it is open. */
static bool continues(const struct entry *entry)
{
	return entry->depth > LABEL_DEPTH + 1 && !entry->shows_cost;
}

static const char *mark(const struct browser *browser, const struct entry *entry)
{
	if (entry->is_end || !shown_event(browser)->has_stacks || (continues(entry) && entry->open))
		return "  ";
	return entry->open ? "▾ " : "▸ ";
}

static const char *label(const struct entry *entry)
{
	if (entry->row_graph->relation == RELATION_CALLEES)
		return entry->is_end ? "no callees" : "callees";
	if (entry->is_end)
		return "no callers";
	return entry->row_graph->of_total ? "callers, of its total" : "callers, of its own samples";
}

static void format_branch(const struct browser *browser, const struct entry *entry,
			  struct screen_line *line)
{
	const struct frame *frame = entry->branch.frame;
	size_t width = screen_width(browser->screen);
	SCOPED(strbuf) start = { 0 };

	strbuf_repeat(&start, ' ', 2 * (size_t)MARK_WIDTH);
	if (!entry->forks) {
		strbuf_add_text(&start, label(entry));
		screen_line_add(line, STYLE_DIM, start.at, width, CUT_END);
		return;
	}
	strbuf_printf(&start, "%6.2f%% ",
		      profile_share(shown_event(browser), entry->branch.cost.period));
	if (continues(entry))
		memset(start.at, ' ', start.len);

	size_t most = (width - MIN(width, start.len + NARROWEST_NAME)) / FORK_WIDTH;

	strbuf_repeat(&start, ' ', FORK_WIDTH * MIN(entry->forks - 1, most));
	if (entry->forks - 1 > most)
		strbuf_printf(&start, "+%zu ", entry->forks - 1 - most);
	strbuf_add_text(&start, mark(browser, entry));
	screen_line_add(line, STYLE_PLAIN, start.at, width, CUT_END);
	screen_line_add(line, frame->lacks_function ? STYLE_WARNING : STYLE_PLAIN, frame->function,
			width, CUT_FUNCTION);
	if (frame->inlined)
		screen_line_add(line, STYLE_DIM, INLINED_MARK, width, CUT_END);
	if (frame->line && !frame->lacks_line) {
		screen_line_add(line, STYLE_PLAIN, " ", width, CUT_END);
		screen_line_add(line, STYLE_DIM, frame->line, width, CUT_MIDDLE);
	}
}

/* Leaves the titles on the buffer's first row, and the visible rows after them. */
static void lay_out_rows(const struct browser *browser, size_t end, struct text_buffer *buffer)
{
	const struct outline *outline = &browser->outline;
	size_t width = screen_width(browser->screen);
	SCOPED(ids) rows = { 0 };

	for (size_t i = browser->list.top; i < end; i++) {
		if (!outline->entries.at[i].depth)
			vector_push(&rows, outline->entries.at[i].row);
	}
	for (uint32_t i = 0; i < MIN(outline->row_count, MEASURED_ROWS); i++)
		vector_push(&rows, i);
	report_write_rows(outline->query, &browser->request.style, browser->event, &rows,
			  text_buffer_begin(buffer, MAX(width, MARK_WIDTH + 1) - MARK_WIDTH));
	text_buffer_end(buffer);
}

static void draw_entries(const struct browser *browser, size_t row, bool titled)
{
	const struct list *list = &browser->list;
	size_t end = MIN(list->top + list->height, list->count), next = 1;
	SCOPED(text_buffer) buffer = { 0 };

	lay_out_rows(browser, end, &buffer);
	if (titled) {
		OWNED_MEMORY char *titles = xasprintf("%*s%s", MARK_WIDTH, "", buffer.rows.at[0]);

		screen_put(browser->screen, row++, titles, false);
	}
	for (size_t i = list->top; i < end; i++) {
		const struct entry *entry = &browser->outline.entries.at[i];
		SCOPED(screen_line) line = { 0 };

		if (entry->depth)
			format_branch(browser, entry, &line);
		else
			strbuf_printf(&line.styled, "%s%s", mark(browser, entry),
				      buffer.rows.at[next++]);
		screen_put(browser->screen, row++, line.styled.at, i == list->cursor);
	}
}

static void draw_bottom_bar(const struct browser *browser, size_t row)
{
	const struct outline *outline = &browser->outline;
	size_t notes = outline->query->notes.len, hidden = outline->rows->len - outline->row_count;
	SCOPED(strbuf) keys = { 0 };
	SCOPED(strbuf) place = { 0 };

	if (browser->message.len) {
		screen_put_text(browser->screen, row, STYLE_WARNING, browser->message.at);
		return;
	}
	if (notes)
		strbuf_printf(&keys, "! %zu note%s  ", notes, plural(notes));
	strbuf_printf(&keys, "? keys  q quit  %s/ search  a annotate",
		      shown_event(browser)->has_stacks ? "Enter unfold  " : "");
	if (outline->row_count)
		strbuf_printf(&place, "%u/%zu", outline->entries.at[browser->list.cursor].row + 1,
			      outline->row_count);
	if (hidden)
		strbuf_printf(&place, " (%zu under %g%%)", hidden,
			      browser->request.style.percent_limit.value);
	screen_put_bar(browser->screen, row, keys.at, strbuf_text(&place));
}

void browser_draw(struct browser *browser)
{
	size_t height = screen_height(browser->screen), row = 0;
	bool titled = height >= LOWEST_WITH_TITLES;

	screen_erase(browser->screen);
	if (titled) {
		draw_title(browser);
		row = draw_zoom(browser, draw_metrics(browser, draw_event(browser, 1)));
	}
	if (height >= LOWEST_WITH_SPACE)
		row = notes_put(browser->screen, row, &browser->zoomed.query.notes) + 1;
	list_fit(&browser->list, browser->outline.entries.len, height - row - titled - 1);
	if (browser->list.count)
		draw_entries(browser, row, titled);
	else
		screen_put_text(browser->screen, row, STYLE_DIM, "  no rows");
	if (height > 1)
		draw_bottom_bar(browser, height - 1);
}
