/* Parses -M and --topdown into the list of metrics to measure. */
#include "pmu/metric/plan.h"

#include "base/str.h"
#include "pmu/event/parse_events.h"
#include "pmu/metric/plan_private.h"

#define SPACES " \t\r\n"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static void planner_release(struct planner *planner)
{
	pmu_metric_sets_release(&planner->sets);
	vector_release(&planner->origins);
}

static bool add_chosen(struct planner *planner, struct chosen_metric chosen,
		       struct pmu_metric_set from, const char *text, const struct formula *syntax)
{
	struct metric_plan *plan = planner->plan;
	size_t owner = plan->chosen.len;

	if (owner == PLAN_MAX_METRICS)
		return error_set(planner->err, 0, "too many metrics: the limit is %d",
				 PLAN_MAX_METRICS);
	vector_push(&plan->chosen, chosen);
	vector_push(&planner->origins, from);
	plan->chosen.at[owner].formula = metric_resolve(planner, owner, text, syntax);
	return plan->chosen.at[owner].formula != NULL;
}

static bool choose(struct planner *planner, const struct pmu_metric_set *from,
		   const struct metric *metric, bool in_tree)
{
	struct chosen_metric chosen = { metric, from->set, .in_tree = in_tree };

	if (from->pmu && host_is_hybrid(planner->host))
		chosen.pmu = from->pmu->name;
	vector_for_each(struct chosen_metric, other, &planner->plan->chosen) {
		if (other->metric == metric && other->pmu == chosen.pmu) {
			other->in_tree |= in_tree;
			return true;
		}
	}
	return add_chosen(planner, chosen, *from, metric->formula, NULL) ||
	       error_prefix(planner->err, "cannot measure '%s'", metric->name);
}

static bool choose_tree_of(struct planner *planner, const struct pmu_metric_set *from,
			   unsigned level)
{
	const struct metric_set *set = from->set;
	unsigned depth = metric_set_depth(set);

	if (level > depth)
		notes_add(&planner->plan->notes, NOTE_INFO, "TopDown levels",
			  "the formulas for %s end at level %u", set->title, depth);
	if (set->total && !choose(planner, from, metric_set_find(set, set->total), true))
		return false;
	metric_set_for_each(metric, set)
		if (metric->level && metric->level <= MIN(level, depth) &&
		    !choose(planner, from, metric, true))
			return false;
	return true;
}

static bool has_tree(const struct pmu_metric_sets *sets, const struct pmu *pmu)
{
	vector_for_each(const struct pmu_metric_set, pmu_set, sets)
		if ((!pmu || pmu_set->pmu == pmu) && metric_set_depth(pmu_set->set))
			return true;
	return false;
}

static bool is_measured(const struct planner *planner, const struct pmu *pmu)
{
	const struct cpuset *cpus = planner->request->cpus;

	if (!cpus || !pmu_is_tied_to_cpus(pmu))
		return true;
	vector_for_each(const int, cpu, cpus)
		if (cpuset_has(&pmu->cpus, *cpu))
			return true;
	return false;
}

