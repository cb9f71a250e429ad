/*
 * Draws the call graph under a row, and parses the style that -g gives it.
 *
 * A frame that is alone in following another goes straight under it, and has a number only if the
 * number changes. So only a fork indents, and deep stacks stay narrow:
 *
 *	  40.00%  ├─ parse
 *	          │  main
 *	  20.00%  └─ lex
 */
#include "cmd/report/print_graph.h"

#include <unistd.h>

#include "base/str.h"
#include "base/suggest.h"

#define MARGIN 2
#define PERCENT_WIDTH 7
#define GUIDE_WIDTH 3
#define NARROWEST_NAME 28
/* Without a limit, the size of the output would follow the square of the depth. */
#define MOST_GUIDES 40

/* A branch that is still to be drawn. */
struct pending_branch {
	struct branch branch;
	struct cost above;
	size_t forks, depth; /* how many forks and how many frames lead to it */
	bool at_fork, last;
	size_t repeats; /* how often the same frame follows it, with no fork */
};

struct drawing {
	const struct graph_style *style;
	const struct graph_canvas *canvas;
	struct graph graph;
	size_t number_width, lines;
	VECTOR(struct pending_branch) waiting;
	struct branches unfolded;
	VECTOR(bool) more_to_come; /* for each fork on the way to the current branch */
	VECTOR(const struct frame *) path;
	struct strbuf line, raw, name;
};

static void drawing_release(struct drawing *drawing)
{
	graph_release(&drawing->graph);
	vector_release(&drawing->waiting);
	vector_release(&drawing->unfolded);
	vector_release(&drawing->more_to_come);
	vector_release(&drawing->path);
	strbuf_release(&drawing->line);
	strbuf_release(&drawing->raw);
	strbuf_release(&drawing->name);
}

static double share(const struct drawing *drawing, struct cost cost, struct cost above)
{
	bool relative = drawing->style->shape == GRAPH_FRACTAL;

	return percent_of(cost.period, relative ? above.period : drawing->canvas->event_period);
}

static bool is_shown(const struct drawing *drawing, struct cost cost, struct cost above)
{
	return !cost_is_zero(cost) &&
	       share(drawing, cost, above) >= drawing->style->threshold_percent;
}

/* Leaves the number in `drawing->raw`. */
static void format_number(struct drawing *drawing, struct cost cost, struct cost above)
{
	enum graph_value value = drawing->style->value;
	struct cell cell = { CELL_INTEGER,
			     .integer = value == VALUE_PERIOD ? cost.period : cost.samples };

	strbuf_truncate(&drawing->raw, 0);
	if (value == VALUE_PERCENT) {
		cell = (struct cell){ CELL_REAL, .decimals = 2,
				      .real = share(drawing, cost, above) };
		cell_format_for_people(&cell, UNIT_PERCENT, &drawing->raw);
	} else {
		cell_format_for_people(&cell, UNIT_ID, &drawing->raw);
	}
}

/* A cost of zero leaves the number's place blank. */
static void start_line(struct drawing *drawing, struct cost cost, struct cost above)
{
	strbuf_truncate(&drawing->line, 0);
	strbuf_truncate(&drawing->raw, 0);
	if (!cost_is_zero(cost))
		format_number(drawing, cost, above);
	strbuf_printf(&drawing->line, "%*s  ", (int)(MARGIN + drawing->number_width),
		      strbuf_text(&drawing->raw));
}

static void add_frame(struct drawing *drawing, const struct frame *frame, size_t repeats,
		      size_t width)
{
	size_t taken = width ? text_width(drawing->line.at) : 0;
	struct strbuf *rest = &drawing->raw;

	strbuf_truncate(&drawing->name, 0);
	strbuf_truncate(rest, 0);
	text_escape(frame->function, &drawing->name);
	if (frame->line && !frame->lacks_line && !str_equal(frame->line, frame->function)) {
		strbuf_add_char(rest, ' ');
		text_escape(frame->line, rest);
	}
	strbuf_add_text(rest, frame->inlined ? INLINED_MARK : "");
	if (repeats)
		strbuf_printf(rest, " (%zu deep)", repeats + 1);
	if (width) {
		size_t room = width - MIN(taken, width);

		text_shorten(rest, room / 2, CUT_MIDDLE);
		text_shorten(&drawing->name, room - MIN(text_width(rest->at), room), CUT_FUNCTION);
	}
	strbuf_add_text(&drawing->line, drawing->name.at);
	strbuf_add_text(&drawing->line, rest->at);
}

static void end_line(struct drawing *drawing)
{
	table_add_line(drawing->canvas->table, STYLE_PLAIN, "%s", drawing->line.at);
	drawing->lines++;
}

