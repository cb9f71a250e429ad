/*
 * The metrics of -M, as formulas over a profile's events. Names are looked up in the profile and in
 * the tables for its CPU, and never on the machine that reads it. It starts as { 0 }, and owns all
 * that it points to. One thread.
 */
#pragma once

#include "base/cli/option.h"
#include "pmu/metric/formula.h"
#include "profile/formula_event.h"

/* Ids of the notes in which record -M keeps the value of #smt_on. */
#define ID_SMT_ON "SMT on"
#define ID_SMT_OFF "SMT off"
/* The id of the error for a formula that needs it, when there is no such note. */
#define ID_SMT_UNKNOWN "SMT unknown"

/* One operation. Its operands are earlier steps. */
struct metric_step {
	enum formula_kind
		kind; /* FORMULA_NUMBER, FORMULA_INPUT, FORMULA_IF, or with two operands */
	uint32_t operands[3];
	double number;
	struct formula_event input;
};

struct profile_metric {
	const char *name, *formula;
	const char *unit; /* or NULL */
	const struct formula *syntax; /* NULL unless the user defined it */
	bool is_topdown_share; /* a node of TopDown, in percent */
	bool is_vendors_node; /* a node of an imported TopDown */
	VECTOR(struct metric_step) steps;
	uint32_t result; /* the step that has its value */
};

struct profile_metrics {
	VECTOR(struct profile_metric) all;
	struct notes notes;
	struct host *host; /* only the profile's CPU; it holds the tables */
	struct arena arena;
};

/* Each of `lists` is as typed after -M. Fails on the first metric that the profile cannot give. */
bool profile_metrics_resolve(struct profile_metrics *metrics, const struct strings *lists,
			     const struct profile *profile, struct error *err);
void profile_metrics_release(struct profile_metrics *metrics);
/* From a count for each event, with clocks in milliseconds. NAN if it divides by 0 or overflows. */
double profile_metric_evaluate(const struct profile_metric *metric, const double *counts);
/* Appends " -M LIST" for each list, quoted for a shell. */
void metric_lists_quote(const struct strings *lists, struct strbuf *out);

#define metric_inputs_for_each(step, metric)                              \
	vector_for_each(const struct metric_step, step, &(metric)->steps) \
		if ((step)->kind == FORMULA_INPUT)
