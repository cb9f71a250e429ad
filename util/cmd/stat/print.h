/* Prints counts as text, or in perf's CSV and JSON layouts. The caller checks the stream. */
#pragma once

#include "base/table/text.h"
#include "cmd/stat/counts.h"
#include "pmu/metric/plan.h"

enum stat_format { STAT_TEXT, STAT_CSV, STAT_JSON };

struct stat_view {
	enum stat_format format;
	const char *separator; /* for CSV */
	const char *subject; /* what was measured, for the heading of text */
	bool in_blocks; /* text gives each row a block like the total's, not one line */
	const struct metric_plan *metrics; /* or NULL */
	size_t hidden_names; /* how many names at the end of the list text leaves out */
	const struct target_request *target; /* for the record command that TopDown suggests */
	const char *model; /* for that command too: --model, or NULL */
	const struct text_output *out;
};

/* The counter rows, the times unless the counts are of an interval, and then the metrics. */
void stat_write_counts(const struct stat_view *view, const struct counts *counts);
/* Writes notes in the view's format, so that they can follow the counts in one stream. */
void stat_write_notes(const struct stat_view *view, const struct notes *notes);
/* Writes only the notes without which a file of the counts would mislead. */
void stat_write_essential_notes(const struct stat_view *view, const struct counts *counts);
/* Adds a note for each event, with its encoding and its raw value. */
void stat_describe_events(const struct counts *counts, struct notes *notes);
