/*
 * A formula; arch/metric.h has the grammar. The parser gives a tree, and looks up no names.
 * resolve.c turns trees into one graph, whose leaves are numbers and events. Both live in an arena.
 * One thread.
 */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"
#include "pmu/host/host.h"

/* The deepest nesting of parentheses, calls and conditions. */
#define FORMULA_MAX_NESTING 200
/* The longest chain of operands, through the metrics that it names too. This bounds recursion. */
#define FORMULA_MAX_DEPTH 1000

enum formula_kind {
	FORMULA_NUMBER,
	FORMULA_FLAGGED, /* of the metric `name` */
	FORMULA_UNKNOWN, /* it has no value, and `name` says why */
	FORMULA_IF, /* the operands are the condition and the two branches */

	/* Only in a tree. */
	FORMULA_NAME,
	FORMULA_CONSTANT, /* `name` is without its '#' */
	FORMULA_PERMITTED, /* of the event `name` */
	FORMULA_HAS, /* likewise */
	FORMULA_BOXES, /* likewise */

	/* Only in the graph. */
	FORMULA_INPUT,
	FORMULA_ELAPSED,
	FORMULA_SOCKETS, /* `number` is that of all measured CPUs */
	FORMULA_SHOWN, /* in a threshold, the value of the chosen metric `name` */
	FORMULA_CAVEAT, /* its operand, which is the approximate `term` */

	/* With two operands; -A is 0 - A. */
	FORMULA_OR,
	FORMULA_AND,
	FORMULA_LESS,
	FORMULA_AT_MOST,
	FORMULA_GREATER,
	FORMULA_AT_LEAST,
	FORMULA_EQUAL,
	FORMULA_UNEQUAL,
	FORMULA_ADD,
	FORMULA_SUBTRACT,
	FORMULA_MULTIPLY,
	FORMULA_DIVIDE,
	FORMULA_MIN,
	FORMULA_MAX,
};

struct formula {
	enum formula_kind kind;
	const struct formula *operands[3];
	double number;
	const char *name; /* in a division, the text of the denominator */
	size_t offset; /* of a name in the text, for errors */
	uint32_t depth; /* 1 without operands */

	/* Only in the graph. */
	uint32_t id, leaf;
	const struct metric_term *term;
	const char *defect; /* why it or one of its operands can have no value here, or NULL */
};

/*
 * Parses from `*offset` to the end of `text` or to a comma, and leaves `*offset` there. The
 * host's PMUs tell msr/tsc/ from a division; with no host, such a name needs quotes.
 */
const struct formula *formula_parse(const char *text, size_t *offset, struct host *host,
				    struct arena *arena, struct error *err);
/*
 * Appends a tree as text, with no more parentheses than it needs. `name_of` gives the name that
 * stands for a part below the root, or NULL to have it written out.
 */
void formula_write(const struct formula *tree,
		   const char *(*name_of)(const struct formula *part, void *context), void *context,
		   struct strbuf *out);
/* For a kind with two operands. The result may be infinite or NaN. */
double formula_apply(enum formula_kind kind, double left, double right);
/* Whether the left operand of an `and` or an `or` makes the right one needless. */
bool formula_is_decided(enum formula_kind kind, double left);
