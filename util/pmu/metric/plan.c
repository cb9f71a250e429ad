/* Parses -M and --topdown into the list of metrics to measure. */
#include "pmu/metric/plan.h"

#include "base/str.h"
#include "pmu/event/parse_events.h"
#include "pmu/host/host_tables.h"
#include "pmu/metric/metric_list.h"
#include "pmu/metric/plan_private.h"

static void planner_release(struct planner *planner)
{
	host_metrics_release(&planner->metrics);
	vector_for_each(struct metric_leaf, leaf, &planner->leaves)
		event_list_release(&leaf->parsed);
	vector_release(&planner->leaves);
	interner_release(&planner->node_keys);
	vector_release(&planner->nodes);
	interner_release(&planner->name_keys);
	vector_release(&planner->named);
}

static bool add_chosen(struct planner *planner, struct chosen_metric chosen)
{
	struct metric_plan *plan = planner->plan;

	if (!chosen.formula)
		return false;
	if (plan->chosen.len == PLAN_MAX_METRICS && !planner->request->is_survey)
		return error_set(planner->err, 0, "too many metrics: the limit is %d",
				 PLAN_MAX_METRICS);
	vector_push(&plan->chosen, chosen);
	return true;
}

/* Returns the metric as chosen, until the next is; or NULL. */
static struct chosen_metric *choose(struct planner *planner, const struct pmu_metric_set *from,
				    const struct metric *metric)
{
	struct chosen_metric chosen = { metric, from->set, .is_vendors = from->table->source };

	if (from->pmu && host_is_hybrid(planner->host))
		chosen.pmu = from->pmu->name;
	vector_for_each(struct chosen_metric, other, &planner->plan->chosen)
		if (other->metric == metric && other->pmu == chosen.pmu)
			return other;
	chosen.formula = resolve_metric(planner, from, metric);
	if (chosen.formula && metric->flag && !planner->request->is_survey &&
	    !(chosen.flag = resolve_threshold(planner, from, metric)))
		chosen.formula = NULL;
	if (add_chosen(planner, chosen))
		return vector_last(&planner->plan->chosen);
	error_prefix(planner->err, "cannot measure '%s'", metric->name);
	return NULL;
}

static bool choose_node(struct planner *planner, const struct pmu_metric_set *from,
			const struct metric *metric, bool is_asked_for)
{
	struct chosen_metric *chosen = choose(planner, from, metric);

	if (chosen) {
		chosen->in_tree = true;
		chosen->is_asked_for |= is_asked_for;
	}
	return chosen;
}

static void note_depth(struct planner *planner, const struct pmu_metric_set *from, unsigned depth)
{
	const char *advice = host_import_advice(planner->host, TABLE_METRICS);

	notes_add(&planner->plan->notes, advice ? NOTE_PARTIAL : NOTE_INFO, "TopDown levels",
		  "the %sformulas for %s end at level %u%s%s", advice ? "built-in " : "",
		  from->set->title, depth, advice ? "; " : "", advice ? advice : "");
}

static void note_missing_tables(struct planner *planner)
{
	const char *advice = NULL;

	vector_for_each(const struct chosen_metric, chosen, &planner->plan->chosen)
		if (!advice && chosen->is_asked_for && chosen->formula->defect)
			advice = host_import_advice(planner->host, TABLE_UNCORE);
	if (advice)
		notes_add(&planner->plan->notes, NOTE_PARTIAL, "missing tables", "%s", advice);
}

/* With `descends`, the deeper levels are measured too, to be shown where the bottleneck is. */
static bool choose_tree_of(struct planner *planner, const struct pmu_metric_set *from,
			   unsigned level, bool descends)
{
	const struct metric_set *set = from->set;
	unsigned depth = metric_set_depth(set);
	/* Of the vendors, only Intel and Arm publish more levels than pmt has built in. */
	bool could_deepen = descends && !from->table->source &&
			    !cpu_ranges_include(zen_cpus, host_cpu(planner->host)) &&
			    host_import_advice(planner->host, TABLE_METRICS);

	if (level > depth || could_deepen)
		note_depth(planner, from, depth);
	if (set->total && !choose_node(planner, from, metric_set_find(set, set->total), true))
		return false;
	metric_set_for_each(metric, set)
		if (metric->level && metric_set_has(set, metric) &&
		    (descends || metric->level <= level) &&
		    !choose_node(planner, from, metric, metric->level <= level))
			return false;
	return true;
}

