/* Labels counts as "whole system", "whole node" or "cpu_core only". */
#include "cmd/stat/pmu_scope.h"

#include <stdio.h>

#include "cmd/stat/counts.h"

/* Names the open parts of the term that holds event `index`, if they leave out some of `cpus`. */
static bool misses_cpus(const struct event_list *list, const struct counter *counters, size_t index,
			const struct cpuset *cpus, struct strbuf *pmus)
{
	size_t first = index, covered = 0;

	while (list->events.at[first].continues_term)
		first--;
	for (size_t i = first;
	     i == first || (i < list->events.len && list->events.at[i].continues_term); i++) {
		const struct pmu *pmu = list->events.at[i].pmu;

		if (counters[i].state != COUNTER_OPEN)
			continue;
		strbuf_add_item(pmus, "+", pmu->name);
		vector_for_each(const int, cpu, cpus)
			covered += cpuset_has(&pmu->cpus, *cpu);
	}
	return covered < cpus->len;
}

struct pmu_scope *pmu_scopes_find(const struct event_list *list, const struct counter *counters,
				  const struct cpuset *cpus, struct notes *notes)
{
	struct pmu_scope *scopes = xcalloc(list->events.len, sizeof(*scopes));

	for (size_t i = 0; i < list->events.len; i++) {
		const struct event *event = &list->events.at[i];
		const struct pmu *pmu = pmu_is_tied_to_cpus(event->pmu) ? event->pmu : NULL;
		struct pmu_scope *scope = &scopes[i];
		SCOPED(strbuf) pmus = { 0 };

		if (counters[i].state != COUNTER_OPEN)
			continue;
		if (event->flags & ENTRY_NODE_WIDE) {
			snprintf(scope->label, sizeof(scope->label), COVERS_NODE);
			notes_add(
				notes, NOTE_INFO, "shared counters",
				"rows marked 'whole node' include other cores' work{: the cores of "
				"a node share those counters}");
		} else if (pmu_is_uncore(pmu)) {
			snprintf(scope->label, sizeof(scope->label), COVERS_SYSTEM);
			notes_add(notes, NOTE_INFO, "shared counters",
				  "rows marked 'whole system' include other programs' work{: their "
				  "PMU cannot tell tasks apart}");
		} else if (pmu && misses_cpus(list, counters, i, cpus, &pmus)) {
			snprintf(scope->label, sizeof(scope->label), "%s only", pmus.at);
			/* A name like cpu_core/cycles/, or a failed open, says so already. */
			if (!strstr(event->name, pmu->name) && !event->continues_term &&
			    (i + 1 == list->events.len || !event[1].continues_term))
				notes_add(notes, NOTE_PARTIAL, "one kind of core",
					  "%s is counted on %s only", event->name, pmu->name);
		}
	}
	return scopes;
}
