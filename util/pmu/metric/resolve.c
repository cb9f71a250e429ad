/*
 * Resolves the names in formulas for this host, and folds their constants. Each formula is parsed
 * once, and equal parts of all formulas become one node of a graph.
 */
#include <math.h>

#include "base/str.h"
#include "pmu/event/parse_events.h"
#include "pmu/host/perf_fd.h"
#include "pmu/metric/plan_private.h"

/* The most hyphens in an unknown name that are tried as a minus. Each costs a look-up. */
#define MOST_HYPHENS_TRIED 8

/* A term, metric or event of a set. While its own formula is being resolved, it has no node. */
struct resolved_name {
	const struct formula *node;
};

/* The scope of a formula, which decides what its names mean. */
struct context {
	struct planner *planner;
	const struct pmu_metric_set *from; /* its `set` is NULL for a formula of the user's */
	const char *text;
	const char *own_name; /* of its term or metric. In the formula, that name is an event */
	bool is_threshold;
};

static const struct formula *resolve(const struct context *context, const struct formula *syntax);

static const struct formula *too_long(struct planner *planner, int limit, const char *unit)
{
	error_set(planner->err, 0, "the formulas are too long: the limit is %d %s", limit, unit);
	return NULL;
}

/* Returns the graph's node that equals `part`. */
static const struct formula *keep(const struct context *context, struct formula part)
{
	struct planner *planner = context->planner;
	uint64_t numbers[6] = { part.kind, part.leaf };
	SCOPED(strbuf) key = { 0 };

	memcpy(&numbers[2], &part.number, sizeof(part.number));
	part.depth = 1;
	for (size_t i = 0; i < ARRAY_SIZE(part.operands) && part.operands[i]; i++) {
		numbers[3 + i] = part.operands[i]->id;
		part.depth = MAX(part.depth, part.operands[i]->depth + 1);
		part.defect = part.defect ? part.defect : part.operands[i]->defect;
	}
	strbuf_add(&key, numbers, sizeof(numbers));
	if (part.name && !part.operands[1])
		strbuf_add_text(&key, part.name);
	if (part.depth > FORMULA_MAX_DEPTH)
		return too_long(planner, FORMULA_MAX_DEPTH, "operations deep");
	if (planner->nodes.len == PLAN_MAX_NODES)
		return too_long(planner, PLAN_MAX_NODES, "distinct parts");
	part.id = intern_bytes(&planner->node_keys, key.at, key.len);
	if (part.id == planner->nodes.len)
		vector_push(&planner->nodes,
			    arena_copy(&planner->plan->arena, &part, sizeof(part)));
	return planner->nodes.at[part.id];
}

static const struct formula *number(const struct context *context, double value)
{
	return keep(context, (struct formula){ FORMULA_NUMBER, .number = value });
}

static const struct formula *defect(const struct context *context, const char *reason)
{
	const char *kept = arena_strdup(&context->planner->plan->arena, reason);

	return keep(context, (struct formula){ FORMULA_UNKNOWN, .name = kept, .defect = kept });
}

/* An error in the user's formula ends the command. One in a table's only spoils its metric. */
static const struct formula *fail_at(const struct context *context, const struct formula *syntax)
{
	struct error *err = context->planner->err;

	if (!context->from->set) {
		error_point_at(err, context->text, syntax->offset);
		return NULL;
	}

	OWNED_MEMORY char *reason = xstrdup(err->message);

	error_clear(err);
	return defect(context, reason);
}

static const struct formula *resolve_text(struct context context)
{
	struct planner *planner = context.planner;
	size_t offset = 0;
	const struct formula *syntax = formula_parse(context.text, &offset, planner->host,
						     &planner->plan->arena, planner->err);

	if (syntax && context.text[offset])
		return defect(&context, "its formula has a stray comma");
	return syntax ? resolve(&context, syntax) : fail_at(&context, &(struct formula){ 0 });
}