static bool has_tree(const struct planner *planner, const struct pmu *pmu)
{
	vector_for_each(const struct pmu_metric_set, from, &planner->metrics.sets)
		if ((!pmu || from->pmu == pmu) && from->gives_tree)
			return true;
	return false;
}

static bool is_measured(const struct pmu *pmu, const void *context)
{
	const struct planner *planner = context;
	const struct cpuset *cpus = planner->request->cpus;

	if (planner->events->core_pmu && planner->events->core_pmu != pmu)
		return false;
	if (!cpus || !pmu_is_tied_to_cpus(pmu))
		return true;
	vector_for_each(const int, cpu, cpus)
		if (cpuset_has(&pmu->cpus, *cpu))
			return true;
	return false;
}

static bool add_cycles(struct planner *planner)
{
	struct metric_plan *plan = planner->plan;

	vector_for_each(const struct chosen_metric, chosen, &plan->chosen)
		plan->has_cycles |= planner->request->system_wide && chosen->in_tree && chosen->pmu;
	plan->cycles = planner->events->names.len;
	return !plan->has_cycles ||
	       event_list_parse(planner->events, planner->host, "cycles", planner->err);
}

static bool choose_trees(struct planner *planner, unsigned level, bool descends)
{
	if (!has_tree(planner, NULL))
		return planner_topdown_error(planner);
	vector_for_each(const struct pmu_metric_set, from, &planner->metrics.sets)
		if (from->gives_tree && !choose_tree_of(planner, from, level, descends))
			return false;
	vector_for_each(const struct pmu, pmu, host_pmus(planner->host))
		if (pmu->is_core && is_measured(pmu, planner) && !has_tree(planner, pmu))
			notes_add(&planner->plan->notes, NOTE_PARTIAL, "one kind of core",
				  "there is no TopDown for %s, so time on those cores is left out",
				  pmu->name);
	return true;
}

enum match { MATCH_NAME, MATCH_ALIAS, MATCH_GROUP, MATCHES };

static bool matches(const struct metric *metric, const char *name, enum match match)
{
	if (match == MATCH_GROUP)
		return metric_is_in_group(metric, name);
	if (match == MATCH_ALIAS)
		return metric->alias && str_equal_nocase(metric->alias, name);
	return str_equal_nocase(metric->name, name);
}

/* A node that is shown without its ancestors would seem to belong to another branch. */
static void show_ancestors(struct metric_plan *plan, struct chosen_metric *node)
{
	const char *parent = node->in_tree ? node->metric->parent : NULL;

	for (struct chosen_metric *other = node; parent && other > plan->chosen.at;) {
		other--;
		if (other->set == node->set && other->pmu == node->pmu &&
		    str_equal(other->metric->name, parent)) {
			other->is_asked_for = true;
			parent = other->metric->parent;
		}
	}
}

/* Fails if none of the metrics that `name` chooses can be measured here. */
static bool choose_matches(struct planner *planner, const char *name, enum match match, bool *found)
{
	struct chosen_metric spoiled = { 0 };
	bool is_measurable = false;

	vector_for_each(const struct host_metric, known, &planner->metrics.all) {
		if (!known->is_visible || !matches(known->metric, name, match))
			continue;

		struct chosen_metric *chosen = choose(planner, known->from, known->metric);

		if (!chosen)
			return false;
		*found = chosen->is_asked_for = true;
		show_ancestors(planner->plan, chosen);
		chosen->alias = match == MATCH_ALIAS ? known->metric->alias : chosen->alias;
		is_measurable |= !chosen->formula->defect;
		spoiled = spoiled.metric ? spoiled : *chosen;
	}
	return !*found || is_measurable || planner_defect_error(planner, &spoiled);
}

/* Chooses a metric or a group by name. perf's TopdownL<n> and its tma_ prefix work too. */
static bool choose_name(struct planner *planner, const char *typed)
{
	const char *name = strncasecmp(typed, "tma_", 4) == 0 ? typed + 4 : typed;
	size_t group_length = strlen("TopdownL");
	bool found = false;
	uint64_t level;

	if (!strncasecmp(name, "TopdownL", group_length) &&
	    parse_u64(name + group_length, &level) && level && level <= UINT8_MAX)
		return choose_trees(planner, (unsigned)level, false);
	for (enum match match = 0; match < MATCHES && !found; match++)
		if (!choose_matches(planner, name, match, &found))
			return false;
	return found ||
	       planner_metric_error(planner, metric_is_known(planner->host, name) ? name : typed);
}

