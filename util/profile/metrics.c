/* Turns the names and formulas of -M into steps over a profile's events, and evaluates those. */
#include "profile/metrics.h"

#include <math.h>

#include "arch/metric.h"
#include "base/str.h"
#include "base/suggest.h"
#include "pmu/host/host_tables.h"
#include "pmu/metric/metric_list.h"
#include "profile/cputype.h"

#define NO_STEP HASHMAP_ABSENT

struct table_metric {
	const struct metric *metric;
	const struct metric_set *set;
	const struct cpu_table *table;
};

struct resolver {
	struct profile_metrics *metrics;
	const struct profile *profile;
	VECTOR(struct table_metric) known; /* in their order of precedence */
	struct profile_metric *metric; /* the one in hand */
	struct hashmap step_by_formula; /* by the address of its text or its tree */
	unsigned depth;
	struct error *err;
};

/* What the names of a formula mean. Without a set it is the user's, and sees `defined` others. */
struct scope {
	const struct metric_set *set;
	const char *own_name; /* of its term or metric. In the formula, that name is an event */
	size_t defined;
};

static void resolver_release(struct resolver *resolver)
{
	vector_release(&resolver->known);
	hashmap_release(&resolver->step_by_formula);
}

/* As in pmt stat: TopDown's nodes, then the built-in metrics, and then the imported ones. */
static void list_known(struct resolver *resolver)
{
	struct host *host = resolver->metrics->host;
	struct tables *tables = host_tables(host);
	const struct known_tables *all = tables_all(tables);
	bool is_hybrid = profile_has_cputypes(resolver->profile);

	for (int rank = 0; rank < 3; rank++) {
		known_tables_for_each(table, all) {
			const struct cpu_table *entry = &table->entry;

			if (entry->kind != TABLE_METRICS ||
			    !host_table_applies(host, entry, NULL) ||
			    (!is_hybrid && entry->pmu && !str_equal(entry->pmu, "cpu_core")) ||
			    !tables_load(tables, table))
				continue;

			const struct metric_set *set = table->body;

			metric_set_for_each(metric, set)
				if (metric_set_has(set, metric) && rank == (metric->level ? 0 :
									    entry->source ? 2 :
											    1))
					vector_push(&resolver->known,
						    (struct table_metric){ metric, set, entry });
		}
	}
}

static bool is_named(const struct metric *metric, const char *name, bool by_alias)
{
	const char *own = by_alias ? metric->alias : metric->name;

	if (strncasecmp(name, "tma_", 4) == 0)
		name += 4;
	return own && str_equal_nocase(own, name);
}

static bool is_any_named(const struct resolver *resolver, const char *name, bool by_alias)
{
	vector_for_each(const struct table_metric, known, &resolver->known)
		if (is_named(known->metric, name, by_alias))
			return true;
	return false;
}

static bool is_known(const struct resolver *resolver, const char *name)
{
	return is_any_named(resolver, name, false) || is_any_named(resolver, name, true);
}

static uint32_t add_step(struct resolver *resolver, struct metric_step step)
{
	vector_push(&resolver->metric->steps, step);
	return resolver->metric->steps.len - 1;
}

static uint32_t add_number(struct resolver *resolver, double number)
{
	return add_step(resolver, (struct metric_step){ FORMULA_NUMBER, .number = number });
}

static uint32_t add_scaled(struct resolver *resolver, uint32_t step, double scale)
{
	if (step == NO_STEP || !scale)
		return step;

	uint32_t factor = add_number(resolver, scale);

	return add_step(resolver, (struct metric_step){ FORMULA_MULTIPLY, { step, factor } });
}

static uint32_t resolve(struct resolver *resolver, struct scope scope,
			const struct formula *syntax);

/* Resolves a text of a table, or else a tree of the user's, unless that has been done. */
static uint32_t resolve_once(struct resolver *resolver, struct scope scope, const char *text,
			     const struct formula *syntax)
{
	struct profile_metrics *metrics = resolver->metrics;
	uint64_t key = text ? (uintptr_t)text : (uintptr_t)syntax;
	uint32_t step = hashmap_get(&resolver->step_by_formula, key);
	size_t offset = 0;

	if (step != NO_STEP)
		return step;
	if (text)
		syntax = formula_parse(text, &offset, metrics->host, &metrics->arena,
				       resolver->err);
	step = syntax ? resolve(resolver, scope, syntax) : NO_STEP;
	if (step != NO_STEP)
		hashmap_put(&resolver->step_by_formula, key, step);
	return step;
}

