/* Writes annotated functions as text or JSON. */
#include "cmd/annotate/print.h"

#include <inttypes.h>

#include "base/str.h"
#include "base/table/json.h"
#include "data/record.h"

#define SUMMARY_ROWS 5
/* A longer listing keeps only the instructions around warm ones. */
#define LONGEST_UNFOLDED 60
#define CONTEXT_INSTRUCTIONS 4
/* In a flat function, a tenth of the hottest instruction's share is warm too. */
#define WARM_PERCENT 0.5
#define SHORTEST_FOLD 4

/* One function's rows in a table. */
struct listing {
	struct table *table;
	const struct annotation *annotation;
	const struct profile_event *event;
	const struct annotate_style *style;
};

struct ranked {
	uint64_t period;
	size_t index;
};

VECTOR_TYPE(ranking, struct ranked);

static void ranking_release(struct ranking *ranking)
{
	vector_release(ranking);
}

static int by_rank(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return a->period != b->period ? COMPARE(b->period, a->period) : COMPARE(a->index, b->index);
}

/* Lists the source lines that have a cost, hottest first. */
static struct ranking rank_lines(const struct annotation *annotation)
{
	struct ranking ranking = { 0 };

	for (size_t i = 0; i < annotation->lines.len; i++)
		if (annotation->lines.at[i].cost.period)
			vector_push(&ranking,
				    (struct ranked){ annotation->lines.at[i].cost.period, i });
	vector_sort(&ranking, by_rank);
	return ranking;
}

static struct ranking rank_instructions(const struct annotation *annotation)
{
	struct ranking ranking = { 0 };

	for (size_t i = 0; i < annotation->instructions.len; i++)
		if (annotation->instructions.at[i].cost.period)
			vector_push(&ranking,
				    (struct ranked){ annotation->instructions.at[i].cost.period,
						     i });
	vector_sort(&ranking, by_rank);
	return ranking;
}

static double share(const struct annotation *annotation, struct cost cost)
{
	return percent_of(cost.period, annotation->function->cost.period);
}

/* A simulation has one sample for each address, so it shows its counts and not its samples. */
static bool shows_samples(const struct listing *listing)
{
	return listing->style->samples && !profile_event_is_simulated(listing->event);
}

static bool shows_period(const struct listing *listing)
{
	return listing->style->period || profile_event_is_simulated(listing->event);
}

static void add_columns(const struct listing *listing, const char *code_title)
{
	const char *place = listing->annotation->disassembly.has_file ? "Address" : "Offset";
	const struct column columns[] = {
		{ .title = "Line", .unit = UNIT_PERCENT, .optional = true },
		{ .title = "Share", .unit = UNIT_PERCENT, .optional = true },
		{ .title = "Samples", .optional = true },
		{ .title = profile_event_is_simulated(listing->event) ? "Count" : "Period",
		  .optional = true },
		{ .title = place, .right = true, .optional = true },
		{ .title = code_title, .cut = CUT_END, .optional = true },
	};

	table_add_columns(listing->table, columns, ARRAY_SIZE(columns));
}

static enum text_style heat_style(const struct listing *listing, struct cost cost)
{
	double percent = share(listing->annotation, cost);

	if (percent >= HOT_PERCENT)
		return STYLE_BAD;
	return percent >= WARM_PERCENT ? STYLE_GOOD : STYLE_PLAIN;
}

static void add_share(const struct listing *listing, struct cost cost)
{
	if (cost.period)
		table_add_real(listing->table, share(listing->annotation, cost), PERCENT_DECIMALS)
			->style = heat_style(listing, cost);
	else
		table_add_empty(listing->table);
}

static void add_counts(const struct listing *listing, struct cost cost)
{
	if (cost.samples && shows_samples(listing))
		table_add_integer(listing->table, cost.samples);
	else
		table_add_empty(listing->table);
	if (cost.period && shows_period(listing))
		table_add_integer(listing->table, cost.period);
	else
		table_add_empty(listing->table);
}

static void add_line_row(const struct listing *listing, const struct annotated_line *line,
			 struct cost cost)
{
	OWNED_MEMORY char *text = xasprintf("%s:%" PRIu32 "  %s",
					    listing->style->full_paths ? line->path :
									 str_basename(line->path),
					    line->number, line->text ? line->text : "");

	add_share(listing, cost);
	table_add_empty(listing->table);
	add_counts(listing, (struct cost){ 0 });
	table_add_empty(listing->table);
	table_add_text(listing->table, text)->style = STYLE_BOLD;
}

