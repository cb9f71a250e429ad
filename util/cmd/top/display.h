/* Shows a collector's profile again and again, until it is time to stop. For the main thread. */
#pragma once

#include "cmd/report/print.h"
#include "cmd/top/capture_output.h"
#include "cmd/top/collector.h"

/* All of it is borrowed. */
struct display {
	struct collector *collector; /* of a target that has started */
	struct capture *capture;
	struct query_request query;
	struct report_style style;
	uint64_t delay_ns;
	uint64_t refreshes; /* 0 for no limit */
	bool on_screen; /* in the browser, and not as printed tables */
	struct text_output out, notes_out;
};

/* Runs the refresh loop. Then it ends a command that still runs, and prints a last table. */
bool display_run(const struct display *display, struct error *err);
