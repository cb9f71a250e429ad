#include "cmd/top/display.h"

#include <errno.h>
#include <signal.h>

#include "cmd/report/tui/browser.h"

#define GRACE_SECONDS 5
/* The browser's first table does not wait for a long delay. */
#define FIRST_REFRESH_NS (400 * NS_PER_MS)

struct feed {
	struct browser_feed base;
	const struct watch *watch;
	char title[256]; /* the browser keeps its address */
	uint64_t due_ns, refreshes;
	struct error *err;
	bool has_failed;
};

/* `said` holds the notes of the table before, which are not repeated. */
static void print_news(const struct watch *watch, const struct notes *notes, struct notes *said)
{
	SCOPED(notes) news = { 0 };

	vector_for_each(const struct note, note, notes)
		if (!notes_have(said, note->text))
			notes_add_copy(&news, "", note);
	text_write_notes(&watch->notes_out, &news);
	notes_release(said);
	notes_append(said, notes);
}

static bool print_table(const struct watch *watch, struct notes *said, struct error *err)
{
	struct monitor *monitor = watch->monitor;
	FILE *file = watch->out.file;
	SCOPED(query) query = { 0 };

	monitor_refresh(monitor);
	query_run(&query, monitor->profile, &watch->query);
	print_news(watch, &query.notes, said);
	text_printf(&watch->out, STYLE_BOLD, "pmt top, %s\n", monitor->heading.at);
	report_write_text(&query, &watch->style, &watch->out);
	if (!monitor->has_ended)
		fputc('\n', file);
	return fflush(file) == 0 || error_set(err, errno, "cannot write to standard output");
}

static void end_target(const struct watch *watch)
{
	struct target *target = watch->monitor->sampler->target;
	uint64_t deadline_ns = clock_now_ns() + GRACE_SECONDS * NS_PER_SECOND;
	SCOPED(notes) notes = { 0 };
	struct error ignored;

	target_stop(target);
	if (target_wait(target, NULL, 0, deadline_ns, &ignored) != TARGET_DEADLINE)
		return;
	kill(target_pid(target), SIGKILL);
	target_wait(target, NULL, 0, NO_DEADLINE, &ignored);
	notes_add(&notes, "the command was killed, as it outlived SIGTERM by %d s", GRACE_SECONDS);
	text_write_notes(&watch->notes_out, &notes);
}

static bool print_all_tables(const struct watch *watch, struct error *err)
{
	struct monitor *monitor = watch->monitor;
	SCOPED(notes) said = { 0 };

	for (uint64_t count = 1; !monitor->has_ended; count++) {
		if (!monitor_follow(monitor, clock_now_ns() + watch->delay_ns, err) ||
		    (count == watch->refreshes && !monitor_stop(monitor, err)) ||
		    !print_table(watch, &said, err))
			return false;
	}
	return true;
}

static bool watch_as_text(const struct watch *watch, struct error *err)
{
	bool printed = print_all_tables(watch, err);

	end_target(watch);
	return printed;
}

static bool feed_follow(struct screen_chore *chore)
{
	struct feed *feed = CONTAINER_OF(chore, struct feed, base.chore);
	const struct watch *watch = feed->watch;

	capture_trim(watch->capture);
	if (!monitor_follow(watch->monitor, 0, feed->err))
		feed->has_failed = true;
	return !feed->has_failed && !watch->monitor->has_ended &&
	       (!watch->refreshes || feed->refreshes < watch->refreshes);
}

static const struct profile *renew(struct feed *feed, uint64_t delay_ns)
{
	struct monitor *monitor = feed->watch->monitor;

	monitor_refresh(monitor);
	snprintf(feed->title, sizeof(feed->title), "%s", monitor->heading.at);
	feed->due_ns = clock_now_ns() + delay_ns;
	return monitor->profile;
}

static const struct profile *feed_refresh(struct browser_feed *base)
{
	struct feed *feed = CONTAINER_OF(base, struct feed, base);

	if (clock_now_ns() < feed->due_ns)
		return NULL;
	feed->refreshes++;
	return renew(feed, feed->watch->delay_ns);
}

static bool browse(const struct watch *watch, struct error *err)
{
	struct feed feed = { { { feed_follow }, feed_refresh }, watch, .err = err };
	struct browser_request request = {
		.title = feed.title,
		.profile = renew(&feed, MIN(watch->delay_ns, FIRST_REFRESH_NS)),
		.query = watch->query,
		.style = watch->style,
		.feed = &feed.base,
	};

	return browser_run(&request, err) && !feed.has_failed && monitor_stop(watch->monitor, err);
}

static bool watch_on_screen(const struct watch *watch, struct error *err)
{
	bool browsed = browse(watch, err);
	SCOPED(notes) said = { 0 };

	end_target(watch);
	capture_replay(watch->capture, &watch->out);
	return browsed && print_table(watch, &said, err);
}

bool watch_run(const struct watch *watch, struct error *err)
{
	return watch->on_screen ? watch_on_screen(watch, err) : watch_as_text(watch, err);
}