static bool is_defined(const struct metric_plan *plan, const char *name)
{
	vector_for_each(const struct chosen_metric, chosen, &plan->chosen)
		if (chosen->is_asked_for && str_equal(chosen->metric->name, name))
			return true;
	return false;
}

/* The formula starts at `*offset`, which is left at its end. */
static bool define(struct planner *planner, const char *name, const char *list, size_t *offset)
{
	struct arena *arena = &planner->plan->arena;
	size_t start = *offset;
	const struct formula *syntax = formula_parse(list, offset, planner->host, arena,
						     planner->err);

	if (!syntax)
		return false;

	struct metric *metric = arena_alloc(arena, sizeof(*metric));
	struct chosen_metric chosen = { metric, .is_asked_for = true,
					.formula = resolve_definition(planner, list, syntax) };

	metric->name = name;
	metric->formula = str_trim(arena_strndup(arena, list + start, *offset - start));
	metric->is_signed = true;
	if (chosen.formula && chosen.formula->defect)
		return planner_defect_error(planner, &chosen);
	return add_chosen(planner, chosen);
}

static bool choose_item(struct planner *planner, struct metric_list *list)
{
	if (!metric_list_read_name(list, &planner->plan->arena, planner->err))
		return false;
	if (!list->has_formula)
		return choose_name(planner, list->name);
	if (is_defined(planner->plan, list->name))
		return metric_list_repeat_error(list, planner->err);
	return define(planner, list->name, list->text, &list->offset);
}

static bool choose_list(struct planner *planner, const char *text)
{
	struct metric_list list = { text, "page-faults/#elapsed" };

	do {
		if (!choose_item(planner, &list))
			return false;
	} while (metric_list_advance(&list));
	return true;
}

static bool choose_all(struct planner *planner)
{
	const struct metric_request *request = planner->request;

	vector_for_each(const struct host_metric, known, &planner->metrics.all)
		if (request->is_survey && known->is_visible &&
		    !choose(planner, known->from, known->metric))
			return false;
	if (request->topdown_level &&
	    !choose_trees(planner, request->topdown_level, request->descends))
		return false;
	for (size_t i = 0; i < request->list_count; i++)
		if (!choose_list(planner, request->lists[i]))
			return false;
	return true;
}

bool metric_plan_build(struct metric_plan *plan, const struct metric_request *request,
		       struct host *host, struct event_list *events, struct error *err)
{
	SCOPED(planner) planner = { plan, request, host, events, .err = err };

	plan->first_name = events->names.len;
	plan->descends = request->descends && !request->drills;
	plan->covers_machine = request->system_wide &&
			       (!request->cpus ||
				request->cpus->len == host_online_cpus(host)->len);
	if (!request->topdown_level && !request->list_count && !request->is_survey)
		return true;
	host_metrics_find(&planner.metrics, host, is_measured, &planner);
	if (!choose_all(&planner))
		return false;
	notes_append(&plan->notes, &host_tables(host)->notes);
	note_missing_tables(&planner);
	for (size_t i = 0; i < plan->chosen.len; i++) {
		planner_add_inputs(&planner, i);
		if (plan->inputs.len > PLAN_MAX_INPUTS && !request->is_survey)
			return error_set(err, 0,
					 "the metrics use events too often: the limit is %d uses",
					 PLAN_MAX_INPUTS);
	}
	return planner_add_events(&planner) && add_cycles(&planner);
}

void metric_plan_add_names(const struct metric_plan *plan, const struct chosen_metric *chosen,
			   struct ids *names)
{
	vector_for_each(const struct metric_input, input, &plan->inputs) {
		if (&plan->chosen.at[input->owner] != chosen)
			continue;
		vector_push(names, input->name);
		if (input->clock_text) {
			vector_push(names, input->clock);
			vector_push(names, input->first_clock);
		}
	}
}

void metric_plan_release(struct metric_plan *plan)
{
	vector_release(&plan->chosen);
	vector_release(&plan->inputs);
	hashmap_release(&plan->unit_by_root);
	hashmap_release(&plan->input_by_leaf);
	notes_release(&plan->notes);
	arena_release(&plan->arena);
}

const char *chosen_metric_defect(const struct chosen_metric *chosen)
{
	return chosen->formula->defect;
}
