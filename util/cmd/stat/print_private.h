/* What stat's output formats share: which lines there are, and their numbers. */
#pragma once

#include "base/table/table.h"
#include "cmd/stat/derived.h"
#include "cmd/stat/print.h"

#define RUN_TIME_COUNT 3
#define STAT_INTERVAL_DECIMALS 9
/* Holds "<not supported>", so that times and metrics line up under the counts. */
#define STAT_VALUE_WIDTH 18

struct stat_line {
	struct stat_value value;
	struct derived_metric derived;
};

struct run_time {
	const char *metric, *label;
	struct spread seconds;
};

/* Returns false for an event that does not apply to the row, as an uncore one on most CPUs. */
bool stat_line_init(struct stat_line *line, const struct counts *counts, const struct aggr_row *row,
		    const struct event_name *name);
/* Appends the count in its unit, or perf's word for a missing one. */
struct cell *stat_add_value(struct table *table, const struct stat_value *value, int decimals);
/* A count that was scaled never claims to have run for 100.00% of the time. */
double stat_running_percent(const struct stat_value *value);
/* The standard error of the mean over `runs`, in percent of the mean, which is perf's "+-". */
double stat_error_percent(const struct spread *spread, uint32_t runs);
/* Fills `times`, and returns how many of them describe what was measured. */
size_t stat_run_times(const struct counts *counts, struct run_time *times);

/* `digits` decimals, or more for a value so small that it needs them to show as many digits. */
int stat_metric_decimals(double value, int digits);

/* The row's name in text output. The table's arena holds it. */
const char *stat_row_name(const struct aggr_row *row, struct table *table);
/* The rows that CSV and JSON print, in order, and then NULL. */
const struct aggr_row *stat_shown_row(const struct counts *counts, size_t index);

/* Whether rows of this mode say how many CPUs they add up. */
static inline bool aggr_groups_cpus(enum aggr_mode mode)
{
	return aggr_is_by_cpu(mode) && mode != AGGR_CPU;
}

void stat_write_text(const struct stat_view *view, const struct counts *counts);
void stat_write_csv(const struct stat_view *view, const struct counts *counts);
void stat_write_json(const struct stat_view *view, const struct counts *counts);
void stat_write_metrics_text(const struct stat_view *view, const struct counts *counts);
void stat_write_metrics_csv(const struct stat_view *view, const struct counts *counts);
void stat_write_metrics_json(const struct stat_view *view, const struct counts *counts);