static void add_instruction_row(const struct listing *listing,
				const struct annotated_instruction *instruction, uint8_t indent)
{
	char address[sizeof(uint64_t) * 2 + 1];

	snprintf(address, sizeof(address), "%" PRIx64,
		 instruction->file_offset + listing->annotation->disassembly.address_bias);
	table_add_empty(listing->table);
	add_share(listing, instruction->cost);
	add_counts(listing, instruction->cost);
	table_add_text(listing->table, address)->style = STYLE_DIM;

	struct cell *cell = table_add_text(listing->table, instruction->text);

	cell->style = heat_style(listing, instruction->cost);
	cell->indent = instruction->text ? indent : 0;
}

/* Each run of instructions from one source line follows that line, which has their sum. */
static void add_stretch(const struct listing *listing, size_t start, size_t end)
{
	const struct annotation *annotation = listing->annotation;
	const struct annotated_instruction *all = annotation->instructions.at;

	while (start < end) {
		uint32_t line = all[start].line;
		bool has_source = line != NO_LINE && !listing->style->no_source;
		struct cost sum = { 0 };
		size_t stop = start;

		while (stop < end && all[stop].line == line)
			cost_add(&sum, all[stop++].cost);
		if (has_source)
			add_line_row(listing, &annotation->lines.at[line], sum);
		while (start < stop)
			add_instruction_row(listing, &all[start++], has_source ? 2 : 0);
	}
}

static void add_fold(const struct listing *listing, size_t start, size_t end)
{
	struct cost sum = { 0 };

	for (size_t i = start; i < end; i++)
		cost_add(&sum, listing->annotation->instructions.at[i].cost);

	OWNED_MEMORY char *text = xasprintf("... %zu cold instructions", end - start);

	table_add_empty(listing->table);
	add_share(listing, sum);
	add_counts(listing, sum);
	table_add_empty(listing->table);
	table_add_text(listing->table, text)->style = STYLE_DIM;
}

/* Returns whether anything was folded. */
static bool add_listing(const struct listing *listing)
{
	const struct annotation *annotation = listing->annotation;
	const struct annotated_instruction *all = annotation->instructions.at;
	size_t count = annotation->instructions.len, written = 0, cold_start = 0;
	bool folds = !listing->style->full && count > LONGEST_UNFOLDED;
	double warm = 0;

	for (size_t i = 0; i < count; i++)
		warm = MAX(warm, MIN(share(annotation, all[i].cost) / 10, WARM_PERCENT));
	for (size_t i = 0; folds && i <= count; i++) {
		if (i < count && share(annotation, all[i].cost) < warm)
			continue;

		size_t cold_end = i < count ? i - MIN(i, CONTEXT_INSTRUCTIONS) : count;

		if (cold_end >= cold_start + SHORTEST_FOLD) {
			add_stretch(listing, written, cold_start);
			add_fold(listing, cold_start, cold_end);
			written = cold_end;
		}
		cold_start = i + 1 + CONTEXT_INSTRUCTIONS;
	}
	add_stretch(listing, written, count);
	return written;
}

static char *heading(const struct hot_function *function, const struct profile_event *event)
{
	uint64_t count = profile_event_is_simulated(event) ? function->cost.period :
							     function->cost.samples;
	SCOPED(strbuf) text = { 0 };

	strbuf_printf(&text, "%s in %s", function->name, dso_name(function->dso));
	if (function->inlined)
		strbuf_printf(&text, ", where %s is inlined", function->inlined);
	strbuf_printf(&text, ": %.2f%% of ", profile_share(event, function->cost.period));
	profile_event_label(event, &text);
	strbuf_add_text(&text, ", ");
	strbuf_add_grouped(&text, count);
	strbuf_printf(&text, " %s%s", profile_event_is_simulated(event) ? "event" : "sample",
		      plural(count));
	return strbuf_take(&text);
}

static void write_table(struct table *table, const struct text_output *out)
{
	if (table_row_count(table)) {
		fputc('\n', out->file);
		table_write_text(table, out);
	}
	table_release(table);
	*table = (struct table){ 0 };
}

