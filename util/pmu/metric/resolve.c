/* Resolves the names in a formula for this host, and folds its constants. */
#include <math.h>

#include "base/str.h"
#include "pmu/event/parse_events.h"
#include "pmu/host/perf_fd.h"
#include "pmu/metric/plan_private.h"

/* The most hyphens in an unknown name that are tried as a minus. Each costs a look-up. */
#define MOST_HYPHENS_TRIED 8

/* The metric being resolved. */
struct job {
	struct planner *planner;
	size_t owner;
	bool is_flag;
	unsigned parts;
};

/* The scope of a formula, which decides what its names mean. */
struct context {
	struct job *job;
	struct pmu_metric_set from; /* its `set` is NULL for a formula of the user's */
	size_t known; /* a user's formula may name this many of the chosen metrics */
	const char *text;
};

static const struct formula *resolve(const struct context *context, const struct formula *syntax);

static const struct formula *keep(const struct context *context, struct formula part)
{
	return arena_copy(&context->job->planner->plan->arena, &part, sizeof(part));
}

static const struct formula *number(const struct context *context, double value)
{
	return keep(context, (struct formula){ FORMULA_NUMBER, .number = value });
}

static const struct formula *point_at(const struct context *context, const struct formula *syntax)
{
	error_point_at(context->job->planner->err, context->text, syntax->offset);
	return NULL;
}

static bool check_text_size(struct planner *planner, const char *text)
{
	planner->text_bytes += strlen(text);
	return planner->text_bytes <= (size_t)PLAN_MAX_TEXT_KIB << 10 ||
	       error_set(planner->err, 0,
			 "the formulas are too long, once written out: the limit is %d KiB in all",
			 PLAN_MAX_TEXT_KIB);
}

static const struct formula *resolve_text(struct context context)
{
	struct planner *planner = context.job->planner;
	size_t offset = 0;

	if (!check_text_size(planner, context.text))
		return NULL;

	const struct formula *syntax = formula_parse(context.text, &offset, planner->host,
						     &planner->plan->arena, planner->err);

	return syntax ? resolve(&context, syntax) : NULL;
}

static const struct formula *resolve_in_set(const struct context *context,
					    struct pmu_metric_set from, const char *text)
{
	return resolve_text((struct context){ context->job, from, .text = text });
}

static const struct formula *resolve_term(const struct context *context,
					  const struct metric_term *term)
{
	struct metric_plan *plan = context->job->planner->plan;

	if (term->caveat && !context->job->is_flag) {
		struct note *note = notes_add(&plan->notes, NOTE_PARTIAL, "metric caveat", "%s",
					      term->caveat);

		if (term->hint)
			note_hint(note, "%s", term->hint);
		plan->chosen.at[context->job->owner].is_approximate = true;
	}
	return resolve_in_set(context, context->from, term->formula);
}

static bool is_same_input(const struct metric_input *a, const struct metric_input *b)
{
	return a->event == b->event && a->from.pmu == b->from.pmu && str_equal(a->text, b->text);
}

/* Finds or adds an input. A flag's formula adds none: it uses its metric's, or else another's. */
static const struct formula *use_input(const struct context *context, struct metric_input wanted)
{
	struct metric_plan *plan = context->job->planner->plan;
	struct formula part = { FORMULA_UNMEASURED, .name = wanted.text };

	wanted.owner = context->job->owner;
	for (size_t i = 0; i < plan->inputs.len; i++) {
		const struct metric_input *input = &plan->inputs.at[i];

		if (!is_same_input(input, &wanted))
			continue;
		if (input->owner == wanted.owner)
			return keep(context, (struct formula){ FORMULA_INPUT, .input = i });
		part = (struct formula){ FORMULA_INPUT, .input = i };
	}
	if (context->job->is_flag)
		return keep(context, part);
	vector_push(&plan->inputs, wanted);
	return keep(context, (struct formula){ FORMULA_INPUT, .input = plan->inputs.len - 1 });
}

static bool is_counted_as(const struct event_list *events, const char *text)
{
	vector_for_each(const struct event_name, name, &events->names)
		if (str_equal(name->text, text))
			return true;
	return false;
}