/* The place for the node of a name in a set, or of a constant. It moves at the next call. */
static struct resolved_name *find_named(const struct context *context, char kind, const char *name,
					bool *is_new)
{
	struct planner *planner = context->planner;
	OWNED_MEMORY char *key = xasprintf("%c%p%s", kind, (const void *)context->from, name);
	uint32_t id = intern_string(&planner->name_keys, key);

	*is_new = id == planner->named.len;
	if (*is_new)
		vector_push(&planner->named, (struct resolved_name){ NULL });
	return &planner->named.at[id];
}

/* Resolves the formula of a term or a metric, unless that has been done. */
static const struct formula *resolve_once(struct context context, char kind)
{
	bool is_new;
	const struct formula *node = find_named(&context, kind, context.own_name, &is_new)->node;

	if (!is_new)
		return node ? node : defect(&context, "its formula refers to itself");
	node = resolve_text(context);
	return find_named(&context, kind, context.own_name, &is_new)->node = node;
}

const struct formula *resolve_metric(struct planner *planner, const struct pmu_metric_set *from,
				     const struct metric *metric)
{
	struct context context = { planner, from, metric->formula, metric->name };

	return metric->defect ? defect(&context, metric->defect) : resolve_once(context, 'm');
}

static const struct formula *resolve_term(const struct context *context,
					  const struct metric_term *term)
{
	const struct formula *node = resolve_once((struct context){ context->planner, context->from,
								    term->formula, term->name },
						  't');

	if (!node || !term->caveat)
		return node;
	return keep(context,
		    (struct formula){ FORMULA_CAVEAT, { node }, .name = term->name, .term = term });
}

/* Adds hints to the error for a name that is neither a metric nor an event. */
static void hint_at_name(struct planner *planner, const char *name)
{
	struct suggestions suggestions = { .typed = name };
	const char *hyphen = name;

	planner_suggest(planner, &suggestions);
	if (suggestions.len && !id_is(planner->err->id, ID_MISSPELLED)) {
		planner->err->hints[0] = '\0';
		suggestions_hint(&suggestions, "", planner->err);
	}
	for (int i = 0; i < MOST_HYPHENS_TRIED && (hyphen = strchr(hyphen + 1, '-')); i++) {
		OWNED_MEMORY char *left = xstrndup(name, (size_t)(hyphen - name));
		SCOPED(event_list) list = { .is_quiet = true };
		struct error ignored;

		if (event_list_parse(&list, planner->host, left, &ignored)) {
			planner->err->hints[0] = '\0';
			error_hint(planner->err, "to subtract, leave spaces: %s - %s", left,
				   hyphen + 1);
			return;
		}
	}
}

static bool find_leaf(const struct context *context, const char *name, uint32_t *leaf)
{
	const struct pmu_metric_set *from = context->from;
	struct planner *planner = context->planner;
	struct metric_leaf wanted = {
		name, from->set && from->pmu ? metric_set_event(from->set, name) : NULL, *from
	};

	if (leaf_find(planner, wanted, leaf, planner->err))
		return true;
	if (from->set)
		return false;
	if (metric_is_known(planner->host, name))
		planner_metric_error(planner, name);
	else if (*name)
		hint_at_name(planner, name);
	return false;
}

static const struct formula *resolve_event(const struct context *context,
					   const struct formula *syntax)
{
	bool is_new;
	struct resolved_name *named = find_named(context, 'e', syntax->name, &is_new);
	struct formula part = { FORMULA_INPUT };

	if (named->node)
		return named->node;
	if (!find_leaf(context, syntax->name, &part.leaf))
		return named->node = fail_at(context, syntax);
	part.name = context->planner->leaves.at[part.leaf].text;
	return named->node = keep(context, part);
}

