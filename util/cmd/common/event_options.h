/*
 * The options that choose events, for every command that measures. They borrow their text from
 * argv.
 */
#pragma once

#include "base/cli/option.h"
#include "pmu/event/event.h"

struct event_filter {
	const char *text;
	size_t list; /* the index of the -e that it follows */
};

struct event_options {
	struct strings lists;
	VECTOR(struct event_filter) filters;
	const char *model;
	const char *cputype; /* set by a command that has --cputype */
};

extern const struct option_spec event_option_specs[];

/* Applies --model to the machine, then parses each -e, or else any `defaults`, into `events`. */
bool event_options_resolve(const struct event_options *options, const char *defaults,
			   struct host *host, struct event_list *events, struct error *err);