static uint32_t resolve_metric(struct resolver *resolver, const struct metric_set *set,
			       const struct metric *metric)
{
	if (!metric->defect)
		return resolve_once(resolver, (struct scope){ set, metric->name }, metric->formula,
				    NULL);
	error_set(resolver->err, 0, "%s", metric->defect);
	return NO_STEP;
}

static uint32_t resolve_known(struct resolver *resolver, const struct table_metric *known)
{
	if ((known->table->cpus || known->table->pmu) && profile_has_cputypes(resolver->profile)) {
		error_set(resolver->err, 0, "'%s' has a formula for each kind of core",
			  known->metric->name);
		error_hint(resolver->err, "write the formula out, as in -M 'NAME=EVENT/EVENT'");
		return NO_STEP;
	}
	return add_scaled(resolver, resolve_metric(resolver, known->set, known->metric),
			  known->metric->scale);
}

/*
 * Takes the first metric of that name that the profile can give, or fails as the first did. An
 * alias counts only if no metric has the name.
 */
static const struct table_metric *resolve_named(struct resolver *resolver, const char *name,
						uint32_t *step)
{
	bool by_alias = !is_any_named(resolver, name, false);
	size_t steps = resolver->metric->steps.len;
	struct error first = { 0 };

	vector_for_each(const struct table_metric, known, &resolver->known) {
		if (!is_named(known->metric, name, by_alias))
			continue;
		*step = resolve_known(resolver, known);
		if (*step != NO_STEP)
			return known;
		if (!error_is_set(&first))
			first = *resolver->err;
		error_clear(resolver->err);
		resolver->metric->steps.len = steps;
		hashmap_release(&resolver->step_by_formula);
		resolver->step_by_formula = (struct hashmap){ 0 };
	}
	*resolver->err = first;
	return NULL;
}

static uint32_t resolve_event(struct resolver *resolver, const char *name)
{
	struct metric_step step = { FORMULA_INPUT };

	if (formula_event_find(resolver->profile, name, &resolver->metrics->arena, &step.input,
			       resolver->err))
		return add_step(resolver, step);
	if (str_after(name, "topdown-")) {
		resolver->err->id = NULL;
		error_hint(resolver->err, "pmt cannot sample topdown-* events: use 'pmt stat -M'");
	}
	return NO_STEP;
}

static bool is_recorded(const struct resolver *resolver, const char *name)
{
	struct formula_event found;
	struct error why;

	return formula_event_find(resolver->profile, name, &resolver->metrics->arena, &found,
				  &why) ||
	       !id_is(why.id, ID_NOT_RECORDED);
}

static uint32_t resolve_name_in_set(struct resolver *resolver, struct scope scope, const char *name)
{
	const struct metric_set *set = scope.set;

	if (str_equal(scope.own_name, name))
		return resolve_event(resolver, name);
	for (const struct metric_term *term = set->terms; term && term->name; term++) {
		if (!str_equal(term->name, name))
			continue;

		uint32_t step = resolve_once(resolver, (struct scope){ set, name }, term->formula,
					     NULL);

		if (step != NO_STEP && term->caveat)
			notes_add(&resolver->metrics->notes, NOTE_PARTIAL, "approximate metric",
				  "%s is approximate: %s", resolver->metric->name, term->caveat);
		return step;
	}

	const struct metric *metric = metric_set_find(set, name);

	if (metric && str_equal(metric->name, name) && !metric_set_event(set, name))
		return resolve_metric(resolver, set, metric);
	return resolve_event(resolver, name);
}

static uint32_t resolve_user_name(struct resolver *resolver, struct scope scope, const char *name)
{
	uint32_t step = NO_STEP;

	while (scope.defined-- > 0) {
		const struct profile_metric *other = &resolver->metrics->all.at[scope.defined];

		if (other->syntax && str_equal(other->name, name))
			return resolve_once(resolver, scope, NULL, other->syntax);
	}
	if (is_recorded(resolver, name) || !is_known(resolver, name))
		return resolve_event(resolver, name);
	resolve_named(resolver, name, &step);
	return step;
}

static uint32_t resolve_constant(struct resolver *resolver, const char *name)
{
	bool is_smt = str_equal_nocase(name, "smt_on");
	bool is_on = notes_find(&resolver->profile->notes, ID_SMT_ON);
	bool is_off = notes_find(&resolver->profile->notes, ID_SMT_OFF);

	if (is_smt && is_on != is_off)
		return add_number(resolver, is_on);
	if (str_equal_nocase(name, "core_wide"))
		return add_number(resolver, 0);
	if (str_equal_nocase(name, "elapsed")) {
		error_set(resolver->err, 0, "it needs #elapsed, and a row has no elapsed time");
		error_hint(resolver->err,
			   "divide by CPU time in ms, as in -M 'rate=page-faults/task-clock'");
	} else {
		error_set(resolver->err, 0, "it needs #%s, which the recording does not hold",
			  name);
		resolver->err->id = is_smt ? ID_SMT_UNKNOWN : NULL;
		error_hint(resolver->err, "write the formula out, with a number in its place");
	}
	return NO_STEP;
}