static const struct formula *resolve_name_in_set(const struct context *context,
						 const struct formula *syntax)
{
	const struct metric_set *set = context->from->set;
	const char *name = syntax->name;

	if (context->own_name && str_equal(context->own_name, name))
		return resolve_event(context, syntax);
	for (const struct metric_term *term = set->terms; term && term->name; term++)
		if (str_equal(term->name, name))
			return resolve_term(context, term);
	host_metrics_for_each_named(found, &context->planner->metrics, name) {
		if (found->from != context->from || !str_equal(found->metric->name, name) ||
		    metric_set_event(set, name))
			continue;
		/* A threshold compares the values that are shown, and opens no events for them. */
		if (context->is_threshold && found->metric->level)
			return keep(context, (struct formula){ FORMULA_SHOWN, .name = name });
		return resolve_metric(context->planner, found->from, found->metric);
	}
	return resolve_event(context, syntax);
}

static bool is_counted_as(const struct event_list *events, const char *text)
{
	vector_for_each(const struct event_name, name, &events->names)
		if (str_equal(name->text, text))
			return true;
	return false;
}

static const struct formula *resolve_scaled(const struct context *context,
					    const struct host_metric *found)
{
	const struct formula *node = resolve_metric(context->planner, found->from, found->metric);
	const struct formula *scale = node ? number(context, found->metric->scale) : NULL;

	if (!scale || !scale->number)
		return scale ? node : NULL;
	return keep(context, (struct formula){ FORMULA_MULTIPLY, { node, scale } });
}

static const struct formula *resolve_user_name(const struct context *context,
					       const struct formula *syntax)
{
	struct planner *planner = context->planner;
	const char *unprefixed = str_after(syntax->name, "tma_");
	const struct host_metric *meant = NULL;

	for (size_t i = planner->plan->chosen.len; i-- > 0;) {
		const struct chosen_metric *chosen = &planner->plan->chosen.at[i];

		if (!chosen->set && str_equal(chosen->metric->name, syntax->name))
			return chosen->formula;
	}
	if (is_counted_as(planner->events, syntax->name))
		return resolve_event(context, syntax);
	host_metrics_for_each_named(found, &planner->metrics,
				    unprefixed ? unprefixed : syntax->name) {
		if (found->is_visible && meant) {
			error_set(planner->err, 0, "'%s' has a value for each kind of core",
				  syntax->name);
			error_hint(planner->err, "write the formula with one PMU's events");
			return fail_at(context, syntax);
		}
		meant = found->is_visible ? found : meant;
	}
	return meant ? resolve_scaled(context, meant) : resolve_event(context, syntax);
}

static const struct formula *resolve_constant(const struct context *context,
					      const struct formula *syntax)
{
	bool is_new;
	struct resolved_name *named = find_named(context, '#', syntax->name, &is_new);
	struct formula value;

	if (named->node)
		return named->node;
	if (!constant_resolve(context->planner, context->from, syntax->name, &value))
		return fail_at(context, syntax);
	return named->node = keep(context, value);
}

/* Tries the event: sysctls, capabilities and security modules can each deny it. */
static bool is_permitted(struct perf_event_attr attr, bool levels_given)
{
	attr.size = sizeof(attr);
	attr.disabled = true;
	if (!levels_given)
		attr.exclude_kernel = attr.exclude_hv = true;

	OWNED_FD int fd = perf_fd_open(&attr, 0, -1, -1);

	return fd >= 0 || (errno != EACCES && errno != EPERM);
}

/* permitted(EVENT), has(EVENT) and boxes(EVENT). */
static const struct formula *resolve_question(const struct context *context,
					      const struct formula *syntax)
{
	struct planner *planner = context->planner;
	SCOPED(event_list) own = { 0 };
	bool permitted = true;
	uint32_t index;

	if (!find_leaf(context, syntax->name, &index)) {
		if (syntax->kind != FORMULA_HAS)
			return fail_at(context, syntax);
		error_clear(planner->err);
		return number(context, 0);
	}

	const struct metric_leaf *leaf = &planner->leaves.at[index];
	const struct event_list *list = leaf->event ? &own : &leaf->parsed;

	if (leaf->event && !metric_event_append(&own, leaf->event, leaf->from.pmu, planner))
		return fail_at(context, syntax);
	if (syntax->kind != FORMULA_PERMITTED)
		return number(context, syntax->kind == FORMULA_HAS ? 1 : (double)list->events.len);
	vector_for_each(const struct event, event, &list->events)
		permitted &= is_permitted(event->attr, event->levels_given);
	return number(context, permitted);
}

