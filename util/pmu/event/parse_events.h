/* Parses what follows -e into an event_list. One thread. */
#pragma once

#include "pmu/event/event.h"

/* Appends a list as typed after -e. After a failure, the list is fit only for release. */
bool event_list_parse(struct event_list *list, struct host *host, const char *text,
		      struct error *err);
/* Sets --filter on the tracepoints from event `first` on. Fails if there is none. */
bool event_list_set_filter(struct event_list *list, size_t first, const char *filter,
			   struct error *err);
