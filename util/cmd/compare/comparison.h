/*
 * Several commands, the metrics of their runs, and how each command differs from the first. A
 * comparison starts as { 0 }, borrows its events and commands, and owns the rest. One thread.
 */
#pragma once

#include "cmd/stat/run.h"
#include "cmd/stat/statistics.h"

#define BASELINE 0

struct compared_command {
	const char *label; /* "A", "B"... */
	const char *text; /* as typed */
	char *const *argv;
};

/* One metric of one command. Values are raw: multiply by the metric's scale. */
struct measurement {
	VECTOR(double) values; /* one for each run; NAN where it gave none */
	const char *missing; /* why some run gave none, or NULL */
	const char *source, *covers; /* as in struct count_facts */
	bool scaled, user_only, is_partial;
	bool is_upper_bound; /* the true value may be less */
	/* Set by the end of comparison_run(). */
	struct stats stats;
	bool is_compared; /* `change` is valid */
	struct change change;
	enum limit_verdict verdict; /* LIMIT_KEPT also if there is no limit */
};

enum compare_metric_kind { COMPARE_EVENT, COMPARE_WALL_TIME, COMPARE_PEAK_MEMORY };

struct compare_metric {
	enum compare_metric_kind kind;
	const char *name;
	const char *unit; /* or "" */
	double scale;
	size_t event_name; /* its index among the events' names */
	bool has_limit;
	double limit_percent;
	struct measurement *measurements; /* one for each command */
};

struct comparison {
	VECTOR(struct compared_command) commands;
	VECTOR(struct compare_metric) metrics;
	/* Runs of each command: `first_runs`, and up to `most_runs` to decide a limit. */
	uint32_t warmups, first_runs, most_runs;
	uint32_t runs; /* how many were made */
	double confidence; /* of each interval, from 0 to 1 */
	const char *simulation; /* as in struct counts */
	int stop_signal; /* the signal that ended it early, or 0 */
	struct notes notes;
	struct arena arena;
};

/* Add all commands before the first metric. */
void comparison_add_command(struct comparison *comparison, const char *text, char *const *argv);
/* Adds wall time and peak memory. */
void comparison_add_usage(struct comparison *comparison);
/* Adds the names of `events` from `first` on. */
void comparison_add_events(struct comparison *comparison, const struct event_list *events,
			   size_t first);
void comparison_release(struct comparison *comparison);

struct comparison_observer {
	void (*before_run)(void *context, uint64_t done, uint64_t total);
	void *context;
};

/*
 * Runs `request` with each command in turn, round after round, and computes the changes. Fails if a
 * run does, if a metric with a limit cannot be measured, or if a signal leaves under two rounds.
 * For the main thread.
 */
bool comparison_run(struct comparison *comparison, const struct run_request *request,
		    struct host *host, struct comparison_observer observer, struct error *err);

/* Whether any command has a value for the metric. */
bool compare_metric_is_measured(const struct comparison *comparison,
				const struct compare_metric *metric);
/* The worst verdict of any command against any limit. */
enum limit_verdict comparison_verdict(const struct comparison *comparison);
