/*
 * The metrics that a host has, from the metric sets that apply to its PMUs. They borrow from the
 * host, and start as { 0 }. One thread.
 */
#pragma once

#include "base/hashmap.h"
#include "pmu/host/host.h"

struct pmu_metric_set {
	const struct metric_set *set;
	const struct pmu *pmu; /* NULL if it applies to the host as a whole */
	const struct cpu_table *table;
	bool gives_tree; /* it is the first set of its PMU that has a TopDown tree */
};

struct host_metric {
	const struct metric *metric;
	const struct pmu_metric_set *from;
	/*
	 * Otherwise another metric has its name on that PMU. The tree's nodes come first, then the
	 * built-in metrics, whose meaning an import must not change, and then the rest.
	 */
	bool is_visible;
	uint32_t next; /* the index of another metric of its name, or HASHMAP_ABSENT */
};

struct host_metrics {
	VECTOR(struct pmu_metric_set) sets; /* by PMU; host-wide ones come last */
	VECTOR(struct host_metric) all;
	struct interner names; /* in lower case */
	struct ids first_by_name;
};

/* Leaves out each core PMU for which `is_wanted`, unless it is NULL, says so. */
void host_metrics_find(struct host_metrics *metrics, struct host *host,
		       bool (*is_wanted)(const struct pmu *pmu, const void *context),
		       const void *context);
void host_metrics_release(struct host_metrics *metrics);
/* The metric of that name, in any letter case, that follows `previous`; or the first; or NULL. */
const struct host_metric *host_metrics_next(const struct host_metrics *metrics, const char *name,
					    const struct host_metric *previous);
/* The sysfs file that `set` needs and `pmu` lacks, such as "caps/slots", for free(); or NULL. */
char *metric_set_missing_file(const struct metric_set *set, const struct pmu *pmu);

#define host_metrics_for_each_named(item, metrics, name)                                    \
	for (const struct host_metric *item = host_metrics_next(metrics, name, NULL); item; \
	     item = host_metrics_next(metrics, name, item))

static inline bool host_metric_is_node(const struct host_metric *metric)
{
	return metric->from->gives_tree && metric->metric->level;
}
