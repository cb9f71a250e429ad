/*
 * The syntax tree of a formula; arch/metric.h has the grammar. The parser looks up no names:
 * metric_resolve() replaces each by a number, an input or a formula. A tree lives in an arena. One
 * thread.
 */
#pragma once

#include "base/error.h"
#include "pmu/host/host.h"

/* The deepest nesting of parentheses, calls and conditions. */
#define FORMULA_MAX_NESTING 64
/* The most nodes in a metric, with the metrics that it names expanded. This bounds recursion. */
#define FORMULA_MAX_PARTS 2048

enum formula_kind {
	FORMULA_NUMBER,
	FORMULA_FLAGGED, /* of the metric `name` */
	FORMULA_IF, /* the operands are the condition and the two branches */

	/* Only before metric_resolve(). */
	FORMULA_NAME,
	FORMULA_CONSTANT, /* `name` is without its '#' */
	FORMULA_PERMITTED, /* of the event `name` */

	/* Only after metric_resolve(). */
	FORMULA_INPUT,
	FORMULA_ELAPSED,
	FORMULA_UNMEASURED, /* an event in a flag that no metric opens */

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
	size_t input; /* an index into the plan's inputs */
	const char *name; /* in a division, the text of the denominator */
	size_t offset; /* of a name in the text, for errors */
};

/*
 * Parses from `*offset` to the end of `text` or to a comma, and leaves `*offset` there. The
 * host's PMUs tell msr/tsc/ from a division.
 */
const struct formula *formula_parse(const char *text, size_t *offset, struct host *host,
				    struct arena *arena, struct error *err);
/* For a kind with two operands. The result may be infinite or NaN. */
double formula_apply(enum formula_kind kind, double left, double right);
/* Whether the left operand of an `and` or an `or` makes the right one needless. */
bool formula_is_decided(enum formula_kind kind, double left);
