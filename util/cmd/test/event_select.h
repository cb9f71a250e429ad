/*
 * The events that the user asked to test. Beside all that event_list_parse() takes, a list may hold
 * globs for the names in the catalog. A selection starts as { 0 } and borrows from the host. One
 * thread.
 */
#pragma once

#include "cmd/test/selftest.h"

/* What one glob matched: names `first` to `end - 1`. */
struct glob_span {
	const char *glob;
	size_t first, end;
};

struct event_selection {
	struct event_list events;
	VECTOR(struct glob_span) globs;
};

bool event_selection_add(struct event_selection *selection, const char *list, struct host *host,
			 struct error *err);
/* Adds the 50 generic events that the kernel has had since 2.6.31. */
bool event_selection_add_classic(struct event_selection *selection, struct host *host,
				 struct error *err);
/* Fails if an event that was named did not tick, or none of those that a glob matched. */
bool event_selection_check_ticking(const struct event_selection *selection,
				   const struct selftest *selftest, struct error *err);
void event_selection_release(struct event_selection *selection);
