/* The sets of metrics that apply to a machine. They borrow from it. One thread. */
#pragma once

#include "arch/metric.h"
#include "pmu/host/host.h"

struct pmu_metric_set {
	const struct metric_set *set;
	const struct pmu *pmu; /* NULL if it applies to the machine as a whole */
};

VECTOR_TYPE(pmu_metric_sets, struct pmu_metric_set);

/* In the order of the PMUs, then of metric_sets[]; those for the whole machine come last. */
void pmu_metric_sets_find(struct pmu_metric_sets *sets, struct host *host);
void pmu_metric_sets_release(struct pmu_metric_sets *sets);
/* Whether `metric`, of `pmu_set`, is the one that its name means on that PMU. */
bool pmu_metric_sets_is_visible(const struct pmu_metric_sets *sets,
				const struct pmu_metric_set *pmu_set, const struct metric *metric);

/* NULL if the set has none of that name. A metric's ignores case. */
const struct metric *metric_set_find(const struct metric_set *set, const char *name);
const struct metric_event *metric_set_event(const struct metric_set *set, const char *name);
/* The deepest level of its tree, or 0 if it has none. */
unsigned metric_set_depth(const struct metric_set *set);
/* Whether the set is meant for this CPU, whatever its kernel offers. */
bool metric_set_names_cpu(const struct metric_set *set, const struct cpu_identity *cpu);

static inline bool metric_set_has(const struct metric_set *set, const struct metric *metric)
{
	return !set->last_level || metric->level <= set->last_level;
}

#define metric_set_for_each(item, set) \
	for (const struct metric *item = (set)->metrics; (item) && (item)->name; (item)++)
