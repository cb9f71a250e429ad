/*
 * The options that choose metrics, and with them the events that stat counts. They borrow their
 * text from argv.
 */
#pragma once

#include "cmd/common/event_options.h"
#include "cmd/stat/run.h"

struct metric_options {
	struct strings lists;
	bool topdown, drill, no_multiplex;
	uint32_t topdown_level;
	int detail;
};

extern const struct option_spec metric_option_specs[];

static inline bool metric_options_want_tree(const struct metric_options *options)
{
	return options->topdown || options->topdown_level || options->drill;
}

/* What is counted without -e, and what each -d adds. */
struct stat_events {
	const char *plain, *with_metrics; /* either may be NULL */
	int plain_detail; /* how many -d go with `plain` */
	const char *detailed[3];
};

extern const struct stat_events measured_stat_events, simulated_stat_events;

/* Resolves -e, or else the events that are counted by default, and then those of -d. */
bool metric_options_resolve_events(const struct metric_options *options,
				   const struct event_options *chosen,
				   const struct stat_events *defaults, bool no_defaults,
				   struct host *host, struct event_list *events, struct error *err);
/* Completes a request whose target and aggregation are set, and appends the metrics' events. */
bool metric_options_apply(const struct metric_options *options, const struct event_options *chosen,
			  struct host *host, struct event_list *events, struct metric_plan *plan,
			  struct run_request *run, struct error *err);
