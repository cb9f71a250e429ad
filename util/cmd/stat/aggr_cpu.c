/* Aggregates system-wide counts by CPU, core, socket or node. */
#include "cmd/stat/aggr_cpu.h"

#include <stdio.h>

#include "pmu/host/topology.h"

struct cpu_group {
	int ids[3]; /* socket, die and core; or one CPU, socket or node */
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

static struct cpu_group group_of(enum aggr_mode mode, int cpu, int node, struct host *host)
{
	if (mode == AGGR_CPU || mode == AGGR_NODE)
		return (struct cpu_group){ { mode == AGGR_CPU ? cpu : node } };

	struct cpu_topology place = topology_of_cpu(host, cpu);

	if (mode == AGGR_SOCKET)
		return (struct cpu_group){ { place.socket } };
	return (struct cpu_group){ { place.socket, place.die, place.core } };
}

void cpu_aggr_init(struct cpu_aggr *aggr, enum aggr_mode mode, const struct cpuset *cpus,
		   struct host *host)
{
	OWNED_MEMORY struct cpu_group *cpu_groups = xcalloc(cpus->len, sizeof(*cpu_groups));
	OWNED_MEMORY int *nodes = xcalloc(cpus->len, sizeof(*nodes));
	size_t kept = 0;

	*aggr = (struct cpu_aggr){ .mode = mode };
	if (mode == AGGR_NODE)
		topology_nodes(host, cpus, nodes);
	for (size_t i = 0; i < cpus->len; i++) {
		cpu_groups[i] = group_of(mode, cpus->at[i], nodes[i], host);
		vector_push(&aggr->groups, cpu_groups[i]);
	}
	vector_sort(&aggr->groups, compare_groups);

	struct cpu_group *groups = aggr->groups.at;

	for (size_t i = 0; i < cpus->len; i++) {
		if (!kept || compare_groups(&groups[kept - 1], &groups[i]) != 0)
			groups[kept++] = groups[i];
		groups[kept - 1].cpu_count++;
	}
	aggr->groups.len = kept;
	for (size_t i = 0; i < cpus->len; i++) {
		const struct cpu_group *group = bsearch(&cpu_groups[i], groups, kept,
							sizeof(*groups), compare_groups);

		hashmap_put(&aggr->group_by_cpu, (uint32_t)cpus->at[i], (uint32_t)(group - groups));
	}
}

void cpu_aggr_release(struct cpu_aggr *aggr)
{
	vector_release(&aggr->groups);
	hashmap_release(&aggr->group_by_cpu);
}

void cpu_aggr_add_rows(const struct cpu_aggr *aggr, struct counts *counts)
{
	vector_for_each(const struct cpu_group, group, &aggr->groups) {
		const int *ids = group->ids;
		char label[48];

		if (aggr->mode == AGGR_CORE)
			snprintf(label, sizeof(label), "S%d-D%d-C%d", ids[0], ids[1], ids[2]);
		else if (aggr->mode == AGGR_CPU)
			snprintf(label, sizeof(label), "%d", ids[0]);
		else
			snprintf(label, sizeof(label), "%c%d",
				 aggr->mode == AGGR_SOCKET ? 'S' : 'N', ids[0]);

		struct aggr_row *row = counts_add_row(counts, aggr->mode, label);

		row->cpu_count = group->cpu_count;
		/* Unsupported until an fd is read: some PMUs are on a few CPUs only. */
		for (size_t i = 0; i < counts->events->events.len; i++)
			row->raw[i].status = COUNT_UNSUPPORTED;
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

bool cpu_aggr_read(const struct cpu_aggr *aggr, const struct counter *counter,
		   struct counts *counts, size_t index, struct error *err)
{
	struct counter_value *total = &counts_total(counts)->raw[index];

	if (!counter_is_system_wide(counter))
		return counter_read(counter, total, err);
	vector_for_each(struct counter_fd, counter_fd, &counter->fds) {
		uint32_t group = hashmap_get(&aggr->group_by_cpu, (uint32_t)counter_fd->cpu);
		struct counter_value part;

		if (counter_fd->is_echo)
			continue;
		if (!counter_read_one(counter, counter_fd, &part, err))
			return false;
		vector_push(&counts->cpu_values,
			    (struct cpu_value){ index, group == HASHMAP_ABSENT ? 0 : 1 + group,
						part });
		add_part(total, &part);
		if (group != HASHMAP_ABSENT)
			add_part(&counts->rows.at[1 + group].raw[index], &part);
	}
	return true;
}

void cpu_aggr_mark_missing(const struct cpu_aggr *aggr, struct counts *counts)
{
	for (size_t i = 0; i < counts->events->events.len; i++) {
		const struct counter_value *total = &counts_total(counts)->raw[i];

		for (size_t group = 0; group < aggr->groups.len; group++) {
			struct counter_value *raw = &counts->rows.at[1 + group].raw[i];

			if (total->status != COUNT_COUNTED)
				*raw = (struct counter_value){ .status = total->status };
		}
	}
}