/* Where the forks would crowd out the name, the outer ones are replaced by their number. */
static void add_guides(struct drawing *drawing, const struct pending_branch *pending)
{
	size_t width = drawing->canvas->width, taken = drawing->line.len + NARROWEST_NAME;
	size_t most = width ? MAX((width - MIN(taken, width)) / GUIDE_WIDTH, 3) : MOST_GUIDES;
	size_t first = pending->forks > most ? pending->forks - most + 2 : 0;

	if (first)
		strbuf_printf(&drawing->line, "+%-*zu", 2 * GUIDE_WIDTH - 1, first);
	for (size_t i = first; i < pending->forks; i++) {
		bool more = drawing->more_to_come.at[i];

		if (pending->at_fork && i + 1 == pending->forks)
			strbuf_add_text(&drawing->line, more ? "├─ " : "└─ ");
		else
			strbuf_add_text(&drawing->line, more ? "│  " : "   ");
	}
}

static void draw_branch(struct drawing *drawing, const struct pending_branch *pending)
{
	struct cost cost = pending->branch.cost;
	bool shows_cost = pending->at_fork || cost_compare(cost, pending->above) != 0;

	if (pending->at_fork) {
		drawing->more_to_come.len = pending->forks - 1;
		vector_push(&drawing->more_to_come, !pending->last);
	}
	start_line(drawing, shows_cost ? cost : (struct cost){ 0 }, pending->above);
	add_guides(drawing, pending);
	add_frame(drawing, pending->branch.frame, pending->repeats, drawing->canvas->width);
	end_line(drawing);
}

/* The stack that ends at the current branch. */
static void draw_stack(struct drawing *drawing, struct cost cost)
{
	bool folded = drawing->style->shape == GRAPH_FOLDED;

	start_line(drawing, cost, cost);
	for (size_t i = 0; i < drawing->path.len; i++) {
		if (i && folded) {
			strbuf_add_char(&drawing->line, ';');
		} else if (i) {
			end_line(drawing);
			start_line(drawing, (struct cost){ 0 }, cost);
		}
		add_frame(drawing, drawing->path.at[i], 0, folded ? 0 : drawing->canvas->width);
	}
	end_line(drawing);
}

/* Returns how many branches of `pending` are large enough, and queues those. */
static size_t unfold(struct drawing *drawing, struct pending_branch *pending, bool always_fork)
{
	struct branches *branches = &drawing->unfolded;
	struct cost above = pending->branch.cost;
	size_t shown = 0;

	branches->len = 0;
	graph_unfold(&drawing->graph, &pending->branch, branches);
	while (shown < branches->len && is_shown(drawing, branches->at[shown].cost, above))
		shown++;

	bool fork = always_fork || shown > 1;
	for (size_t i = shown; i--;)
		vector_push(&drawing->waiting,
			    (struct pending_branch){ branches->at[i], above, pending->forks + fork,
						     pending->depth + 1, fork, i + 1 == shown });
	return shown;
}

/* Recursion, and a run of unnamed code, take one line. */
static void unfold_past_repeats(struct drawing *drawing, struct pending_branch *pending)
{
	struct cost cost = pending->branch.cost;

	while (unfold(drawing, pending, false) == 1 &&
	       vector_last(&drawing->waiting)->branch.frame == pending->branch.frame) {
		pending->branch = drawing->waiting.at[--drawing->waiting.len].branch;
		pending->branch.cost = cost;
		pending->repeats++;
	}
}

static bool is_tree(const struct graph_style *style)
{
	return style->shape == GRAPH_TREE || style->shape == GRAPH_FRACTAL;
}

/* A tree does not repeat the function that its row has just named. */
static void start(struct drawing *drawing, const struct query *query)
{
	const struct query_request *request = &query->request;
	struct pending_branch root = { drawing->graph.root };
	bool starts_at_row = request->totals == TOTALS_FIRST ||
			     drawing->style->order == ORDER_CALLEE;

	if (unfold(drawing, &root, true) == 1 && drawing->unfolded.len == 1 && starts_at_row &&
	    is_tree(drawing->style) && request->order.has_function && !request->graph_lines) {
		root.branch = drawing->waiting.at[--drawing->waiting.len].branch;
		unfold(drawing, &root, true);
	}
}

