/* The values, names and times that stat's text, CSV and JSON output share. */
#include "cmd/stat/print_private.h"

#include <math.h>

bool stat_line_init(struct stat_line *line, const struct counts *counts, const struct aggr_row *row,
		    const struct event_name *name)
{
	if (counts->facts[name->first].is_unplanned)
		return false;
	line->value = counts_value(counts, row, name);
	line->derived = derived_metric_compute(counts, row, &line->value);
	return !aggr_is_by_cpu(row->mode) || line->value.status != COUNT_UNSUPPORTED ||
	       counts_total_value(counts, name).status == COUNT_UNSUPPORTED;
}

struct cell *stat_add_value(struct table *table, const struct stat_value *value, int decimals)
{
	double scale = value->name->scale;

	if (value->status == COUNT_UNSUPPORTED)
		return table_add_text(table, "<not supported>");
	if (value->status != COUNT_COUNTED)
		return table_add_text(table, "<not counted>");
	if (value->spread && (scale != 1 || value->spread->mean != floor(value->spread->mean)))
		return table_add_real(table, value->spread->mean * scale, decimals);
	if (value->spread)
		return table_add_signed(table, (int64_t)value->spread->mean);
	if (scale == 1)
		return table_add_signed(table, value->count);
	return table_add_real(table, (double)value->count * scale, decimals);
}

double stat_running_percent(const struct stat_value *value)
{
	return value->scaled ? MIN(value->running_percent, 99.99) : value->running_percent;
}

double stat_error_percent(const struct spread *spread, uint32_t runs)
{
	return spread->deviation ? 100 * spread->deviation / sqrt(runs) / fabs(spread->mean) : 0;
}

static struct spread in_seconds(const struct counts *counts, uint64_t once_ns, struct spread ns)
{
	if (counts->runs < 2)
		ns = (struct spread){ (double)once_ns };
	return (struct spread){ ns.mean / NS_PER_SECOND, ns.deviation / NS_PER_SECOND };
}

size_t stat_run_times(const struct counts *counts, struct run_time *times)
{
	const struct target_outcome *outcome = &counts->outcome;

	times[0] = (struct run_time){ "elapsed_time", "seconds time elapsed",
				      in_seconds(counts, outcome->elapsed_ns, counts->elapsed_ns) };
	times[1] = (struct run_time){ "user_time", "seconds user",
				      in_seconds(counts, outcome->user_ns, counts->user_ns) };
	times[2] = (struct run_time){ "system_time", "seconds sys",
				      in_seconds(counts, outcome->system_ns, counts->system_ns) };
	if (counts->interval_end_ns || counts->simulation)
		return 0;
	return outcome->lacks_usage ? 1 : RUN_TIME_COUNT;
}

const char *stat_row_name(const struct aggr_row *row, struct table *table)
{
	if (row->mode == AGGR_CPU)
		return arena_printf(&table->arena, "CPU%s", row->label);
	if (row->mode == AGGR_UNATTRIBUTED)
		return "(unattributed)";
	return row->mode == AGGR_GLOBAL ? "total" : row->label;
}

/* The mode of the rows beside the total, or AGGR_GLOBAL if there are none. */
static enum aggr_mode aggr_mode_of(const struct counts *counts)
{
	return counts->rows.at[counts->rows.len > 1].mode;
}

/* Tasks are followed by their total. CPUs are not, because scripts for perf add them up. */
const struct aggr_row *stat_shown_row(const struct counts *counts, size_t index)
{
	if (index + 1 < counts->rows.len)
		return &counts->rows.at[index + 1];
	if (index + 1 > counts->rows.len || aggr_is_by_cpu(aggr_mode_of(counts)))
		return NULL;
	return counts_total(counts);
}

int stat_metric_decimals(double value, int digits)
{
	if (value == 0 || fabs(value) >= 0.1)
		return digits;
	return MIN(digits - 1 - (int)floor(log10(fabs(value))), 15);
}
