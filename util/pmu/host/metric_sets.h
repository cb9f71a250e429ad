/* The metric sets that apply to a host. They borrow its PMUs. One thread. */
#pragma once

#include "arch/metric.h"
#include "pmu/host/host.h"

struct pmu_metric_set {
	const struct metric_set *set;
	const struct pmu *pmu; /* NULL if it applies to the host as a whole */
};

VECTOR_TYPE(pmu_metric_sets, struct pmu_metric_set);

/* Appends the sets by PMU, then in the order of metric_sets[]. Host-wide sets come last. */
void pmu_metric_sets_find(struct pmu_metric_sets *sets, struct host *host);
void pmu_metric_sets_release(struct pmu_metric_sets *sets);
/* Whether `metric` applies, and no earlier set for the same PMU has a metric of that name. */
bool pmu_metric_sets_is_visible(const struct pmu_metric_sets *sets,
				const struct pmu_metric_set *pmu_set, const struct metric *metric);

/* Both return NULL if the set lacks the name. Only metric names ignore case. */
const struct metric *metric_set_find(const struct metric_set *set, const char *name);
const struct metric_event *metric_set_event(const struct metric_set *set, const char *name);
/* The deepest level of the set's TopDown tree, or 0 if it has no tree. */
unsigned metric_set_depth(const struct metric_set *set);
/* Whether the set lists this CPU, even if the kernel lacks the events that the set needs. */
bool metric_set_names_cpu(const struct metric_set *set, const struct cpu_identity *cpu);

static inline bool metric_set_has(const struct metric_set *set, const struct metric *metric)
{
	return !set->last_level || metric->level <= set->last_level;
}

#define metric_set_for_each(item, set) \
	for (const struct metric *item = (set)->metrics; (item) && (item)->name; (item)++)
