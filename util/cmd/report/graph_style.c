#include <unistd.h>

#include "base/str.h"
#include "base/suggest.h"
#include "cmd/report/print_graph.h"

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

/* Like perf, it takes the start of a word, as in "-g g,0.5". */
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