static void find_sets(struct planner *planner)
{
	struct pmu_metric_sets *sets = &planner->sets;
	size_t kept = 0;

	pmu_metric_sets_find(sets, planner->host);
	for (size_t i = 0; i < sets->len; i++)
		if (is_measured(planner, sets->at[i].pmu))
			sets->at[kept++] = sets->at[i];
	sets->len = kept;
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

static bool choose_trees(struct planner *planner, unsigned level)
{
	if (!has_tree(&planner->sets, NULL))
		return planner_topdown_error(planner);
	vector_for_each(const struct pmu_metric_set, pmu_set, &planner->sets)
		if (metric_set_depth(pmu_set->set) && !choose_tree_of(planner, pmu_set, level))
			return false;
	vector_for_each(const struct pmu, pmu, host_pmus(planner->host))
		if (pmu->is_core && is_measured(planner, pmu) && !has_tree(&planner->sets, pmu))
			notes_add(&planner->plan->notes, NOTE_PARTIAL, "one kind of core",
				  "there is no TopDown for %s, so time on those cores is left out",
				  pmu->name);
	return true;
}

/* Chooses a metric by name. perf's TopdownL<n> and its tma_ prefix work too. */
static bool choose_name(struct planner *planner, const char *typed)
{
	const char *name = str_after(typed, "tma_") ? typed + strlen("tma_") : typed;
	size_t group_length = strlen("TopdownL");
	bool found = false;
	uint64_t level;

	if (!strncasecmp(name, "TopdownL", group_length) &&
	    parse_u64(name + group_length, &level) && level && level <= UINT8_MAX)
		return choose_trees(planner, (unsigned)level);
	vector_for_each(const struct pmu_metric_set, pmu_set, &planner->sets) {
		const struct metric *metric = metric_set_find(pmu_set->set, name);

		if (!metric || !pmu_metric_sets_is_visible(&planner->sets, pmu_set, metric))
			continue;
		if (!choose(planner, pmu_set, metric, false))
			return false;
		found = true;
	}
	return found || planner_metric_error(planner, metric_is_known(name) ? name : typed);
}

static bool is_defined(const struct metric_plan *plan, const char *name)
{
	vector_for_each(const struct chosen_metric, chosen, &plan->chosen)
		if (str_equal(chosen->metric->name, name))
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

	metric->name = name;
	metric->formula = str_trim(arena_strndup(arena, list + start, *offset - start));
	metric->is_signed = true;
	return add_chosen(planner, (struct chosen_metric){ metric }, (struct pmu_metric_set){ 0 },
			  list, syntax);
}

static bool list_error(struct planner *planner, const char *why, const char *list, size_t offset)
{
	error_set(planner->err, 0, "bad list of metrics: %s", why);
	error_point_at(planner->err, list, offset);
	return error_hint(
		planner->err,
		"write names, or a name and a formula: -M 'ipc,rate=page-faults/#elapsed'");
}

static bool choose_item(struct planner *planner, const char *list, size_t *offset)
{
	size_t start = *offset + strspn(list + *offset, SPACES);
	size_t length = strspn(list + start, NAME_CHARACTERS);
	const char *name = arena_strndup(&planner->plan->arena, list + start, length);

	if (!length)
		return list_error(planner, "expected a name", list, start);
	*offset = start + length + strspn(list + start + length, SPACES);
	if (!list[*offset] || list[*offset] == ',')
		return choose_name(planner, name);
	if (list[*offset] != '=')
		return list_error(planner, "expected a comma or '='", list, *offset);
	if (is_defined(planner->plan, name))
		return list_error(planner, "this name is there twice", list, start);
	++*offset;
	return define(planner, name, list, offset);
}

static bool choose_list(struct planner *planner, const char *list)
{
	size_t offset = 0;

	do {
		if (!choose_item(planner, list, &offset))
			return false;
	} while (list[offset] && list[++offset]);
	return true;
}

bool metric_plan_build(struct metric_plan *plan, const struct metric_request *request,
		       struct host *host, struct event_list *events, struct error *err)
{
	SCOPED(planner) planner = { plan, request, host, events, .err = err };

	if (!request->topdown_level && !request->list_count)
		return true;
	find_sets(&planner);
	if (request->topdown_level && !choose_trees(&planner, request->topdown_level))
		return false;
	for (size_t i = 0; i < request->list_count; i++)
		if (!choose_list(&planner, request->lists[i]))
			return false;
	for (size_t i = 0; i < plan->chosen.len; i++) {
		struct chosen_metric *chosen = &plan->chosen.at[i];

		if (!chosen->metric->flag)
			continue;
		chosen->flag = metric_resolve_flag(&planner, i);
		if (!chosen->flag)
			return false;
	}
	return planner_add_events(&planner) && add_cycles(&planner);
}

void metric_plan_release(struct metric_plan *plan)
{
	vector_release(&plan->chosen);
	vector_release(&plan->inputs);
	notes_release(&plan->notes);
	arena_release(&plan->arena);
}
