#include "cmd/stat/print_private.h"

#include <math.h>

bool stat_row_init(struct stat_row *row, const struct counts *counts, const struct aggr_row *scope,
		   const struct event_name *name)
{
	row->tally = counts_value(counts, scope, name);
	row->figure = derived_metric_compute(counts, scope, &row->tally);
	return !scope_is_of_cpus(scope->kind) || row->tally.status != COUNT_UNSUPPORTED ||
	       counts_value(counts, counts_total(counts), name).status == COUNT_UNSUPPORTED;
}

struct cell *stat_add_value(struct table *table, const struct stat_value *tally, int decimals)
{
	double scale = tally->name->scale;

	if (tally->status == COUNT_UNSUPPORTED)
		return table_add_text(table, "<not supported>");
	if (tally->status != COUNT_COUNTED)
		return table_add_text(table, "<not counted>");
	if (tally->spread && (scale != 1 || tally->spread->mean != floor(tally->spread->mean)))
		return table_add_real(table, tally->spread->mean * scale, decimals);
	if (tally->spread)
		return table_add_signed(table, (int64_t)tally->spread->mean);
	if (scale == 1)
		return table_add_signed(table, tally->count);
	return table_add_real(table, (double)tally->count * scale, decimals);
}

double stat_running_percent(const struct stat_value *tally)
{
	return tally->scaled ? MIN(tally->running_percent, 99.99) : tally->running_percent;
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

const char *stat_scope_name(const struct aggr_row *scope, struct table *table)
{
	if (scope->kind == AGGR_CPU)
		return arena_printf(&table->arena, "CPU%s", scope->label);
	if (scope->kind == AGGR_UNATTRIBUTED)
		return "(unattributed)";
	return scope->kind == AGGR_GLOBAL ? "total" : scope->label;
}

/* What the scopes beside the total are, or AGGR_GLOBAL if there are none. */
static enum aggr_mode division_of(const struct counts *counts)
{
	return counts->scopes.at[counts->scopes.len > 1].kind;
}

/* Tasks are followed by their total. CPUs are not, because scripts for perf add them up. */
const struct aggr_row *stat_shown_scope(const struct counts *counts, size_t index)
{
	if (index + 1 < counts->scopes.len)
		return &counts->scopes.at[index + 1];
	if (index + 1 > counts->scopes.len || scope_is_of_cpus(division_of(counts)))
		return NULL;
	return counts_total(counts);
}

int stat_metric_decimals(double value, int digits)
{
	if (value == 0 || fabs(value) >= 0.1)
		return digits;
	return MIN(digits - 1 - (int)floor(log10(fabs(value))), 15);
}
