#include "count/reach.h"

#include <stdio.h>

/* Whether the open parts of the term that holds event `index` leave out some online CPUs. */
static bool misses_cpus(const struct event_list *list, const struct counter *counters, size_t index,
			struct machine *machine)
{
	const struct cpuset *online = machine_online_cpus(machine);
	size_t first = index, end = index + 1;

	while (list->events.at[first].continues_term)
		first--;
	while (end < list->events.len && list->events.at[end].continues_term)
		end++;
	vector_for_each(const int, cpu, online) {
		bool covered = false;

		for (size_t i = first; i < end; i++)
			covered |= counters[i].state == COUNTER_OPEN &&
				   cpuset_has(&counters[i].event->pmu->cpus, *cpu);
		if (!covered)
			return true;
	}
	return false;
}

struct reach *reaches_find(const struct event_list *list, const struct counter *counters,
			   struct machine *machine, struct notes *notes)
{
	struct reach *reaches = xcalloc(list->events.len, sizeof(*reaches));

	for (size_t i = 0; i < list->events.len; i++) {
		const struct event *event = &list->events.at[i];
		const struct pmu *pmu = pmu_is_tied_to_cpus(event->pmu) ? event->pmu : NULL;
		struct reach *reach = &reaches[i];

		if (counters[i].state != COUNTER_OPEN)
			continue;
		if (event->node_wide) {
			snprintf(reach->label, sizeof(reach->label), "whole node");
			notes_add(notes, "rows marked 'whole node' include other cores' work: the "
					 "cores of a node share those counters");
		} else if (pmu_is_uncore(pmu)) {
			snprintf(reach->label, sizeof(reach->label), "whole system");
			notes_add(notes, "rows marked 'whole system' include other programs' work: "
					 "their PMU cannot tell tasks apart");
		} else if (pmu && misses_cpus(list, counters, i, machine)) {
			snprintf(reach->label, sizeof(reach->label), "%s only", pmu->name);
			reach->on_some_cpus = !counter_is_system_wide(&counters[i]);
			notes_add(notes, "the counts of %s leave out time on other CPUs%s",
				  pmu->name,
				  reach->on_some_cpus ? ", and cannot be scaled for multiplexing" :
							"");
		}
	}
	return reaches;
}