static const struct formula *resolve_if(const struct context *context, const struct formula *syntax)
{
	const struct formula *condition = resolve(context, syntax->operands[0]);

	if (!condition)
		return NULL;
	if (condition->kind == FORMULA_NUMBER)
		return resolve(context, syntax->operands[condition->number != 0 ? 1 : 2]);

	const struct formula *then = resolve(context, syntax->operands[1]);
	const struct formula *otherwise = then ? resolve(context, syntax->operands[2]) : NULL;

	if (!otherwise)
		return NULL;
	return keep(context, (struct formula){ FORMULA_IF, { condition, then, otherwise } });
}

static const struct formula *resolve_pair(const struct context *context,
					  const struct formula *syntax)
{
	const struct formula *left = resolve(context, syntax->operands[0]);

	if (!left)
		return NULL;
	if (left->kind == FORMULA_NUMBER && formula_is_decided(syntax->kind, left->number))
		return number(context, left->number != 0);

	const struct formula *right = resolve(context, syntax->operands[1]);

	if (!right)
		return NULL;
	if (left->kind == FORMULA_NUMBER && right->kind == FORMULA_NUMBER) {
		double value = formula_apply(syntax->kind, left->number, right->number);

		/* Leave an infinite result unfolded, so that metric_evaluate() reports it. */
		if (isfinite(value))
			return number(context, value);
	}
	return keep(context,
		    (struct formula){ syntax->kind, { left, right }, .name = syntax->name });
}

static const struct formula *resolve_flagged(const struct context *context,
					     const struct formula *syntax)
{
	struct planner *planner = context->planner;

	if (context->from->set || host_metrics_next(&planner->metrics, syntax->name, NULL))
		return keep(context, (struct formula){ FORMULA_FLAGGED, .name = syntax->name });
	planner_metric_error(planner, syntax->name);
	return fail_at(context, syntax);
}

static const struct formula *resolve_part(const struct context *context,
					  const struct formula *syntax)
{
	switch (syntax->kind) {
	case FORMULA_NUMBER:
		return number(context, syntax->number);
	case FORMULA_UNKNOWN:
		return defect(context, syntax->name);
	case FORMULA_FLAGGED:
		return resolve_flagged(context, syntax);
	case FORMULA_IF:
		return resolve_if(context, syntax);
	case FORMULA_NAME:
		return context->from->set ? resolve_name_in_set(context, syntax) :
					    resolve_user_name(context, syntax);
	case FORMULA_CONSTANT:
		return resolve_constant(context, syntax);
	case FORMULA_PERMITTED:
	case FORMULA_HAS:
	case FORMULA_BOXES:
		return resolve_question(context, syntax);
	default:
		return resolve_pair(context, syntax);
	}
}

static const struct formula *resolve(const struct context *context, const struct formula *syntax)
{
	struct planner *planner = context->planner;
	const struct formula *node = NULL;

	if (++planner->depth > FORMULA_MAX_DEPTH)
		too_long(planner, FORMULA_MAX_DEPTH, "operations deep");
	else
		node = resolve_part(context, syntax);
	planner->depth--;
	return node;
}

const struct formula *resolve_threshold(struct planner *planner, const struct pmu_metric_set *from,
					const struct metric *metric)
{
	return resolve_text((struct context){ planner, from, metric->flag, .is_threshold = true });
}

const struct formula *resolve_definition(struct planner *planner, const char *text,
					 const struct formula *syntax)
{
	static const struct pmu_metric_set users;

	return resolve(&(struct context){ planner, &users, text }, syntax);
}
