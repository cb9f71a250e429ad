/* The browser's main loop, and what each key does. */
#include "cmd/report/tui/annotation.h"
#include "cmd/report/tui/browser_private.h"

static void tell(struct browser *browser, const char *text)
{
	strbuf_add_text(&browser->message, text);
}

static void tell_error(struct browser *browser, const struct error *err)
{
	SCOPED(notes) notes = { 0 };

	notes_add_error(&notes, "error", err);
	tell(browser, notes.at->text);
	if (notes.at->hint)
		strbuf_printf(&browser->message, "; %s", notes.at->hint);
}

static bool has_stacks(const struct browser *browser)
{
	return browser->request.profile->events.at[browser->event].has_stacks;
}

static const struct entry *chosen_entry(const struct browser *browser)
{
	return &browser->outline.entries.at[browser->list.cursor];
}

static void show_event(struct browser *browser)
{
	outline_reset(&browser->outline, &browser->zoomed.query, browser->event,
		      browser->request.style.percent_limit.value);
}

/* Only the metrics can fail, and they do so the first time or never. */
static bool try_query(struct browser *browser, struct error *err)
{
	const struct profile *profile = browser->request.profile;

	browser->request.query.graphs = profile_has_stacks(profile);
	zoomed_query_run(&browser->zoomed, profile, &browser->request.query, &browser->zoom);
	if (browser->request.metrics) {
		report_group_release(&browser->group);
		if (!report_group_init(&browser->group, &browser->zoomed.query, browser->event,
				       browser->request.metrics, err))
			return false;
		browser->request.style.group = &browser->group;
		browser->event = browser->group.events.at->index;
	}
	show_event(browser);
	return true;
}

static void run_query(struct browser *browser)
{
	struct error ignored;

	try_query(browser, &ignored);
}

static void show_busy(struct browser *browser)
{
	screen_put_bar(browser->screen, screen_height(browser->screen) - 1, "working...", "");
	screen_flush(browser->screen);
}

static void start_over(struct browser *browser)
{
	show_busy(browser);
	run_query(browser);
	browser->list.cursor = 0;
}

static bool check_stacks(struct browser *browser)
{
	if (!has_stacks(browser))
		tell(browser, "there are no stacks: they take -g when sampling");
	return has_stacks(browser);
}

static bool check_graph(struct browser *browser)
{
	if (!check_stacks(browser))
		return false;
	if (!row_is_of_other_events(&browser->outline.rows->at[chosen_entry(browser)->row]))
		return true;
	tell(browser, "the first event has no samples here: Tab puts the next one first");
	return false;
}

static void unfold(struct browser *browser, int press)
{
	if (!check_graph(browser))
		return;
	if (!chosen_entry(browser)->open)
		outline_unfold(&browser->outline, browser->list.cursor);
	else if (press == PRESS_ENTER)
		outline_fold(&browser->outline, browser->list.cursor);
	else
		browser->list.cursor++;
}

static void fold(struct browser *browser, int press)
{
	const struct entry *entry = chosen_entry(browser);

	(void)press;
	if (!entry->open)
		browser->list.cursor = outline_ancestor(&browser->outline, browser->list.cursor,
							entry->depth);
	/* A label alone would say nothing. */
	if (chosen_entry(browser)->depth == LABEL_DEPTH)
		browser->list.cursor--;
	outline_fold(&browser->outline, browser->list.cursor);
}

static void relate(struct browser *browser, int press)
{
	if (!check_graph(browser))
		return;
	browser->list.cursor = outline_ancestor(&browser->outline, browser->list.cursor,
						LABEL_DEPTH);
	outline_relate(&browser->outline, browser->list.cursor,
		       press == 'c' ? RELATION_CALLERS : RELATION_CALLEES);
}

static void search(struct browser *browser, int press)
{
	size_t count = browser->outline.entries.len, step = press == 'N' ? count - 1 : 1;

	if (press == '/' || !browser->search.len) {
		SCOPED(strbuf) typed = { 0 };

		if (!prompt_ask(browser->screen, "/", &typed) || !typed.len)
			return;
		strbuf_truncate(&browser->search, 0);
		strbuf_add_text(&browser->search, typed.at);
	}

	size_t index = (browser->list.cursor + (press == '/' ? 0 : step)) % count;

	for (size_t tried = 0; tried < count; tried++, index = (index + step) % count) {
		if (outline_matches(&browser->outline, index, browser->search.at)) {
			browser->list.cursor = index;
			return;
		}
	}
	strbuf_printf(&browser->message, "no name holds '%s'", browser->search.at);
}

static void swap_order(struct browser *browser, int press)
{
	enum totals *totals = &browser->request.query.totals;

	(void)press;
	if (*totals != TOTALS_FIRST && !check_stacks(browser))
		return;
	*totals = *totals == TOTALS_FIRST ? browser->totals_by_self : TOTALS_FIRST;
	start_over(browser);
}