/* A recording cannot tell an event that its CPU lacks from one that was left out. */
static uint32_t resolve_has(struct resolver *resolver, struct scope scope, const char *name)
{
	bool has = is_recorded(resolver, name);

	if (!has && scope.set)
		notes_add(&resolver->metrics->notes, NOTE_PARTIAL, "approximate metric",
			  "%s is worked out as for a CPU without %s{, which was not recorded}",
			  resolver->metric->name, name);
	return add_number(resolver, has);
}

/* A constant condition leaves out the other branch, and so its events. */
static uint32_t resolve_operation(struct resolver *resolver, struct scope scope,
				  const struct formula *syntax)
{
	struct metric_step step = { syntax->kind };

	for (size_t i = 0; i < ARRAY_SIZE(step.operands) && syntax->operands[i]; i++) {
		step.operands[i] = resolve(resolver, scope, syntax->operands[i]);
		if (step.operands[i] == NO_STEP)
			return NO_STEP;

		const struct metric_step *steps = resolver->metric->steps.at;
		struct metric_step left = steps[step.operands[0]], last = steps[step.operands[i]];

		if (left.kind != FORMULA_NUMBER)
			continue;
		if (step.kind == FORMULA_IF)
			return resolve(resolver, scope, syntax->operands[left.number != 0 ? 1 : 2]);
		if (formula_is_decided(step.kind, left.number))
			return add_number(resolver, left.number != 0);
		if (i && last.kind == FORMULA_NUMBER &&
		    isfinite(formula_apply(step.kind, left.number, last.number)))
			return add_number(resolver,
					  formula_apply(step.kind, left.number, last.number));
	}
	return add_step(resolver, step);
}

static uint32_t resolve_part(struct resolver *resolver, struct scope scope,
			     const struct formula *syntax)
{
	switch (syntax->kind) {
	case FORMULA_NUMBER:
		return add_number(resolver, syntax->number);
	case FORMULA_NAME:
		return scope.set ? resolve_name_in_set(resolver, scope, syntax->name) :
				   resolve_user_name(resolver, scope, syntax->name);
	case FORMULA_CONSTANT:
		return resolve_constant(resolver, syntax->name);
	case FORMULA_HAS:
	case FORMULA_PERMITTED:
		return resolve_has(resolver, scope, syntax->name);
	case FORMULA_UNKNOWN:
		error_set(resolver->err, 0, "%s", syntax->name);
		return NO_STEP;
	case FORMULA_FLAGGED:
	case FORMULA_BOXES:
		error_set(resolver->err, 0, "only 'pmt stat' knows %s(%s)",
			  syntax->kind == FORMULA_BOXES ? "boxes" : "flagged", syntax->name);
		return NO_STEP;
	default:
		return resolve_operation(resolver, scope, syntax);
	}
}

static uint32_t resolve(struct resolver *resolver, struct scope scope, const struct formula *syntax)
{
	uint32_t step = NO_STEP;

	if (++resolver->depth > FORMULA_MAX_DEPTH)
		error_set(resolver->err, 0, "its formula is too long, or refers to itself");
	else
		step = resolve_part(resolver, scope, syntax);
	resolver->depth--;
	return step;
}

static bool unknown_error(const struct resolver *resolver, const char *name)
{
	struct suggestions suggestions = { .typed = name };
	SCOPED(strbuf) cpu = { 0 };

	if (resolver->profile->cpu.arch != ARCH_UNKNOWN)
		cpuid_format(&resolver->profile->cpu, &cpu);
	error_set(resolver->err, 0, "there is no metric '%s' for the recording's CPU (%s)", name,
		  cpu.len ? cpu.at : "unknown, or not one model");
	vector_for_each(const struct table_metric, known, &resolver->known)
		suggestions_consider(&suggestions, known->metric->name);
	suggestions_hint(&suggestions, "", resolver->err);
	return error_hint(resolver->err, "name single metrics, or define one: -M 'NAME=FORMULA'");
}