/* Adds hints to the error for a name that is neither a metric nor an event. */
static void hint_at_name(const struct context *context, const char *name)
{
	struct planner *planner = context->job->planner;
	struct suggestions suggestions = { .typed = name };
	const char *hyphen = name;

	planner_suggest(planner, &suggestions);
	if (suggestions.len && !id_is(planner->err->id, ID_MISSPELLED)) {
		planner->err->hints[0] = '\0';
		suggestions_hint(&suggestions, "", planner->err);
	}
	for (int i = 0; i < MOST_HYPHENS_TRIED && (hyphen = strchr(hyphen + 1, '-')); i++) {
		OWNED_MEMORY char *left = xstrndup(name, (size_t)(hyphen - name));
		SCOPED(event_list) list = { 0 };
		struct error ignored;

		if (event_list_parse(&list, planner->host, left, &ignored)) {
			planner->err->hints[0] = '\0';
			error_hint(planner->err, "to subtract, leave spaces: %s - %s", left,
				   hyphen + 1);
			return;
		}
	}
}

static bool parse_event(const struct context *context, const struct formula *syntax,
			struct event_list *list)
{
	struct planner *planner = context->job->planner;

	if (event_list_parse(list, planner->host, syntax->name, planner->err)) {
		if (list->names.len == 1)
			return true;
		error_set(planner->err, 0, "'%s' is several events, and a formula needs one",
			  syntax->name);
	} else if (metric_is_known(syntax->name)) {
		planner_metric_error(planner, syntax->name);
	} else if (*syntax->name) {
		hint_at_name(context, syntax->name);
	}
	return point_at(context, syntax);
}

static const struct formula *resolve_event(const struct context *context,
					   const struct formula *syntax)
{
	SCOPED(event_list) list = { 0 };

	if (!is_counted_as(context->job->planner->events, syntax->name) &&
	    !parse_event(context, syntax, &list))
		return NULL;
	return use_input(context, (struct metric_input){ .text = syntax->name });
}

static const struct formula *resolve_name_in_set(const struct context *context,
						 const struct formula *syntax)
{
	const struct metric_set *set = context->from.set;
	const struct metric_event *event = metric_set_event(set, syntax->name);

	for (const struct metric_term *term = set->terms; term && term->name; term++)
		if (str_equal(term->name, syntax->name))
			return resolve_term(context, term);
	if (event)
		return use_input(context, (struct metric_input){ .text = event->name,
								 .event = event,
								 .from = context->from });
	metric_set_for_each(metric, set)
		if (str_equal(metric->name, syntax->name))
			return resolve_in_set(context, context->from, metric->formula);
	return resolve_event(context, syntax);
}

static const struct formula *resolve_user_name(const struct context *context,
					       const struct formula *syntax)
{
	struct planner *planner = context->job->planner;
	const struct pmu_metric_set *found = NULL;

	for (size_t i = context->known; i-- > 0;) {
		const struct chosen_metric *chosen = &planner->plan->chosen.at[i];

		if (!chosen->set && str_equal(chosen->metric->name, syntax->name))
			return resolve_text((struct context){ context->job, .known = i,
							      .text = chosen->metric->formula });
	}
	if (is_counted_as(planner->events, syntax->name))
		return resolve_event(context, syntax);
	vector_for_each(const struct pmu_metric_set, pmu_set, &planner->sets) {
		const struct metric *metric = metric_set_find(pmu_set->set, syntax->name);

		if (!metric || !pmu_metric_sets_is_visible(&planner->sets, pmu_set, metric))
			continue;
		if (found) {
			error_set(planner->err, 0, "'%s' has a value for each kind of core",
				  syntax->name);
			error_hint(planner->err, "write the formula with one PMU's events");
			return point_at(context, syntax);
		}
		found = pmu_set;
	}
	if (!found)
		return resolve_event(context, syntax);
	return resolve_in_set(context, *found, metric_set_find(found->set, syntax->name)->formula);
}