static bool is_loaded(const struct browser *browser, const struct sort_order *order)
{
	unsigned missing = order->details & ~browser->details;

	/* A hardware event tells the kind of core without the CPU. */
	if (missing != DETAIL_CPU || sort_order_has(order, "cpu"))
		return !missing;
	vector_for_each(const struct sample_key, key, &browser->request.profile->keys) {
		if (key->event == browser->event && !key->cputype)
			return false;
	}
	return true;
}

/* Offers the keys that every profile in the browser has the details for. */
static bool ask_for_keys(struct browser *browser, struct strbuf *typed)
{
	SCOPED(strings) names = { 0 };
	SCOPED(strbuf) list = { 0 };

	sort_key_add_names(&names);
	vector_for_each(const char *, name, &names) {
		if (!(sort_key_find(*name)->details & ~BROWSER_DETAILS))
			strbuf_add_item(&list, ",", *name);
	}

	OWNED_MEMORY char *question = xasprintf("group by (%s): ", list.at);

	return prompt_ask(browser->screen, question, typed);
}

static void regroup(struct browser *browser, int press)
{
	SCOPED(strbuf) typed = { 0 };
	struct sort_order order = { 0 };
	struct error err;

	(void)press;
	if (!ask_for_keys(browser, &typed))
		return;
	if (!sort_order_parse(&order, typed.len ? typed.at : DEFAULT_SORT, &err)) {
		tell_error(browser, &err);
	} else if (!is_loaded(browser, &order)) {
		strbuf_printf(&browser->message, "that was not loaded: start with --sort %s",
			      typed.at);
	} else {
		browser->request.query.order = order;
		start_over(browser);
	}
}

static void switch_event(struct browser *browser, int press)
{
	const struct profile *profile = browser->request.profile;
	size_t count = profile->events.len, event = browser->event;

	do
		event = (event + (press == PRESS_TAB ? 1 : count - 1)) % count;
	while (event != browser->event && !profile_event_is_shown(&profile->events.at[event]));
	if (event == browser->event) {
		tell(browser, "there is no other event");
		return;
	}
	browser->event = event;
	browser->list.cursor = 0;
	if (browser->request.metrics)
		start_over(browser);
	else
		show_event(browser);
}

struct thread_menu {
	const struct browser *browser;
	struct query query;
};

static void thread_menu_release(struct thread_menu *menu)
{
	query_release(&menu->query);
}

static void write_threads(const void *subject, const struct text_output *out)
{
	const struct thread_menu *menu = subject;
	const struct browser *browser = menu->browser;
	struct report_style style = browser->request.style;
	SCOPED(ids) rows = { 0 };

	style.group = NULL;
	for (uint32_t i = 0; i < menu->query.events.at[browser->event].len; i++)
		vector_push(&rows, i);
	report_write_rows(&menu->query, &style, browser->event, &rows, out);
}

/* A row may stand for many threads, so the user chooses among them all. */
static void zoom_to_thread(struct browser *browser, int press)
{
	const struct sample_key *sample =
		browser->outline.rows->at[chosen_entry(browser)->row].sample;
	const struct filter *filter = browser->request.query.filter;
	struct query_request request = { .filter = filter };
	struct error unused;
	SCOPED(thread_menu) menu = { browser };
	struct page page = { "Zoom to a thread", write_threads, &menu, 1, .is_menu = true };

	(void)press;
	sort_order_parse(&request.order, "tid", &unused);
	query_run(&menu.query, browser->request.profile, &request);

	const struct query_rows *threads = &menu.query.events.at[browser->event];

	if (!threads->len) {
		tell(browser, "this event has no samples");
		return;
	}
	for (size_t i = 0; i < threads->len; i++) {
		if (threads->at[i].sample->tid == sample->tid)
			page.choice = i;
	}
	if (!page_show(browser->screen, &page))
		return;
	sample = threads->at[page.choice].sample;
	free(browser->zoom.comm);
	browser->zoom = (struct zoom){ true, sample->tid,
				       xstrdup(report_task_comm(&request.order, sample)),
				       browser->zoom.dso };
	start_over(browser);
}

static void zoom_to_dso(struct browser *browser, int press)
{
	const struct sort_order *order = &browser->request.query.order;

	(void)press;
	if (chosen_entry(browser)->depth <= LABEL_DEPTH && !(order->details & DETAIL_CODE)) {
		tell(browser, "this row is of no one module: press S, and group by dso");
		return;
	}

	const struct frame *frame = outline_frame(&browser->outline, browser->list.cursor);

	if (browser->zoom.dso)
		free(take(&browser->zoom.dso));
	else
		browser->zoom.dso = xstrdup(frame->dso);
	start_over(browser);
}

static void zoom_out(struct browser *browser, int press)
{
	(void)press;
	if (browser->zoom.dso)
		free(take(&browser->zoom.dso));
	else if (browser->zoom.has_thread)
		zoom_release(&browser->zoom);
	else
		return;
	start_over(browser);
}