void graph_draw(const struct query *query, const struct query_row *row,
		const struct graph_style *style, const struct graph_canvas *canvas)
{
	struct cost cost = query->request.totals == TOTALS_FIRST ? row->total : row->self;
	SCOPED(drawing) drawing = { style, canvas };

	if (!is_shown(&drawing, cost, cost))
		return;
	format_number(&drawing, cost, cost);
	drawing.number_width = MAX(drawing.raw.len, PERCENT_WIDTH);
	graph_init(&drawing.graph, query, row, style->order);
	start(&drawing, query);
	while (drawing.waiting.len && (!style->most_lines || drawing.lines < style->most_lines)) {
		struct pending_branch pending = drawing.waiting.at[--drawing.waiting.len];

		if (is_tree(style)) {
			unfold_past_repeats(&drawing, &pending);
			draw_branch(&drawing, &pending);
			continue;
		}
		unfold(&drawing, &pending, false);
		drawing.path.len = pending.depth - 1;
		vector_push(&drawing.path, pending.branch.frame);
		if (is_shown(&drawing, pending.branch.ending, cost))
			draw_stack(&drawing, pending.branch.ending);
	}
	if (drawing.lines)
		table_add_line(canvas->table, STYLE_PLAIN, "%s", "");
}

enum aspect { ASPECT_SHAPE, ASPECT_ORDER, ASPECT_VALUE, ASPECT_SOURCE_LINES };

static const struct graph_word {
	const char *name;
	enum aspect aspect;
	int choice;
} graph_words[] = {
	{ "graph", ASPECT_SHAPE, GRAPH_TREE },	    { "fractal", ASPECT_SHAPE, GRAPH_FRACTAL },
	{ "flat", ASPECT_SHAPE, GRAPH_FLAT },	    { "folded", ASPECT_SHAPE, GRAPH_FOLDED },
	{ "none", ASPECT_SHAPE, GRAPH_NONE },	    { "caller", ASPECT_ORDER, ORDER_CALLER },
	{ "callee", ASPECT_ORDER, ORDER_CALLEE },   { "percent", ASPECT_VALUE, VALUE_PERCENT },
	{ "period", ASPECT_VALUE, VALUE_PERIOD },   { "count", ASPECT_VALUE, VALUE_SAMPLES },
	{ "function", ASPECT_SOURCE_LINES, false }, { "srcline", ASPECT_SOURCE_LINES, true },
	{ "address", ASPECT_SOURCE_LINES, true },
};

void graph_style_add_names(struct strings *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(graph_words); i++)
		vector_push(names, graph_words[i].name);
}

/* As in perf, the start of a word is enough: "-g g,0.5". */
static const struct graph_word *find_word(const char *typed)
{
	for (size_t i = 0; i < ARRAY_SIZE(graph_words); i++) {
		if (str_after(graph_words[i].name, typed))
			return &graph_words[i];
	}
	return NULL;
}

static bool refuse_word(const char *typed, struct error *err)
{
	struct suggestions suggestions = { .typed = typed };

	for (size_t i = 0; i < ARRAY_SIZE(graph_words); i++)
		suggestions_consider(&suggestions, graph_words[i].name);
	error_set(err, 0, "--call-graph does not take '%s'", typed);
	suggestions_hint(&suggestions, "", err);
	return error_hint(err, "write it like graph,0.5,caller: graph, flat or none, "
			       "then the least percentage, then caller or callee");
}

static bool set_word(struct graph_style *style, const char *typed, struct error *err)
{
	const struct graph_word *word = find_word(typed);

	if (!word)
		return refuse_word(typed, err);
	style->is_custom |= word->aspect != ASPECT_SOURCE_LINES &&
			    !str_equal(word->name, DEFAULT_GRAPH);
	if (word->aspect == ASPECT_SHAPE)
		style->shape = (enum graph_shape)word->choice;
	else if (word->aspect == ASPECT_ORDER)
		style->order = (enum graph_order)word->choice;
	else if (word->aspect == ASPECT_VALUE)
		style->value = (enum graph_value)word->choice;
	else
		style->source_lines = word->choice;
	return true;
}

bool graph_style_parse(struct graph_style *style, const char *text, struct error *err)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) words = { 0 };
	size_t numbers = 0;

	style->shape = GRAPH_TREE;
	str_split(text, ",", &arena, &words);
	for (size_t i = 0; i < words.len; i++) {
		const char *word = words.at[i];
		double number;

		if (!parse_real(word, &number)) {
			if (!set_word(style, word, err))
				return false;
		} else if (numbers++ == 0) {
			if (number < 0 || number > 100) {
				error_set(err, 0, "the threshold %s is out of range", word);
				return error_hint(err, "it is a percentage, from 0 to 100");
			}
			style->threshold_percent = number;
			style->is_custom = true;
		} else if (numbers > 2 || !parse_u64(word, &style->most_lines)) {
			return refuse_word(word, err);
		}
	}
	return true;
}

/* A misspelt word should get an error of its own, and not pass for a missing file. */
bool graph_style_recognises(const char *word)
{
	double number;

	if (!*word || *word == '-')
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(graph_words); i++) {
		if (str_equal(graph_words[i].name, word))
			return true;
	}
	return access(word, F_OK) != 0 &&
	       (strchr(word, ',') || parse_real(word, &number) || !strpbrk(word, "./"));
}
