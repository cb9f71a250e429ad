/* Draws and erases the progress line. */
#include "base/cli/progress.h"

#include <math.h>

#include "base/cli/output.h"
#include "base/clock.h"
#include "base/table/table.h"

#define REDRAW_NS (100 * NS_PER_MS)
#define ERASE_TO_END "\033[K"

void progress_init(struct progress *progress, const char *label, uint64_t delay_ns)
{
	uint64_t now_ns = clock_now_ns();

	*progress = (struct progress){ terminal_output(stderr), label, now_ns, now_ns + delay_ns };
	if (!terminal_is_capable())
		progress->out.width = 0;
}

static void add_time_left(struct strbuf *line, double seconds)
{
	if (seconds < 100)
		strbuf_printf(line, ", %.0f s left", ceil(seconds));
	else
		strbuf_printf(line, ", %.0f min left", seconds / 60);
}

static void draw(struct progress *progress, double share, uint64_t elapsed_ns)
{
	SCOPED(strbuf) line = { 0 };

	text_escape(progress->label, &line);
	strbuf_add_text(&line, " [");
	cell_format_for_people(&(struct cell){ CELL_REAL, .real = 100 * share }, UNIT_BAR, &line);
	strbuf_printf(&line, "] %.0f%%", floor(100 * share));
	if (share > 0)
		add_time_left(&line, (double)elapsed_ns / NS_PER_SECOND * (1 - share) / share);
	/* A line that reached the last column would wrap, and could not be erased. */
	text_shorten(&line, progress->out.width - 1, CUT_END);
	fprintf(stderr, "\r%s" ERASE_TO_END, line.at);
	fflush(stderr);
	progress->is_drawn = true;
}

void progress_update(struct progress *progress, uint64_t done, uint64_t total)
{
	if (!progress->out.width || !total)
		return;

	uint64_t now_ns = clock_now_ns();

	if (now_ns < progress->next_draw_ns)
		return;
	progress->next_draw_ns = now_ns + REDRAW_NS;

	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	if (foreground <= 0 || foreground == getpgrp())
		draw(progress, fmin((double)done / (double)total, 1), now_ns - progress->start_ns);
}

void progress_release(struct progress *progress)
{
	if (!progress->is_drawn)
		return;
	fputs("\r" ERASE_TO_END, stderr);
	fflush(stderr);
	progress->is_drawn = false;
}
