/* Prints a comparison as text or Markdown. */
#include "cmd/compare/print.h"

#include <inttypes.h>
#include <math.h>

#include "base/str.h"
#include "cmd/compare/markdown.h"
#include "cmd/simulate/simulation.h"

static const struct column legend_columns[] = {
	{ .title = "" },
	{ .title = "command", .cut = CUT_MIDDLE },
};

static const struct column result_columns[] = {
	{ .title = "", .cut = CUT_MIDDLE },
	{ .title = "" },
	{ .title = "mean", .right = true },
	{ .title = "stddev", .right = true },
	{ .title = "change", .right = true },
	{ .title = "95% interval" },
	{ .title = "" },
};

static void add_legend(struct table *table, const struct comparison *comparison)
{
	table_add_columns(table, legend_columns, ARRAY_SIZE(legend_columns));
	vector_for_each(const struct compared_command, command, &comparison->commands) {
		table_add_text(table, command->label)->style = STYLE_BOLD;
		table_add_text(table, command->text);
	}
}

static void add_signed(struct strbuf *out, double value, const char *suffix)
{
	double size = fabs(value);
	/* An end of an interval that excludes 0 must not read as 0. */
	int decimals = size >= 100 || size == 0 ? 0 : size >= 0.1 ? 1 : (int)ceil(-log10(size));

	if (value != 0)
		strbuf_add_char(out, value < 0 ? '-' : '+');
	cell_format_for_people(&(struct cell){ CELL_REAL, .decimals = (uint8_t)MIN(decimals, 9),
					       .real = size },
			       UNIT_NONE, out);
	strbuf_add_text(out, suffix);
}

/* In percent, or in the metric's unit where the baseline is too near 0 for that. */
static void format_change(const struct compare_metric *metric, const struct change *change,
			  struct strbuf *value, struct strbuf *interval)
{
	struct estimate estimate = change->has_percent ? change->percent : change->difference;
	double scale = change->has_percent ? 1 : metric->scale;
	const char *suffix = change->has_percent ? "%" : "";

	add_signed(value, estimate.value * scale, suffix);
	if (change->difference.low == change->difference.high) {
		strbuf_add_text(interval, "no spread");
		return;
	}
	add_signed(interval, estimate.low * scale, suffix);
	strbuf_add_text(interval, " to ");
	add_signed(interval, estimate.high * scale, suffix);
}

const char *compare_direction_name(const struct change *change)
{
	static const char *const names[] = { "lower", "no difference shown", "higher" };

	return names[change->direction + 1];
}

void compare_add_marks(const struct measurement *measurement, struct strbuf *text)
{
	if (measurement->is_upper_bound)
		strbuf_add_item(text, ", ", "at most");
	if (measurement->is_partial)
		strbuf_add_item(text, ", ", "partial");
	if (measurement->scaled)
		strbuf_add_item(text, ", ", "scaled");
	if (measurement->user_only)
		strbuf_add_item(text, ", ", "user only");
	if (measurement->covers)
		strbuf_add_item(text, ", ", measurement->covers);
	if (measurement->source) {
		strbuf_add_item(text, ", ", "from ");
		strbuf_add_text(text, measurement->source);
	}
}

static void add_verdict(struct table *table, const struct measurement *measurement,
			bool is_baseline, enum text_style style)
{
	SCOPED(strbuf) text = { 0 };

	if (measurement->is_compared && measurement->change.direction)
		strbuf_add_text(&text, measurement->change.direction > 0 ? "higher" : "lower");
	else if (!is_baseline)
		strbuf_add_text(&text,
				measurement->is_compared ? "no clear change" : "not compared");
	if (measurement->verdict != LIMIT_KEPT)
		strbuf_add_item(&text, ", ",
				measurement->verdict == LIMIT_EXCEEDED ? "above limit" :
									 "limit undecided");
	compare_add_marks(measurement, &text);
	table_add_text(table, text.at)->style = style;
}

/* The decimals for all commands: enough for the smallest mean to show three digits. */
static int choose_decimals(const struct comparison *comparison, const struct compare_metric *metric)
{
	int decimals = 0;

	for (size_t i = 0; i < comparison->commands.len; i++) {
		double mean = fabs(stats_mean(&metric->measurements[i].stats)) * metric->scale;

		if (mean > 0 && mean < 1000)
			decimals = MAX(decimals, mean < 1 ? 3 : mean < 100 ? 2 : 1);
	}
	return metric->scale == 1 ? MIN(decimals, 1) : decimals;
}

