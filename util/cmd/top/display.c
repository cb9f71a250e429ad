/* The refresh loop of pmt top, in the browser or as printed tables. */
#include "cmd/top/display.h"

#include <errno.h>
#include <signal.h>

#include "cmd/report/tui/browser.h"

#define GRACE_SECONDS 5
/* The browser's first table does not wait for a long delay. */
#define FIRST_REFRESH_NS (400 * NS_PER_MS)

struct feed {
	struct browser_feed base;
	const struct display *display;
	char title[256]; /* the browser keeps its address */
	uint64_t due_ns, refreshes;
	struct error *err;
	bool has_failed;
};

/* `printed` holds the notes of the table before, which are not repeated. */
static void print_new_notes(const struct display *display, const struct notes *notes,
			    struct notes *printed)
{
	SCOPED(notes) news = { 0 };

	vector_for_each(const struct note, note, notes)
		if (!notes_have(printed, note))
			notes_add_copy(&news, "", note);
	text_write_notes(&display->notes_out, &news);
	notes_release(printed);
	notes_append(printed, notes);
}

static bool print_table(const struct display *display, struct notes *printed, struct error *err)
{
	struct collector *collector = display->collector;
	FILE *file = display->out.file;
	SCOPED(query) query = { 0 };

	collector_refresh(collector);
	query_run(&query, collector->profile, &display->query);
	print_new_notes(display, &query.notes, printed);
	text_printf(&display->out, STYLE_BOLD, "pmt top, %s\n", collector->heading.at);
	report_write_text(&query, &display->style, &display->out);
	if (!collector->has_ended)
		fputc('\n', file);
	return fflush(file) == 0 || error_set(err, errno, "cannot write to standard output");
}

static void end_target(const struct display *display)
{
	struct target *target = display->collector->sampler->target;
	uint64_t deadline_ns = clock_now_ns() + GRACE_SECONDS * NS_PER_SECOND;
	SCOPED(notes) notes = { 0 };
	struct error ignored;

	target_stop(target);
	if (target_wait(target, NULL, 0, deadline_ns, &ignored) != TARGET_DEADLINE)
		return;
	kill(target_pid(target), SIGKILL);
	target_wait(target, NULL, 0, NO_DEADLINE, &ignored);
	notes_add(&notes, NOTE_INFO, "killed command",
		  "the command was killed, as it outlived SIGTERM by %d s", GRACE_SECONDS);
	text_write_notes(&display->notes_out, &notes);
}

static bool print_all_tables(const struct display *display, struct error *err)
{
	struct collector *collector = display->collector;
	SCOPED(notes) printed = { 0 };

	for (uint64_t count = 1; !collector->has_ended; count++) {
		if (!collector_follow(collector, clock_now_ns() + display->delay_ns, err) ||
		    (count == display->refreshes && !collector_stop(collector, err)) ||
		    !print_table(display, &printed, err))
			return false;
	}
	return true;
}

static bool display_as_text(const struct display *display, struct error *err)
{
	bool printed = print_all_tables(display, err);

	end_target(display);
	return printed;
}

static bool feed_follow(struct idle_callback *idle)
{
	struct feed *feed = CONTAINER_OF(idle, struct feed, base.idle);
	const struct display *display = feed->display;

	capture_trim(display->capture);
	if (!collector_follow(display->collector, 0, feed->err))
		feed->has_failed = true;
	return !feed->has_failed && !display->collector->has_ended &&
	       (!display->refreshes || feed->refreshes < display->refreshes);
}

static const struct profile *renew(struct feed *feed, uint64_t delay_ns)
{
	struct collector *collector = feed->display->collector;

	collector_refresh(collector);
	snprintf(feed->title, sizeof(feed->title), "%s", collector->heading.at);
	feed->due_ns = clock_now_ns() + delay_ns;
	return collector->profile;
}

static const struct profile *feed_refresh(struct browser_feed *base)
{
	struct feed *feed = CONTAINER_OF(base, struct feed, base);

	if (clock_now_ns() < feed->due_ns)
		return NULL;
	feed->refreshes++;
	return renew(feed, feed->display->delay_ns);
}

static bool browse(const struct display *display, struct error *err)
{
	struct feed feed = { { { feed_follow }, feed_refresh }, display, .err = err };
	struct browser_request request = {
		.title = feed.title,
		.profile = renew(&feed, MIN(display->delay_ns, FIRST_REFRESH_NS)),
		.query = display->query,
		.style = display->style,
		.feed = &feed.base,
	};

	return browser_run(&request, err) && !feed.has_failed &&
	       collector_stop(display->collector, err);
}

static bool display_on_screen(const struct display *display, struct error *err)
{
	bool browsed = browse(display, err);
	SCOPED(notes) printed = { 0 };

	end_target(display);
	capture_replay(display->capture, &display->out);
	return browsed && print_table(display, &printed, err);
}

bool display_run(const struct display *display, struct error *err)
{
	return display->on_screen ? display_on_screen(display, err) : display_as_text(display, err);
}
