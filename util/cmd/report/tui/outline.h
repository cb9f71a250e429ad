/*
 * An event's rows, with the branches that have been unfolded under them, as one list. It starts as
 * { 0 } and borrows the query. One thread.
 */
#pragma once

#include "cmd/report/graph.h"

#define LABEL_DEPTH 1

enum relation { RELATION_CALLERS, RELATION_CALLEES };

/* The call graph that is unfolded under a row. */
struct row_graph {
	struct graph graph;
	enum relation relation;
	bool of_total; /* or else of the row's own samples */
};

struct entry {
	uint32_t row;
	uint32_t depth; /* 0 in a row, then comes its label, and then a step for each frame */
	uint32_t forks; /* how many lead to it: a frame that is alone goes straight down */
	bool open, is_end;
	bool shows_cost; /* its cost differs from that of its parent */
	struct row_graph *row_graph; /* NULL in a row; its label owns it */
	struct branch branch;
};

struct outline {
	const struct query *query;
	const struct query_rows *rows;
	size_t row_count; /* of the rows above the percent limit */
	VECTOR(struct entry) entries;
};

/* Starts again, with everything folded. */
void outline_reset(struct outline *outline, const struct query *query, size_t event,
		   double percent_limit);
/* Shows the callers or callees of the row at `index`, in place of what it showed. */
void outline_relate(struct outline *outline, size_t index, enum relation relation);
/* Unfolds an entry as far as the next fork. A row unfolds as its order suggests. */
void outline_unfold(struct outline *outline, size_t index);
void outline_fold(struct outline *outline, size_t index);
/* The nearest entry above with less than `depth`. */
size_t outline_ancestor(const struct outline *outline, size_t index, uint32_t depth);
/* The code that an entry stands for. A row that is not of a function has one of many. */
const struct frame *outline_frame(const struct outline *outline, size_t index);
/* Whether a name in the entry holds `text`, in either case. */
bool outline_matches(const struct outline *outline, size_t index, const char *text);
void outline_release(struct outline *outline);