static void add_measurement(struct table *table, const struct compare_metric *metric, size_t index,
			    int decimals)
{
	static const enum text_style styles[] = { STYLE_GOOD, STYLE_DIM, STYLE_BAD };
	const struct measurement *own = &metric->measurements[index];
	enum text_style style = styles[own->change.direction + 1];
	SCOPED(strbuf) change = { 0 };
	SCOPED(strbuf) interval = { 0 };

	if (own->missing) {
		table_add_text(table, "<not counted>")->style = STYLE_DIM;
		table_end_row(table);
		return;
	}
	table_add_real(table, stats_mean(&own->stats) * metric->scale, decimals);
	table_add_real(table, stats_deviation(&own->stats) * metric->scale, decimals);
	if (own->is_compared)
		format_change(metric, &own->change, &change, &interval);
	table_add_text(table, change.at)->style = style;
	table_add_text(table, interval.at);
	add_verdict(table, own, index == BASELINE, style);
}

static void add_results(struct table *table, const struct comparison *comparison)
{
	table_add_columns(table, result_columns, ARRAY_SIZE(result_columns));
	vector_for_each(const struct compare_metric, metric, &comparison->metrics) {
		if (!compare_metric_is_measured(comparison, metric))
			continue;

		int decimals = choose_decimals(comparison, metric);
		SCOPED(strbuf) name = { 0 };

		strbuf_printf(&name, metric->unit[0] ? "%s (%s)" : "%s", metric->name,
			      metric->unit);
		for (size_t i = 0; i < comparison->commands.len; i++) {
			table_add_text(table, i == BASELINE ? name.at : NULL)->style = STYLE_BOLD;
			table_add_text(table, comparison->commands.at[i].label);
			add_measurement(table, metric, i, decimals);
		}
	}
}

static void summarise(const struct comparison *comparison, size_t index, struct strbuf *out)
{
	static const struct {
		int direction;
		const char *words;
	} groups[] = { { 1, "higher" }, { -1, "lower" }, { 0, "no difference shown" } };
	const char *separator = ":";

	strbuf_printf(out, "%s against %s", comparison->commands.at[index].label,
		      comparison->commands.at[BASELINE].label);
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		SCOPED(strbuf) names = { 0 };

		vector_for_each(const struct compare_metric, metric, &comparison->metrics) {
			const struct measurement *own = &metric->measurements[index];

			if (own->is_compared && own->change.direction == groups[i].direction)
				strbuf_add_item(&names, ", ", metric->name);
		}
		if (!names.len)
			continue;
		strbuf_printf(out, "%s %s in %s", separator, groups[i].words, names.at);
		separator = ";";
	}
	strbuf_add_char(out, '.');
}

static void describe_runs(const struct comparison *comparison, struct strbuf *out)
{
	strbuf_printf(out, "%u %s runs of each, after %u warm-up run%s.", comparison->runs,
		      comparison->simulation ? "simulated" : "interleaved", comparison->warmups,
		      plural(comparison->warmups));
	if (comparison->runs > comparison->first_runs)
		strbuf_printf(out, " The first %u left a limit undecided; the cap is %u.",
			      comparison->first_runs, comparison->most_runs);
}

static void advise(const struct comparison *comparison, const struct compare_metric *metric,
		   struct note *line)
{
	if (comparison->stop_signal || comparison_verdict(comparison) != LIMIT_UNDECIDED)
		return;
	if (metric->limit_percent == 0)
		note_hint(line, "raise the limit: runs that vary cannot show a rise of exactly 0");
	else
		note_hint(line, "allow more runs with --max-runs %" PRIu64 ", or raise the limit",
			  4 * (uint64_t)comparison->runs);
}

static void list_limits(const struct comparison *comparison, enum limit_verdict verdict,
			struct notes *lines)
{
	vector_for_each(const struct compare_metric, metric, &comparison->metrics) {
		for (size_t i = 0; i < comparison->commands.len; i++) {
			SCOPED(strbuf) change = { 0 };
			SCOPED(strbuf) interval = { 0 };
			SCOPED(strbuf) line = { 0 };

			if (metric->measurements[i].verdict != verdict)
				continue;
			format_change(metric, &metric->measurements[i].change, &change, &interval);
			if (!metric->measurements[i].change.has_percent && metric->unit[0])
				strbuf_printf(&change, " %s", metric->unit);
			strbuf_printf(&line, "%s of %s is %s (%s)", metric->name,
				      comparison->commands.at[i].label, change.at, interval.at);
			if (verdict == LIMIT_EXCEEDED)
				notes_add(lines, NOTE_WRONG, "limit", "%s, above the limit of %g%%",
					  line.at, metric->limit_percent);
			else
				advise(comparison, metric,
				       notes_add(lines, NOTE_WRONG, "limit",
						 "%s after %u runs, and may be above the limit of "
						 "%g%%",
						 line.at, comparison->runs, metric->limit_percent));
		}
	}
}

