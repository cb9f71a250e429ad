#include "cmd/stat/aggr_cpu.h"

#include <stdio.h>

#include "pmu/host/topology.h"

struct cpu_group {
	int ids[3]; /* from the outermost in */
	uint32_t cpu_count;
};

static int compare_groups(const void *left, const void *right)
{
	const struct cpu_group *a = left, *b = right;
	int order = 0;

	for (size_t i = 0; !order && i < ARRAY_SIZE(a->ids); i++)
		order = COMPARE(a->ids[i], b->ids[i]);
	return order;
}

static struct cpu_group group_of(enum aggr_mode kind, int cpu, int node, struct host *host)
{
	if (kind == AGGR_CPU || kind == AGGR_NODE)
		return (struct cpu_group){ { kind == AGGR_CPU ? cpu : node } };

	struct cpu_topology place = topology_of_cpu(host, cpu);

	if (kind == AGGR_SOCKET)
		return (struct cpu_group){ { place.socket } };
	return (struct cpu_group){ { place.socket, place.die, place.core } };
}

void cpu_aggr_init(struct cpu_aggr *division, enum aggr_mode kind, const struct cpuset *cpus,
		   struct host *host)
{
	OWNED_MEMORY struct cpu_group *homes = xcalloc(cpus->len, sizeof(*homes));
	OWNED_MEMORY int *nodes = xcalloc(cpus->len, sizeof(*nodes));
	size_t kept = 0;

	*division = (struct cpu_aggr){ .kind = kind };
	if (kind == AGGR_NODE)
		topology_nodes(host, cpus, nodes);
	for (size_t i = 0; i < cpus->len; i++) {
		homes[i] = group_of(kind, cpus->at[i], nodes[i], host);
		vector_push(&division->groups, homes[i]);
	}
	vector_sort(&division->groups, compare_groups);

	struct cpu_group *groups = division->groups.at;

	for (size_t i = 0; i < cpus->len; i++) {
		if (!kept || compare_groups(&groups[kept - 1], &groups[i]) != 0)
			groups[kept++] = groups[i];
		groups[kept - 1].cpu_count++;
	}
	division->groups.len = kept;
	for (size_t i = 0; i < cpus->len; i++) {
		const struct cpu_group *group = bsearch(&homes[i], groups, kept, sizeof(*groups),
							compare_groups);

		hashmap_put(&division->group_by_cpu, (uint32_t)cpus->at[i],
			    (uint32_t)(group - groups));
	}
}

void cpu_aggr_release(struct cpu_aggr *division)
{
	vector_release(&division->groups);
	hashmap_release(&division->group_by_cpu);
}

void cpu_aggr_add_scopes(const struct cpu_aggr *division, struct counts *counts)
{
	vector_for_each(const struct cpu_group, group, &division->groups) {
		const int *ids = group->ids;
		char label[48];

		if (division->kind == AGGR_CORE)
			snprintf(label, sizeof(label), "S%d-D%d-C%d", ids[0], ids[1], ids[2]);
		else if (division->kind == AGGR_CPU)
			snprintf(label, sizeof(label), "%d", ids[0]);
		else
			snprintf(label, sizeof(label), "%c%d",
				 division->kind == AGGR_SOCKET ? 'S' : 'N', ids[0]);

		struct aggr_row *scope = counts_add_scope(counts, division->kind, label);

		scope->cpu_count = group->cpu_count;
		/* Until a descriptor shows otherwise: some PMUs are on a few CPUs only. */
		for (size_t i = 0; i < counts->events->events.len; i++)
			scope->readings[i].status = COUNT_UNSUPPORTED;
	}
}

/* A pinned event that lost its counter on one CPU spoils every sum that it is part of. */
static void add_part(struct counter_value *sum, const struct counter_value *part)
{
	if (part->was_evicted)
		*sum = *part;
	else if (!sum->was_evicted)
		counter_value_add(sum, part);
}

bool cpu_aggr_read(const struct cpu_aggr *division, const struct counter *counter,
		   struct counts *counts, size_t index, struct error *err)
{
	struct counter_value *total = &counts_total(counts)->readings[index];

	if (!counter_is_system_wide(counter))
		return counter_read(counter, total, err);
	vector_for_each(struct counter_fd, counter_fd, &counter->fds) {
		uint32_t group = hashmap_get(&division->group_by_cpu, (uint32_t)counter_fd->cpu);
		struct counter_value part;

		if (!counter_read_one(counter, counter_fd, &part, err))
			return false;
		vector_push(&counts->cpu_readings,
			    (struct cpu_reading){ index, group == HASHMAP_ABSENT ? 0 : 1 + group,
						  part });
		add_part(total, &part);
		if (group != HASHMAP_ABSENT)
			add_part(&counts->scopes.at[1 + group].readings[index], &part);
	}
	return true;
}

void cpu_aggr_mark_missing(const struct cpu_aggr *division, struct counts *counts)
{
	for (size_t i = 0; i < counts->events->events.len; i++) {
		const struct counter_value *total = &counts_total(counts)->readings[i];

		for (size_t group = 0; group < division->groups.len; group++) {
			struct counter_value *reading = &counts->scopes.at[1 + group].readings[i];

			if (total->status != COUNT_COUNTED)
				*reading = (struct counter_value){ .status = total->status };
		}
	}
}
