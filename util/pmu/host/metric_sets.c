/* Finds the metric sets that apply to the host's PMUs, and indexes their metrics by name. */
#include "pmu/host/metric_sets.h"

#include <ctype.h>

#include "base/str.h"
#include "pmu/host/host_tables.h"

char *metric_set_missing_file(const struct metric_set *set, const struct pmu *pmu)
{
	for (const char *const *alias = set->aliases; alias && *alias; alias++)
		if (!pmu_alias_named(pmu, *alias))
			return xasprintf("events/%s", *alias);
	return set->needs_slots && !pmu_capability(pmu, "slots") ? xstrdup("caps/slots") : NULL;
}

static bool is_for_any_host(const struct cpu_table *table, const struct metric_set *set)
{
	return !table->cpus && !table->pmu && !set->aliases && !set->needs_slots;
}

/* A NULL `pmu` adds the sets for any host. */
static void add_sets(struct host_metrics *metrics, struct host *host, const struct pmu *pmu)
{
	struct tables *tables = host_tables(host);
	const struct known_tables *all = tables_all(tables);
	bool has_tree = false;

	known_tables_for_each(table, all) {
		const struct cpu_table *entry = &table->entry;

		if (entry->kind != TABLE_METRICS || (!pmu && entry->cpus) ||
		    !host_table_applies(host, entry, pmu))
			continue;

		const struct metric_set *set = tables_load(tables, table);

		if (!set || is_for_any_host(entry, set) != !pmu)
			continue;

		OWNED_MEMORY char *missing = pmu ? metric_set_missing_file(set, pmu) : NULL;
		bool is_tree = pmu && metric_set_depth(set) && !missing;

		/* A vendor's set has more than its tree. A built-in one is an alternative. */
		if (!entry->source && (missing || (has_tree && is_tree)))
			continue;
		vector_push(&metrics->sets,
			    (struct pmu_metric_set){ set, pmu, entry, is_tree && !has_tree });
		has_tree |= is_tree;
	}
}

static char *lower_case(const char *name)
{
	char *lower = xstrdup(name);

	for (char *at = lower; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return lower;
}

static void add_metric(struct host_metrics *metrics, struct host_metric added)
{
	OWNED_MEMORY char *key = lower_case(added.metric->name);
	uint32_t name = intern_string(&metrics->names, key);

	if (name == metrics->first_by_name.len)
		vector_push(&metrics->first_by_name, HASHMAP_ABSENT);

	uint32_t *link = &metrics->first_by_name.at[name];

	for (; *link != HASHMAP_ABSENT; link = &metrics->all.at[*link].next) {
		const struct host_metric *other = &metrics->all.at[*link];

		if (other->is_visible &&
		    (!added.from->pmu || !other->from->pmu || other->from->pmu == added.from->pmu))
			added.is_visible = false;
	}
	*link = metrics->all.len;
	vector_push(&metrics->all, added);
}

enum { RANK_NODE, RANK_BUILT_IN, RANK_IMPORTED, RANKS };

static int rank_of(const struct host_metric *metric)
{
	if (host_metric_is_node(metric))
		return RANK_NODE;
	return metric->from->table->source ? RANK_IMPORTED : RANK_BUILT_IN;
}

void host_metrics_find(struct host_metrics *metrics, struct host *host,
		       bool (*is_wanted)(const struct pmu *pmu, const void *context),
		       const void *context)
{
	vector_for_each(const struct pmu, pmu, host_pmus(host))
		if (pmu->is_core && (!is_wanted || is_wanted(pmu, context)))
			add_sets(metrics, host, pmu);
	add_sets(metrics, host, NULL);
	for (int rank = 0; rank < RANKS; rank++) {
		vector_for_each(const struct pmu_metric_set, from, &metrics->sets) {
			metric_set_for_each(metric, from->set) {
				struct host_metric added = { metric, from, true, HASHMAP_ABSENT };

				if (metric_set_has(from->set, metric) && rank_of(&added) == rank)
					add_metric(metrics, added);
			}
		}
	}
}

const struct host_metric *host_metrics_next(const struct host_metrics *metrics, const char *name,
					    const struct host_metric *previous)
{
	if (previous)
		return previous->next == HASHMAP_ABSENT ? NULL : &metrics->all.at[previous->next];

	OWNED_MEMORY char *key = lower_case(name);
	uint32_t id = interner_find(&metrics->names, key, strlen(key));

	return id == HASHMAP_ABSENT ? NULL : &metrics->all.at[metrics->first_by_name.at[id]];
}

void host_metrics_release(struct host_metrics *metrics)
{
	vector_release(&metrics->sets);
	vector_release(&metrics->all);
	interner_release(&metrics->names);
	ids_release(&metrics->first_by_name);
}