static void annotate(struct browser *browser, int press)
{
	struct error err;

	(void)press;
	if (chosen_entry(browser)->depth <= LABEL_DEPTH &&
	    !browser->request.query.order.has_function) {
		tell(browser, "this row is of no one function: press S, and group by sym");
		return;
	}
	show_busy(browser);
	if (!annotation_show(browser->screen, &browser->zoomed.query, browser->event,
			     outline_frame(&browser->outline, browser->list.cursor), &err))
		tell_error(browser, &err);
}

static void show_notes(struct browser *browser, int press)
{
	(void)press;
	if (browser->zoomed.query.notes.len)
		notes_show(browser->screen, &browser->zoomed.query.notes);
	else
		tell(browser, "there are no notes");
}

static void pause_feed(struct browser *browser, int press)
{
	(void)press;
	browser->paused = !browser->paused;
}

static void show_keys(struct browser *browser, int press)
{
	static const struct key_help keys[] = {
		{ "p", "pause, or go on" },
		{ "↑ ↓  k j", "move; also PgUp, PgDn, Home and End" },
		{ "Enter", "unfold or fold; also → and ←" },
		{ "c", "show the row's callers" },
		{ "e", "show the row's callees" },
		{ "/", "search the names; n finds the next, N the one before" },
		{ "s", "order by self or by total" },
		{ "S", "group by other keys, as --sort does" },
		{ "t", "zoom to a thread" },
		{ "d", "zoom to this module, or back" },
		{ "Esc", "zoom out" },
		{ "Tab", "show the next event" },
		{ "a", "annotate this function" },
		{ "!", "show the notes in full" },
		{ "q", "go back, or quit" },
		{ 0 },
	};

	(void)press;
	help_show(browser->screen, browser->request.feed ? keys : keys + 1);
}

static const struct binding {
	int presses[4];
	void (*act)(struct browser *browser, int press);
	bool needs_row;
} bindings[] = {
	{ { PRESS_ENTER, PRESS_RIGHT, 'l', '+' }, unfold, true },
	{ { PRESS_LEFT, 'h', '-' }, fold, true },
	{ { 'c', 'e' }, relate, true },
	{ { '/', 'n', 'N' }, search, true },
	{ { 's' }, swap_order },
	{ { 'S' }, regroup },
	{ { 't' }, zoom_to_thread, true },
	{ { 'd' }, zoom_to_dso, true },
	{ { PRESS_ESCAPE, PRESS_BACKSPACE }, zoom_out },
	{ { PRESS_TAB, PRESS_BACK_TAB }, switch_event },
	{ { 'a' }, annotate, true },
	{ { '!' }, show_notes },
	{ { 'p' }, pause_feed },
	{ { '?' }, show_keys },
};

static void handle_key(struct browser *browser, int press)
{
	strbuf_truncate(&browser->message, 0);
	if (list_move(&browser->list, press))
		return;
	for (const struct binding *binding = bindings; binding < bindings + ARRAY_SIZE(bindings);
	     binding++) {
		for (size_t i = 0; i < ARRAY_SIZE(binding->presses); i++) {
			if (binding->presses[i] == press &&
			    (browser->list.count || !binding->needs_row))
				binding->act(browser, press);
		}
	}
}

static void refresh(struct browser *browser)
{
	struct browser_feed *feed = browser->request.feed;
	const struct profile *profile = feed && !browser_is_held(browser) ? feed->refresh(feed) :
									    NULL;

	if (!profile)
		return;
	browser->request.profile = profile;
	run_query(browser);
}

/* The first that has samples, or else the first that is shown. */
static size_t first_event(const struct profile *profile)
{
	size_t first = 0;

	for (size_t i = profile->events.len; i--;) {
		const struct profile_event *event = &profile->events.at[i];

		if (event->period ||
		    (profile_event_is_shown(event) && !profile->events.at[first].period))
			first = i;
	}
	return first;
}

static void browser_release(struct browser *browser)
{
	screen_free(browser->screen);
	outline_release(&browser->outline);
	report_group_release(&browser->group);
	zoomed_query_release(&browser->zoomed);
	zoom_release(&browser->zoom);
	strbuf_release(&browser->search);
	strbuf_release(&browser->message);
}

bool browser_run(const struct browser_request *request, struct error *err)
{
	SCOPED(browser) browser = {
		.request = *request,
		.details = BROWSER_DETAILS | query_details(&request->query),
		.totals_by_self = request->query.totals == TOTALS_NONE ? TOTALS_NONE : TOTALS_SHOWN,
		.event = first_event(request->profile),
	};

	if (!request->profile->events.len)
		return error_set(err, 0, "there are no events to browse");
	if (!try_query(&browser, err))
		return false;
	browser.screen = screen_open(request->feed ? &request->feed->idle : NULL, err);
	if (!browser.screen)
		return false;
	for (;;) {
		browser_draw(&browser);

		int press = screen_key(browser.screen);

		if (press == 'q' || press == PRESS_CLOSED)
			return true;
		if (press != PRESS_NONE)
			handle_key(&browser, press);
		refresh(&browser);
	}
}
