/* Computes a metric's value from the graph of formulas and the counts. */
#include "pmu/metric/evaluate.h"

#include <math.h>
#include <stdio.h>

#include "base/str.h"
#include "pmu/metric/plan_private.h"

/* A negative result this close to 0 is a rounding error, as in 1 - 0.7 - 0.2 - 0.1. */
#define ROUNDING 1e-12
/* Bounds the work on thresholds that name each other. */
#define MOST_OTHER_METRICS 256

struct evaluation {
	const struct metric_plan *plan;
	const struct chosen_metric *chosen;
	const struct metric_source *source;
	unsigned *others; /* how many other metrics have been evaluated for this result */
	uint32_t unit; /* that the node in hand lies in, or NO_UNIT */
	struct hashmap value_by_node; /* by unit and id */
	VECTOR(double) values;
	struct metric_value result;
};

static void evaluation_release(struct evaluation *evaluation)
{
	hashmap_release(&evaluation->value_by_node);
	vector_release(&evaluation->values);
}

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
	struct metric_value *result = &evaluation->result;

	*value = count.count;
	result->scaled |= count.scaled;
	result->user_only |= count.user_only;
	result->lacks_count |= count.missing != NULL;
	result->covers = result->covers ? result->covers : count.covers;
	return !count.missing || unavailable(evaluation, "%s: %s", text, count.missing);
}

