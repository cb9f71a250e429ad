/* Computes a metric's value from its resolved formula and the counts. */
#include "pmu/metric/evaluate.h"

#include <math.h>
#include <stdio.h>

#include "base/str.h"
#include "pmu/metric/plan_private.h"

/* A negative result this close to 0 is a rounding error, as in 1 - 0.7 - 0.2 - 0.1. */
#define ROUNDING 1e-12

struct evaluation {
	const struct metric_plan *plan;
	const struct chosen_metric *chosen;
	const struct metric_source *source;
	struct metric_value result;
};

static bool evaluate(struct evaluation *evaluation, const struct formula *formula, double *value);

PRINTF_LIKE(2, 3) static bool unavailable(struct evaluation *evaluation, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	vsnprintf(evaluation->result.reason, sizeof(evaluation->result.reason), format, values);
	va_end(values);
	return false;
}

static bool read_count(struct evaluation *evaluation, size_t name, const char *text, double *value)
{
	struct metric_count count = evaluation->source->read(evaluation->source->context, name);

	*value = count.count;
	evaluation->result.scaled |= count.scaled;
	evaluation->result.user_only |= count.user_only;
	return !count.missing || unavailable(evaluation, "%s: %s", text, count.missing);
}

static bool read_input(struct evaluation *evaluation, const struct metric_input *input,
		       double *value)
{
	double clock, first_clock;

	if (!read_count(evaluation, input->name, input->text, value))
		return false;
	*value *= input->scale;
	if (!input->clock_text)
		return true;
	if (!read_count(evaluation, input->clock, input->clock_text, &clock) ||
	    !read_count(evaluation, input->first_clock, input->clock_text, &first_clock))
		return false;
	if (clock == 0)
		return unavailable(evaluation, "%s is 0 in the group of %s", input->clock_text,
				   input->text);
	*value *= first_clock / clock;
	return true;
}

/* Whether the metric passes its threshold. False if the threshold cannot be evaluated. */
static bool is_flagged(const struct evaluation *outer, const struct chosen_metric *chosen)
{
	struct evaluation evaluation = { outer->plan, chosen, outer->source };
	double value = 0;

	return chosen->flag && evaluate(&evaluation, chosen->flag, &value) && value != 0;
}

static bool is_name_flagged(const struct evaluation *evaluation, const char *name)
{
	const char *pmu = evaluation->chosen->pmu;

	vector_for_each(const struct chosen_metric, other, &evaluation->plan->chosen)
		if (str_equal_nocase(other->metric->name, name) && (!pmu || other->pmu == pmu) &&
		    is_flagged(evaluation, other))
			return true;
	return false;
}

static bool evaluate_pair(struct evaluation *evaluation, const struct formula *formula,
			  double *value)
{
	double left = 0, right = 0;

	if (!evaluate(evaluation, formula->operands[0], &left))
		return false;
	if (!formula_is_decided(formula->kind, left) &&
	    !evaluate(evaluation, formula->operands[1], &right))
		return false;
	if (formula->kind == FORMULA_DIVIDE && right == 0)
		return unavailable(evaluation, "its denominator, %s, is 0", formula->name);
	*value = formula_apply(formula->kind, left, right);
	return isfinite(*value) || unavailable(evaluation, "the result is too large");
}

static bool evaluate(struct evaluation *evaluation, const struct formula *formula, double *value)
{
	switch (formula->kind) {
	case FORMULA_NUMBER:
		*value = formula->number;
		return true;
	case FORMULA_ELAPSED:
		*value = evaluation->source->elapsed_seconds;
		return *value > 0 || unavailable(evaluation, "the elapsed time is not known");
	case FORMULA_FLAGGED:
		*value = is_name_flagged(evaluation, formula->name);
		return true;
	case FORMULA_INPUT:
		return read_input(evaluation, &evaluation->plan->inputs.at[formula->input], value);
	case FORMULA_UNMEASURED:
		return unavailable(evaluation, "%s is not measured", formula->name);
	case FORMULA_IF:
		return evaluate(evaluation, formula->operands[0], value) &&
		       evaluate(evaluation, formula->operands[*value != 0 ? 1 : 2], value);
	default:
		return evaluate_pair(evaluation, formula, value);
	}
}

struct metric_value metric_evaluate(const struct metric_plan *plan,
				    const struct chosen_metric *chosen,
				    const struct metric_source *source)
{
	struct evaluation evaluation = { plan, chosen, source };
	struct metric_value *result = &evaluation.result;
	const struct metric *metric = chosen->metric;
	double value = 0;

	if (!evaluate(&evaluation, chosen->formula, &value))
		return *result;
	if (value == 0 || (!metric->is_signed && value < 0 && value > -ROUNDING))
		value = 0;
	result->is_available = true;
	result->value = metric->unit && str_equal(metric->unit, "%") ? 100 * value : value;
	result->is_negative = !metric->is_signed && value < 0;
	result->is_flagged = is_flagged(&evaluation, chosen);
	return *result;
}
