/*
 * What the browser's keys change, and its drawing reads. It owns all but its request. For the main
 * thread.
 */
#pragma once

#include "cmd/report/tui/browser.h"
#include "cmd/report/tui/outline.h"
#include "cmd/report/tui/widgets.h"
#include "cmd/report/tui/zoom.h"

struct browser {
	struct screen *screen;
	struct browser_request request; /* with the profile and the order as they are now */
	unsigned details; /* that the profile is known to have */
	enum totals totals_by_self; /* what to go back to from TOTALS_FIRST */
	size_t event;
	struct zoom zoom;
	struct zoomed_query zoomed;
	struct report_group group; /* of that query, if events are side by side */
	struct outline outline;
	struct list list;
	bool paused;
	struct strbuf search;
	struct strbuf message; /* shown until the next key */
};

void browser_draw(struct browser *browser);

/* A feed must wait while the user reads what a new profile would fold away. */
static inline bool browser_is_held(const struct browser *browser)
{
	return browser->paused || browser->outline.entries.len > browser->outline.row_count;
}
