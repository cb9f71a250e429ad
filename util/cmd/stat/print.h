/*
 * Counts for people, and in perf's CSV and JSON layouts. It keeps nothing, and the caller checks
 * the stream.
 */
#pragma once

#include "base/table/text.h"
#include "cmd/stat/counts.h"
#include "pmu/metric/plan.h"

enum stat_format { STAT_TEXT, STAT_CSV, STAT_JSON };

struct stat_view {
	enum stat_format format;
	const char *separator; /* for CSV */
	const char *subject; /* what was measured, for the heading of text */
	bool in_blocks; /* text gives each scope a block like the total's, and not one line */
	const struct metric_plan *metrics; /* or NULL */
	size_t hidden_names; /* so many, at the end of the list, are left out of text */
	const struct target_request *target; /* with a tree: for the command that it suggests */
	const char *model; /* for that command too: what --model named, or NULL */
	const struct text_output *out;
};

/* The counter rows, the times unless the counts are of an interval, and then the metrics. */
void stat_write_counts(const struct stat_view *view, const struct counts *counts);
/* In the view's format, so that they can follow the counts in one stream. */
void stat_write_notes(const struct stat_view *view, const struct notes *notes);
/* Of the notes, those without which a file of the counts would mislead. */
void stat_write_essential_notes(const struct stat_view *view, const struct counts *counts);
/* Adds a note for each event, with its encoding and its reading before any scaling. */
void stat_describe_events(const struct counts *counts, struct notes *notes);