static void write_limits(const struct comparison *comparison, enum limit_verdict verdict,
			 const struct text_output *out)
{
	bool is_exceeded = verdict == LIMIT_EXCEEDED;
	SCOPED(notes) lines = { 0 };

	list_limits(comparison, verdict, &lines);
	vector_for_each(const struct note, line, &lines)
		text_write_wrapped(out, is_exceeded ? STYLE_BAD : STYLE_WARNING,
				   is_exceeded ? "regression: " : "undecided: ", line->text);
	if (lines.len && lines.at[0].hint)
		text_write_hint(out, lines.at[0].hint);
}

void compare_write_regressions(const struct comparison *comparison, const struct text_output *out)
{
	write_limits(comparison, LIMIT_EXCEEDED, out);
	if (comparison_verdict(comparison) == LIMIT_EXCEEDED)
		write_limits(comparison, LIMIT_UNDECIDED, out);
}

void compare_write_undecided(const struct comparison *comparison, const struct text_output *out)
{
	if (comparison_verdict(comparison) == LIMIT_UNDECIDED)
		write_limits(comparison, LIMIT_UNDECIDED, out);
}

static void write_markdown_limits(const struct comparison *comparison, enum limit_verdict verdict,
				  FILE *file)
{
	SCOPED(notes) lines = { 0 };

	list_limits(comparison, verdict, &lines);
	vector_for_each(const struct note, line, &lines)
		markdown_write_line(file,
				    verdict == LIMIT_EXCEEDED ? "- **Regression:** " :
								"- **Undecided:** ",
				    line->text);
}

void compare_write_notes(const struct comparison *comparison, const struct text_output *out)
{
	SCOPED(notes) rest = { 0 };

	vector_for_each(const struct note, note, &comparison->notes)
		if (!id_is(note->id, ID_CACHE_MODEL))
			notes_add_copy(&rest, "", note);
	text_write_notes(out, &rest);
}

void compare_write_text(const struct comparison *comparison, const struct text_output *out)
{
	SCOPED(table) legend = { 0 };
	SCOPED(table) results = { 0 };
	SCOPED(strbuf) line = { 0 };

	compare_write_undecided(comparison, out);
	if (comparison_verdict(comparison) == LIMIT_UNDECIDED)
		fputc('\n', out->file);
	add_legend(&legend, comparison);
	vector_last(&legend.columns)->title = "";
	table_write_text(&legend, out);
	describe_runs(comparison, &line);
	text_printf(out, STYLE_DIM, "%s\n", line.at);
	if (comparison->simulation)
		text_write_wrapped(out, STYLE_PLAIN, "", comparison->simulation);
	fputc('\n', out->file);
	add_results(&results, comparison);
	table_write_text(&results, out);
	fputc('\n', out->file);
	for (size_t i = BASELINE + 1; i < comparison->commands.len; i++) {
		strbuf_truncate(&line, 0);
		summarise(comparison, i, &line);
		text_write_wrapped(out, STYLE_PLAIN, "", line.at);
	}
}

void compare_write_markdown(const struct comparison *comparison, FILE *file)
{
	SCOPED(table) legend = { 0 };
	SCOPED(table) results = { 0 };
	SCOPED(strbuf) line = { 0 };
	enum limit_verdict verdict = comparison_verdict(comparison);

	if (verdict == LIMIT_UNDECIDED) {
		write_markdown_limits(comparison, LIMIT_UNDECIDED, file);
		fputc('\n', file);
	}
	add_legend(&legend, comparison);
	markdown_write_table(file, &legend);
	describe_runs(comparison, &line);
	markdown_write_line(file, "\n", line.at);
	fputc('\n', file);
	add_results(&results, comparison);
	markdown_write_table(file, &results);
	fputc('\n', file);
	for (size_t i = BASELINE + 1; i < comparison->commands.len; i++) {
		strbuf_truncate(&line, 0);
		summarise(comparison, i, &line);
		markdown_write_line(file, "- ", line.at);
	}
	if (verdict == LIMIT_EXCEEDED) {
		write_markdown_limits(comparison, LIMIT_EXCEEDED, file);
		write_markdown_limits(comparison, LIMIT_UNDECIDED, file);
	}
	vector_for_each(const struct note, note, &comparison->notes)
		markdown_write_line(file, "- Note: ", note->text);
}
