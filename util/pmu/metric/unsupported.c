/* The errors for a metric that is unknown, or that this host cannot measure. */
#include "base/str.h"
#include "pmu/event/parse_events.h"
#include "pmu/metric/plan_private.h"

#define SEE_LIST "'pmt list metric' shows what this CPU has"

/* Whether the set has the metric, or a TopDown tree if `name` is NULL. */
static bool set_provides(const struct metric_set *set, const char *name)
{
	return name ? metric_set_find(set, name) != NULL : metric_set_depth(set) > 0;
}

bool metric_is_known(const char *name)
{
	for (const struct metric_set *const *set = metric_sets; *set; set++)
		if (set_provides(*set, name))
			return true;
	return false;
}

static void hint_at_cpus(const char *name, struct error *err)
{
	SCOPED(strbuf) titles = { 0 };

	for (const struct metric_set *const *set = metric_sets; *set; set++)
		if (set_provides(*set, name) && !strstr(strbuf_text(&titles), (*set)->title))
			strbuf_add_item(&titles, ", ", (*set)->title);
	error_hint(err, "there are formulas for %s", strbuf_text(&titles));
}

/* The sysfs file whose absence rules out a set that is meant for this CPU, or NULL. */
static const char *find_missing_file(const struct planner *planner, const char *name)
{
	for (const struct metric_set *const *set = metric_sets; *set; set++) {
		if (!set_provides(*set, name) ||
		    !metric_set_names_cpu(*set, host_cpu(planner->host)))
			continue;
		vector_for_each(const struct pmu, pmu, host_pmus(planner->host)) {
			if (!pmu->is_core || ((*set)->pmu && !str_equal((*set)->pmu, pmu->name)))
				continue;
			for (const char *const *alias = (*set)->aliases; alias && *alias; alias++)
				if (!pmu_alias_named(pmu, *alias))
					return arena_printf(&planner->plan->arena, "events/%s",
							    *alias);
			if ((*set)->needs_slots && !pmu_capability(pmu, "slots"))
				return "caps/slots";
		}
	}
	return NULL;
}

static bool unsupported_error(const struct planner *planner, const char *what, const char *name)
{
	struct host *host = planner->host;
	const char *cpu = host_cpu(host)->name, *missing = find_missing_file(planner, name);
	const char *kind = host_hypervisor(host) ? "virtual machine" : "machine";
	struct error *err = planner->err;

	if (!host_has_core_pmu(host)) {
		error_set(err, 0, "cannot measure %s: this %s exposes no PMU", what, kind);
		err->id = ID_NO_PMU;
		return error_hint(err, "'pmt record' finds where the time goes without one");
	}
	if (missing) {
		error_set(err, 0, "cannot measure %s: the PMU of this %s has no %s", what, kind,
			  missing);
		return error_hint(err, SEE_LIST);
	}
	error_set(err, 0, "cannot measure %s: there is no formula for this CPU (%s)", what,
		  *cpu ? cpu : "unknown");
	hint_at_cpus(name, err);
	return error_hint(err, SEE_LIST);
}

void planner_suggest(const struct planner *planner, struct suggestions *suggestions)
{
	vector_for_each(const struct chosen_metric, chosen, &planner->plan->chosen)
		if (!chosen->set && chosen->formula)
			suggestions_consider(suggestions, chosen->metric->name);
	vector_for_each(const struct pmu_metric_set, pmu_set, &planner->sets)
		metric_set_for_each(metric, pmu_set->set)
			if (pmu_metric_sets_is_visible(&planner->sets, pmu_set, metric))
				suggestions_consider(suggestions, metric->name);
}

bool planner_metric_error(struct planner *planner, const char *name)
{
	struct suggestions suggestions = { .typed = name };
	SCOPED(event_list) list = { 0 };
	struct error ignored;

	if (metric_is_known(name))
		return unsupported_error(planner, arena_printf(&planner->plan->arena, "'%s'", name),
					 name);
	error_set(planner->err, 0, "unknown metric '%s'", name);
	if (event_list_parse(&list, planner->host, name, &ignored))
		return error_hint(planner->err,
				  "it is an event: count it with -e, or name a formula, as in "
				  "-M 'rate=%s/#elapsed'",
				  name);
	planner_suggest(planner, &suggestions);
	suggestions_hint(&suggestions, "", planner->err);
	return error_hint(planner->err, SEE_LIST "; -M 'name=FORMULA' defines one");
}

bool planner_topdown_error(struct planner *planner)
{
	return unsupported_error(planner, "TopDown", NULL);
}
