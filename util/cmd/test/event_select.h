/*
 * The events that the user asked to test. Beside all that event_list_parse() takes, a list may hold
 * globs for the names in the catalog. A choice starts as { 0 } and borrows from the machine. One
 * thread.
 */
#pragma once

#include "cmd/test/selftest.h"

/* What one glob matched: names `first` to `end - 1`. */
struct glob_span {
	const char *glob;
	size_t first, end;
};

struct choice {
	struct event_list events;
	VECTOR(struct glob_span) globs;
};

bool choice_add(struct choice *choice, const char *list, struct machine *machine,
		struct error *err);
/* Adds the 50 generic events that the kernel has had since 2.6.31. */
bool choice_add_classic(struct choice *choice, struct machine *machine, struct error *err);
/* Fails if an event that was named did not tick, or none of those that a glob matched. */
bool choice_check_ticking(const struct choice *choice, const struct selftest *selftest,
			  struct error *err);
void choice_release(struct choice *choice);