static const struct formula *resolve_slots(const struct context *context,
					   const struct formula *syntax)
{
	vector_for_each(const struct pmu, pmu, host_pmus(context->job->planner->host)) {
		bool is_meant = context->from.pmu ? pmu == context->from.pmu : pmu->is_core;
		uint64_t slots = is_meant ? pmu_capability(pmu, "slots") : 0;

		if (slots)
			return number(context, (double)slots);
	}
	error_set(context->job->planner->err, 0, "#slots is unknown: no PMU here has caps/slots");
	return point_at(context, syntax);
}

static const struct formula *resolve_constant(const struct context *context,
					      const struct formula *syntax)
{
	struct planner *planner = context->job->planner;

	if (str_equal_nocase(syntax->name, "smt_on"))
		return number(context, host_smt_is_on(planner->host));
	if (str_equal_nocase(syntax->name, "core_wide"))
		return number(context, planner->request->core_wide);
	if (str_equal_nocase(syntax->name, "cpus"))
		return number(context, (double)host_online_cpus(planner->host)->len);
	if (str_equal_nocase(syntax->name, "slots"))
		return resolve_slots(context, syntax);
	if (str_equal_nocase(syntax->name, "elapsed"))
		return keep(context, (struct formula){ FORMULA_ELAPSED });
	error_set(planner->err, 0, "unknown constant '#%s'", syntax->name);
	error_hint(planner->err, "there are #elapsed, #cpus, #smt_on, #core_wide and #slots");
	return point_at(context, syntax);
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

static const struct formula *resolve_permitted(const struct context *context,
					       const struct formula *syntax)
{
	const struct pmu_metric_set *from = &context->from;
	const struct metric_event *own = from->pmu ? metric_set_event(from->set, syntax->name) :
						     NULL;
	SCOPED(event_list) list = { 0 };
	bool permitted = true;

	if (own ? !metric_event_append(&list, own, from->pmu, context->job->planner) :
		  !parse_event(context, syntax, &list))
		return NULL;
	vector_for_each(const struct event, event, &list.events)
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
	struct planner *planner = context->job->planner;

	if (context->from.set)
		return syntax;
	vector_for_each(const struct pmu_metric_set, pmu_set, &planner->sets)
		if (metric_set_find(pmu_set->set, syntax->name))
			return syntax;
	planner_metric_error(planner, syntax->name);
	return point_at(context, syntax);
}

static const struct formula *resolve(const struct context *context, const struct formula *syntax)
{
	struct planner *planner = context->job->planner;

	if (++context->job->parts > FORMULA_MAX_PARTS) {
		error_set(planner->err, 0, "the formula of '%s' is too long, once written out",
			  planner->plan->chosen.at[context->job->owner].metric->name);
		return NULL;
	}
	switch (syntax->kind) {
	case FORMULA_NUMBER:
		return syntax;
	case FORMULA_FLAGGED:
		return resolve_flagged(context, syntax);
	case FORMULA_IF:
		return resolve_if(context, syntax);
	case FORMULA_NAME:
		return context->from.set ? resolve_name_in_set(context, syntax) :
					   resolve_user_name(context, syntax);
	case FORMULA_CONSTANT:
		return resolve_constant(context, syntax);
	case FORMULA_PERMITTED:
		return resolve_permitted(context, syntax);
	default:
		return resolve_pair(context, syntax);
	}
}

const struct formula *metric_resolve(struct planner *planner, size_t owner, const char *text,
				     const struct formula *syntax)
{
	struct job job = { planner, owner };
	struct context context = { &job, planner->origins.at[owner], owner, text };

	if (!syntax)
		return resolve_text(context);
	if (!check_text_size(planner, planner->plan->chosen.at[owner].metric->formula))
		return NULL;
	return resolve(&context, syntax);
}

const struct formula *metric_resolve_flag(struct planner *planner, size_t owner)
{
	struct job job = { planner, owner, .is_flag = true };

	return resolve_text((struct context){ &job, planner->origins.at[owner], owner,
					      planner->plan->chosen.at[owner].metric->flag });
}
