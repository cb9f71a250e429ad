/* A report that the user moves through, on a screen of its own. For the main thread. */
#pragma once

#include "cmd/report/print.h"
#include "cmd/report/tui/screen.h"

/* What a browser can zoom into and unfold: a set of enum profile_detail. */
#define BROWSER_DETAILS (DETAIL_COMM | DETAIL_THREAD | DETAIL_CODE | DETAIL_STACKS)

/* The source of a profile that goes on growing. */
struct browser_feed {
	/* Runs ten times a second, whatever is shown, and must leave the shown profile as it is. */
	struct idle_callback idle;
	/*
	 * Returns the profile to show from now on, or NULL if it is not time yet. Only here may
	 * the last one be changed or freed. It is not called while the user holds the view still.
	 */
	const struct profile *(*refresh)(struct browser_feed *feed);
};

/* All of it is borrowed. */
struct browser_request {
	const char *title; /* read at every redraw, so a feed may rewrite it */
	const struct profile *profile; /* with BROWSER_DETAILS, and those of `query` */
	struct query_request query;
	struct report_style style;
	struct browser_feed *feed; /* or NULL */
	const struct strings *metrics; /* of -M, if events are side by side; otherwise NULL */
};

/* Returns when the user quits, or the feed ends, with the terminal restored. */
bool browser_run(const struct browser_request *request, struct error *err);