static bool read_input(struct evaluation *evaluation, const struct formula *formula, double *value)
{
	const struct metric_plan *plan = evaluation->plan;
	uint32_t index = hashmap_get(&plan->input_by_leaf,
				     hashmap_key(evaluation->unit, formula->leaf));
	double clock, first_clock;

	if (index == HASHMAP_ABSENT)
		return unavailable(evaluation, "%s is not measured", formula->name);

	const struct metric_input *input = &plan->inputs.at[index];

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

/* Evaluates the formula or the threshold of another metric, which has inputs of its own. */
static bool evaluate_other(const struct evaluation *outer, const struct chosen_metric *chosen,
			   const struct formula *formula, double *value)
{
	SCOPED(evaluation) evaluation = { outer->plan, chosen, outer->source, outer->others,
					  NO_UNIT };

	return formula && ++*outer->others <= MOST_OTHER_METRICS &&
	       evaluate(&evaluation, formula, value);
}

static bool is_meant(const struct evaluation *evaluation, const struct chosen_metric *other,
		     const char *name)
{
	const char *pmu = evaluation->chosen->pmu;

	return str_equal_nocase(other->metric->name, name) && (!pmu || other->pmu == pmu);
}

static bool is_name_flagged(const struct evaluation *evaluation, const char *name)
{
	double value = 0;

	vector_for_each(const struct chosen_metric, other, &evaluation->plan->chosen)
		if (is_meant(evaluation, other, name) &&
		    evaluate_other(evaluation, other, other->flag, &value) && value != 0)
			return true;
	return false;
}

static bool read_shown(struct evaluation *evaluation, const char *name, double *value)
{
	vector_for_each(const struct chosen_metric, other, &evaluation->plan->chosen)
		if (other->set == evaluation->chosen->set && is_meant(evaluation, other, name))
			return evaluate_other(evaluation, other, other->formula, value);
	return unavailable(evaluation, "%s is not measured", name);
}

/* One side may decide an `and` or an `or` whose other side has no value. */
static bool evaluate_logic(struct evaluation *evaluation, const struct formula *formula,
			   double *value)
{
	bool has_both = true;

	for (size_t i = 0; i < 2; i++) {
		bool has_value = evaluate(evaluation, formula->operands[i], value);

		if (has_value && formula_is_decided(formula->kind, *value)) {
			*value = *value != 0;
			return true;
		}
		has_both &= has_value;
	}
	*value = formula->kind == FORMULA_AND;
	return has_both;
}

static bool evaluate_pair(struct evaluation *evaluation, const struct formula *formula,
			  double *value)
{
	double left = 0, right = 0;

	if (!evaluate(evaluation, formula->operands[0], &left))
		return false;
	/* Where nothing happened, the share that one cause has in it does not matter. */
	if (formula->kind == FORMULA_MULTIPLY && left == 0 && evaluation->chosen->is_vendors &&
	    evaluation->chosen->metric->level) {
		*value = 0;
		return true;
	}
	if (!evaluate(evaluation, formula->operands[1], &right))
		return false;
	if (formula->kind == FORMULA_DIVIDE && right == 0)
		return unavailable(evaluation, "its denominator, %s, is 0", formula->name);
	*value = formula_apply(formula->kind, left, right);
	return isfinite(*value) || unavailable(evaluation, "the result is too large");
}

static bool evaluate_kind(struct evaluation *evaluation, const struct formula *formula,
			  double *value)
{
	switch (formula->kind) {
	case FORMULA_NUMBER:
		*value = formula->number;
		return true;
	case FORMULA_ELAPSED:
		*value = evaluation->source->elapsed_seconds;
		return *value > 0 || unavailable(evaluation, "the elapsed time is not known");
	case FORMULA_SOCKETS:
		*value = evaluation->source->is_one_socket ? 1 : formula->number;
		return true;
	case FORMULA_FLAGGED:
		*value = is_name_flagged(evaluation, formula->name);
		return true;
	case FORMULA_SHOWN:
		return read_shown(evaluation, formula->name, value);
	case FORMULA_INPUT:
		return read_input(evaluation, formula, value);
	case FORMULA_UNKNOWN:
		return unavailable(evaluation, "%s", formula->defect);
	case FORMULA_CAVEAT:
		return evaluate(evaluation, formula->operands[0], value);
	case FORMULA_IF:
		return evaluate(evaluation, formula->operands[0], value) &&
		       evaluate(evaluation, formula->operands[*value != 0 ? 1 : 2], value);
	case FORMULA_AND:
	case FORMULA_OR:
		return evaluate_logic(evaluation, formula, value);
	default:
		return evaluate_pair(evaluation, formula, value);
	}
}

/* Each node is evaluated once in each unit. NAN stands for no value. */
static bool evaluate(struct evaluation *evaluation, const struct formula *formula, double *value)
{
	const struct metric_plan *plan = evaluation->plan;
	uint32_t outer = evaluation->unit;
	uint64_t key = hashmap_key(outer, formula->id);
	uint32_t known = hashmap_get(&evaluation->value_by_node, key);

	if (known != HASHMAP_ABSENT) {
		/* NOLINTNEXTLINE(*NullDereference): the map holds indexes into the values */
		*value = evaluation->values.at[known];
		return !isnan(*value);
	}
	if (outer == NO_UNIT)
		evaluation->unit =
			hashmap_get(&plan->unit_by_root,
				    hashmap_key(evaluation->chosen - plan->chosen.at, formula->id));

	bool has_value = evaluate_kind(evaluation, formula, value);

	evaluation->unit = outer;
	hashmap_put(&evaluation->value_by_node, key, evaluation->values.len);
	vector_push(&evaluation->values, has_value ? *value : NAN);
	return has_value;
}

struct metric_value metric_evaluate(const struct metric_plan *plan,
				    const struct chosen_metric *chosen,
				    const struct metric_source *source)
{
	unsigned others = 0;
	SCOPED(evaluation) evaluation = { plan, chosen, source, &others, NO_UNIT };
	struct metric_value *result = &evaluation.result;
	const struct metric *metric = chosen->metric;
	double value = 0, verdict = 0;

	if (chosen->formula->defect) {
		unavailable(&evaluation, "%s", chosen->formula->defect);
		return *result;
	}
	if (!evaluate(&evaluation, chosen->formula, &value))
		return *result;
	if (value == 0 || (!metric->is_signed && value < 0 && value > -ROUNDING))
		value = 0;
	value *= (metric->scale ? metric->scale : 1) * (metric_is_percentage(metric) ? 100 : 1);
	if (!isfinite(value)) {
		unavailable(&evaluation, "the result is too large");
		return *result;
	}
	result->is_available = true;
	result->value = value;
	result->is_negative = !metric->is_signed && value < 0;
	result->is_mismeasured = metric->level && metric_is_percentage(metric) &&
				 share_is_mismeasured(value);
	result->has_verdict = evaluate_other(&evaluation, chosen, chosen->flag, &verdict);
	result->is_flagged = result->has_verdict && verdict != 0 && !result->is_mismeasured;
	return *result;
}
