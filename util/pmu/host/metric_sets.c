/* Finds the metric sets of arch/ that apply to the host's PMUs, and looks up names in a set. */
#include "pmu/host/metric_sets.h"

#include "base/str.h"

static bool is_within(uint32_t value, uint32_t first, uint32_t last)
{
	return value >= first && value <= MAX(first, last);
}

static bool cpus_include(const struct metric_cpus *cpus, const struct cpu_identity *cpu)
{
	return cpus->arch == cpu->arch && (!cpus->vendor || str_equal(cpus->vendor, cpu->vendor)) &&
	       (!cpus->family || cpus->family == cpu->family) &&
	       ((!cpus->model && !cpus->last_model) ||
		is_within(cpu->model, cpus->model, cpus->last_model)) &&
	       (!cpus->stepping_matters ||
		is_within(cpu->stepping, cpus->stepping, cpus->last_stepping));
}

bool metric_set_names_cpu(const struct metric_set *set, const struct cpu_identity *cpu)
{
	for (const struct metric_cpus *cpus = set->cpus; cpus && cpus->arch; cpus++)
		if (cpus_include(cpus, cpu))
			return true;
	return false;
}

const struct metric *metric_set_find(const struct metric_set *set, const char *name)
{
	metric_set_for_each(metric, set)
		if (metric_set_has(set, metric) && str_equal_nocase(metric->name, name))
			return metric;
	return NULL;
}

const struct metric_event *metric_set_event(const struct metric_set *set, const char *name)
{
	for (const struct metric_event *event = set->events; event && event->name; event++)
		if (str_equal(event->name, name))
			return event;
	return NULL;
}

unsigned metric_set_depth(const struct metric_set *set)
{
	unsigned depth = 0;

	metric_set_for_each(metric, set)
		if (metric_set_has(set, metric))
			depth = MAX(depth, metric->level);
	return depth;
}

static bool is_for_any_host(const struct metric_set *set)
{
	return !set->cpus && !set->pmu && !set->aliases && !set->needs_slots;
}

static bool applies_to(const struct metric_set *set, const struct pmu *pmu, struct host *host)
{
	if (is_for_any_host(set) || (set->pmu && !str_equal(set->pmu, pmu->name)) ||
	    (set->cpus && !metric_set_names_cpu(set, host_cpu(host))))
		return false;
	for (const char *const *alias = set->aliases; alias && *alias; alias++)
		if (!pmu_alias_named(pmu, *alias))
			return false;
	return !set->needs_slots || pmu_capability(pmu, "slots");
}

static void find_for_pmu(struct pmu_metric_sets *sets, const struct pmu *pmu, struct host *host)
{
	bool has_tree = false;

	for (const struct metric_set *const *set = metric_sets; *set; set++) {
		bool is_tree = metric_set_depth(*set);

		if ((has_tree && is_tree) || !applies_to(*set, pmu, host))
			continue;
		vector_push(sets, (struct pmu_metric_set){ *set, pmu });
		has_tree |= is_tree;
	}
}

void pmu_metric_sets_find(struct pmu_metric_sets *sets, struct host *host)
{
	vector_for_each(const struct pmu, pmu, host_pmus(host))
		if (pmu->is_core)
			find_for_pmu(sets, pmu, host);
	for (const struct metric_set *const *set = metric_sets; *set; set++)
		if (is_for_any_host(*set))
			vector_push(sets, (struct pmu_metric_set){ *set });
}

bool pmu_metric_sets_is_visible(const struct pmu_metric_sets *sets,
				const struct pmu_metric_set *pmu_set, const struct metric *metric)
{
	for (const struct pmu_metric_set *earlier = sets->at; earlier < pmu_set; earlier++)
		if ((!pmu_set->pmu || earlier->pmu == pmu_set->pmu) &&
		    metric_set_find(earlier->set, metric->name))
			return false;
	return metric_set_has(pmu_set->set, metric);
}

void pmu_metric_sets_release(struct pmu_metric_sets *sets)
{
	vector_release(sets);
}
