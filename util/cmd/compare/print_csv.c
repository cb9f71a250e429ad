/* Prints a comparison as CSV. */
#include <math.h>

#include "base/table/csv.h"
#include "cmd/compare/print.h"

#define DECIMALS 6

static const char *const keys[] = { "label",
				    "command",
				    "name",
				    "unit",
				    "runs",
				    "mean",
				    "stddev",
				    "verdict",
				    "difference",
				    "difference-low",
				    "difference-high",
				    "percent",
				    "percent-low",
				    "percent-high",
				    "limit-percent",
				    "limit",
				    "marks" };

/* A `scale` of NAN leaves the cells empty. */
static void add_estimate(struct table *table, struct estimate estimate, double scale)
{
	table_add_real(table, estimate.value * scale, DECIMALS);
	table_add_real(table, estimate.low * scale, DECIMALS);
	table_add_real(table, estimate.high * scale, DECIMALS);
}

static void add_row(struct table *table, const struct comparison *comparison,
		    const struct compare_metric *metric, size_t index)
{
	static const char *const limits[] = { [LIMIT_KEPT] = "kept",
					      [LIMIT_UNDECIDED] = "undecided",
					      [LIMIT_EXCEEDED] = "exceeded" };
	const struct measurement *own = &metric->measurements[index];
	bool has_percent = own->is_compared && own->change.has_percent;
	bool has_limit = own->is_compared && metric->has_limit;
	double scale = own->missing ? NAN : metric->scale;
	SCOPED(strbuf) marks = { 0 };

	table_add_text(table, comparison->commands.at[index].label);
	table_add_text(table, comparison->commands.at[index].text);
	table_add_text(table, metric->name);
	table_add_text(table, metric->unit);
	table_add_integer(table, comparison->runs);
	table_add_real(table, stats_mean(&own->stats) * scale, DECIMALS);
	table_add_real(table, stats_deviation(&own->stats) * scale, DECIMALS);
	table_add_text(table, own->is_compared ? compare_direction_name(&own->change) : NULL);
	add_estimate(table, own->change.difference, own->is_compared ? scale : NAN);
	add_estimate(table, own->change.percent, has_percent ? 1 : NAN);
	table_add_real(table, has_limit ? metric->limit_percent : NAN, DECIMALS);
	table_add_text(table, has_limit ? limits[own->verdict] : NULL);
	if (own->missing || comparison->simulation)
		strbuf_add_text(&marks, own->missing ? "not counted" : "simulated");
	compare_add_marks(own, &marks);
	table_add_text(table, marks.at);
}

void compare_write_csv(const struct comparison *comparison, FILE *file)
{
	SCOPED(table) table = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		table_add_columns(&table, &(struct column){ keys[i] }, 1);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		table_add_text(&table, keys[i]);
	vector_for_each(const struct compare_metric, metric, &comparison->metrics)
		for (size_t i = 0; i < comparison->commands.len; i++)
			add_row(&table, comparison, metric, i);
	csv_write_rows(file, &table, ",");
}
