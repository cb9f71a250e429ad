/* A row's call graph, as lines under it in a table. The table keeps a copy of each. */
#pragma once

#include "base/table/function_name.h"
#include "base/table/table.h"
#include "cmd/report/graph.h"

#define DEFAULT_GRAPH "graph"
#define DEFAULT_THRESHOLD_PERCENT 0.5

enum graph_shape {
	GRAPH_NONE,
	GRAPH_TREE,
	GRAPH_FRACTAL, /* a tree whose shares are of the branch above */
	GRAPH_FLAT, /* each stack by itself */
	GRAPH_FOLDED, /* the same, on one line */
};

enum graph_value { VALUE_PERCENT, VALUE_PERIOD, VALUE_SAMPLES };

struct graph_style {
	enum graph_shape shape;
	enum graph_order order;
	enum graph_value value;
	double threshold_percent; /* smaller branches are left out */
	uint64_t most_lines; /* under one row; 0 for no limit */
	bool source_lines;
	bool is_custom; /* more was asked for than a tree, with or without source lines */
};

/* Changes `style` by perf's words for -g, in any order, such as "graph,0.5,caller". */
bool graph_style_parse(struct graph_style *style, const char *text, struct error *err);
/* Whether a word that follows -g is meant for it, and is not a file. */
bool graph_style_recognises(const char *word);
void graph_style_add_names(struct strings *names);

/* Where a graph goes. */
struct graph_canvas {
	struct table *table;
	size_t width; /* of the terminal, or 0 */
	uint64_t event_period;
};

void graph_draw(const struct query *query, const struct query_row *row,
		const struct graph_style *style, const struct graph_canvas *canvas);