static void write_function(const struct listing *listing, const struct text_output *out)
{
	const struct annotation *annotation = listing->annotation;
	OWNED_MEMORY char *title = heading(annotation->function, listing->event);
	SCOPED(ranking) lines = rank_lines(annotation);
	SCOPED(ranking) instructions = rank_instructions(annotation);

	text_printf(out, STYLE_BOLD, "%s\n", title);
	add_columns(listing, "Hottest source lines");
	for (size_t i = 0; i < MIN(lines.len, SUMMARY_ROWS); i++) {
		const struct annotated_line *line = &annotation->lines.at[lines.at[i].index];

		add_line_row(listing, line, line->cost);
	}
	write_table(listing->table, out);

	add_columns(listing, "Hottest instructions");
	for (size_t i = 0; i < MIN(instructions.len, SUMMARY_ROWS); i++)
		add_instruction_row(listing, &annotation->instructions.at[instructions.at[i].index],
				    0);
	write_table(listing->table, out);

	if (!annotation->disassembly.instructions.len && !lines.len && !listing->style->full)
		return;
	add_columns(listing, "Listing");
	if (add_listing(listing))
		table_add_line(listing->table, STYLE_DIM, "(--full shows the cold instructions)");
	write_table(listing->table, out);
}

void annotate_write_text(const struct annotations *annotations, const struct annotate_style *style,
			 const struct text_output *out)
{
	struct table table = { 0 };

	vector_for_each(const struct annotation, annotation, &annotations->all) {
		if (annotation != annotations->all.at)
			fputc('\n', out->file);
		write_function(&(struct listing){ &table, annotation, annotations->event, style },
			       out);
	}
}

bool annotate_function(const struct profile *profile, size_t event, const char *dso,
		       const char *function, struct table *table, struct notes *notes,
		       struct error *err)
{
	SCOPED(hot_functions) functions = { 0 };
	SCOPED(annotations) annotations = { 0 };
	const struct annotate_style style = { .full = true };

	if (!check_is_code(function, err))
		return false;
	hot_functions_collect(&functions, profile, event, dso);
	if (!hot_functions_keep_named(&functions, function))
		return error_set(err, 0, "'%s' has no samples of its own", function);
	annotations_build(&annotations, &functions, &(struct disassembler){ 0 }, notes);
	vector_for_each(const struct annotation, annotation, &annotations.all) {
		struct listing listing = { table, annotation, annotations.event, &style };
		OWNED_MEMORY char *title = heading(annotation->function, annotations.event);

		if (!table->columns.len)
			add_columns(&listing, "Listing");
		table_add_line(table, STYLE_BOLD, "%s", title);
		add_listing(&listing);
	}
	return true;
}

static void write_json_cost(struct json *json, struct cost cost, uint64_t whole)
{
	json_integer(json, "samples", cost.samples);
	json_integer(json, "period", cost.period);
	json_real(json, "percent", percent_of(cost.period, whole), PERCENT_DECIMALS);
}

static void write_json_lines(struct json *json, const struct annotation *annotation)
{
	SCOPED(ranking) lines = rank_lines(annotation);

	json_begin_array(json, "lines");
	vector_for_each(const struct ranked, ranked, &lines) {
		const struct annotated_line *line = &annotation->lines.at[ranked->index];

		json_begin_object(json, NULL);
		json_string(json, "file", line->path);
		json_integer(json, "line", line->number);
		json_string(json, "text", line->text);
		write_json_cost(json, line->cost, annotation->function->cost.period);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_json_instructions(struct json *json, const struct annotation *annotation)
{
	const struct disassembly *disassembly = &annotation->disassembly;

	json_begin_array(json, "instructions");
	vector_for_each(const struct annotated_instruction, each, &annotation->instructions) {
		json_begin_object(json, NULL);
		if (disassembly->has_file)
			json_hex(json, "address", each->file_offset + disassembly->address_bias);
		json_hex(json, "offset", each->file_offset);
		json_string(json, "text", each->text);
		if (each->line != NO_LINE) {
			json_string(json, "file", annotation->lines.at[each->line].path);
			json_integer(json, "line", annotation->lines.at[each->line].number);
		}
		write_json_cost(json, each->cost, annotation->function->cost.period);
		json_end_object(json);
	}
	json_end_array(json);
}

void annotate_write_json(const struct annotations *annotations, const struct notes *notes,
			 FILE *file)
{
	const struct profile_event *event = annotations->event;
	struct json json = { .file = file };

	json_begin_object(&json, NULL);
	json_note_strings(&json, "warnings", notes);
	json_string(&json, "event", event->name);
	profile_event_write_json(event, &json);
	json_begin_array(&json, "functions");
	vector_for_each(const struct annotation, annotation, &annotations->all) {
		const struct hot_function *function = annotation->function;

		json_begin_object(&json, NULL);
		json_string(&json, "symbol", function->name);
		json_string(&json, "dso", dso_name(function->dso));
		json_string_if_set(&json, "inlined", function->inlined);
		write_json_cost(&json, function->cost, event->period);
		write_json_lines(&json, annotation);
		write_json_instructions(&json, annotation);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}