static bool resolve_chosen(struct resolver *resolver, struct profile_metric *metric)
{
	if (metric->syntax) {
		struct scope scope = { .defined = resolver->metrics->all.len - 1 };

		metric->result = resolve(resolver, scope, metric->syntax);
		return metric->result != NO_STEP;
	}

	const struct table_metric *known = resolve_named(resolver, metric->name, &metric->result);

	if (!known)
		return false;

	bool is_percentage = metric_is_percentage(known->metric);

	metric->formula = known->metric->formula;
	metric->unit = known->metric->unit;
	metric->is_topdown_share = known->metric->level && is_percentage;
	metric->is_vendors_node = known->metric->level && known->table->source;
	metric->result = add_scaled(resolver, metric->result, is_percentage ? 100 : 0);
	return true;
}

/* Parses NAME or NAME=FORMULA, and leaves the list at its end. */
static bool parse_item(struct profile_metrics *metrics, struct metric_list *list,
		       struct profile_metric *metric, struct error *err)
{
	if (!metric_list_read_name(list, &metrics->arena, err))
		return false;
	metric->name = list->name;
	vector_for_each(const struct profile_metric, other, &metrics->all)
		if (str_equal(other->name, metric->name))
			return metric_list_repeat_error(list, err);
	if (!list->has_formula)
		return true;

	size_t start = list->offset;

	metric->syntax = formula_parse(list->text, &list->offset, metrics->host, &metrics->arena,
				       err);
	if (metric->syntax)
		metric->formula = str_trim(
			arena_strndup(&metrics->arena, list->text + start, list->offset - start));
	return metric->syntax;
}

static bool add_item(struct resolver *resolver, struct metric_list *list)
{
	struct profile_metric metric = { 0 };

	if (!parse_item(resolver->metrics, list, &metric, resolver->err))
		return false;
	if (!metric.syntax && !is_known(resolver, metric.name))
		return unknown_error(resolver, metric.name);
	vector_push(&resolver->metrics->all, metric);
	resolver->metric = vector_last(&resolver->metrics->all);
	hashmap_release(&resolver->step_by_formula);
	resolver->step_by_formula = (struct hashmap){ 0 };
	return resolve_chosen(resolver, resolver->metric) ||
	       error_prefix(resolver->err, "cannot show '%s'", metric.name);
}

bool profile_metrics_resolve(struct profile_metrics *metrics, const struct strings *lists,
			     const struct profile *profile, struct error *err)
{
	SCOPED(resolver) resolver = { metrics, profile, .err = err };

	if (!lists->len)
		return true;
	metrics->host = host_new_with_cpu(&profile->cpu);
	list_known(&resolver);
	vector_for_each(const char *, text, lists) {
		struct metric_list list = { *text, "page-faults/task-clock" };

		do {
			if (!add_item(&resolver, &list))
				return false;
		} while (metric_list_advance(&list));
	}
	notes_append(&metrics->notes, &host_tables(metrics->host)->notes);
	return true;
}

void profile_metrics_release(struct profile_metrics *metrics)
{
	vector_for_each(struct profile_metric, metric, &metrics->all)
		vector_release(&metric->steps);
	vector_release(&metrics->all);
	notes_release(&metrics->notes);
	host_free(metrics->host);
	arena_release(&metrics->arena);
}

static double evaluate_step(const struct profile_metric *metric, const struct metric_step *step,
			    const double *values, const double *counts)
{
	if (step->kind == FORMULA_NUMBER)
		return step->number;
	if (step->kind == FORMULA_INPUT)
		return counts[step->input.event];

	double left = values[step->operands[0]], right = values[step->operands[1]];

	/* One side may decide an `and` or an `or` whose other side has no value. */
	if (!isnan(right) && formula_is_decided(step->kind, right))
		return right != 0;
	/* Where nothing happened, the share that one cause has in it does not matter. */
	if (step->kind == FORMULA_MULTIPLY && left == 0 && metric->is_vendors_node)
		return 0;
	if (isnan(left))
		return NAN;
	if (step->kind == FORMULA_IF)
		return left != 0 ? right : values[step->operands[2]];
	if (formula_is_decided(step->kind, left))
		return left != 0;

	double value = formula_apply(step->kind, left, right);

	return isfinite(value) && !isnan(right) ? value : NAN;
}

double profile_metric_evaluate(const struct profile_metric *metric, const double *counts)
{
	OWNED_MEMORY double *values = xcalloc(metric->steps.len, sizeof(*values));

	for (size_t i = 0; i < metric->steps.len; i++)
		values[i] = evaluate_step(metric, &metric->steps.at[i], values, counts);
	return values[metric->result] == 0 ? 0 : values[metric->result];
}

void metric_lists_quote(const struct strings *lists, struct strbuf *out)
{
	vector_for_each(const char *, list, lists) {
		strbuf_add_text(out, " -M ");
		strbuf_add_shell_word(out, *list);
	}
}
