/* Reads CPU topology and NUMA nodes from sysfs. */
#include "pmu/host/topology.h"

#include "base/file.h"
#include "base/hashmap.h"
#include "base/str.h"

static int read_id(struct host *host, int cpu, const char *name, int fallback)
{
	OWNED_MEMORY char *path = xasprintf("%s/devices/system/cpu/cpu%d/topology/%s",
					    host_sysfs_path(host), cpu, name);
	int64_t id = -1;
	bool was_read = read_error_check(host_read_error(host), file_read_number(path, &id), path);

	return was_read && id >= 0 && id <= INT_MAX ? (int)id : fallback;
}

/* Where a device tree gives the topology, as on big.LITTLE, each cluster counts cores from 0. */
static int read_core(struct host *host, int cpu)
{
	const char *sysfs = host_sysfs_path(host);
	OWNED_MEMORY char *tree = xasprintf("%s/firmware/devicetree/base/cpus/cpu-map", sysfs);
	OWNED_MEMORY char *path =
		xasprintf("%s/devices/system/cpu/cpu%d/topology/thread_siblings_list", sysfs, cpu);
	SCOPED(strbuf) list = { 0 };
	SCOPED(cpuset) siblings = { 0 };
	struct error ignored;

	if (access(tree, F_OK) == 0 && file_read_value(path, &list) &&
	    cpuset_parse(&siblings, list.at, &ignored))
		return siblings.at[0];
	return read_id(host, cpu, "core_id", cpu);
}

struct cpu_topology topology_of_cpu(struct host *host, int cpu)
{
	return (struct cpu_topology){
		.socket = read_id(host, cpu, "physical_package_id", 0),
		.die = read_id(host, cpu, "die_id", 0),
		.core = read_core(host, cpu),
	};
}

void topology_nodes(struct host *host, const struct cpuset *cpus, int *nodes)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) names = { 0 };
	SCOPED(strbuf) list = { 0 };
	const char *folder = arena_printf(&arena, "%s/devices/system/node", host_sysfs_path(host));

	memset(nodes, 0, cpus->len * sizeof(*nodes));
	read_error_check(host_read_error(host), dir_list(folder, &arena, &names), folder);
	for (size_t n = 0; n < names.len; n++) {
		const char *digits = str_after(names.at[n], "node");
		const char *path = arena_printf(&arena, "%s/%s/cpulist", folder, names.at[n]);
		SCOPED(cpuset) members = { 0 };
		struct error ignored;
		uint64_t node;

		if (!digits || !parse_u64(digits, &node) ||
		    !read_error_check(host_read_error(host), file_read_value(path, &list), path) ||
		    !cpuset_parse(&members, list.at, &ignored))
			continue;
		for (size_t i = 0; i < cpus->len; i++)
			if (cpuset_has(&members, cpus->at[i]))
				nodes[i] = (int)node;
	}
}

struct topology_counts topology_count(struct host *host, const struct cpuset *cpus)
{
	SCOPED(interner) sockets = { 0 };
	SCOPED(interner) dies = { 0 };
	SCOPED(interner) cores = { 0 };
	OWNED_MEMORY unsigned *threads = xcalloc(cpus->len, sizeof(*threads));
	unsigned most_threads = 0;

	vector_for_each(const int, cpu, cpus) {
		struct cpu_topology place = topology_of_cpu(host, *cpu);
		uint32_t core = intern_bytes(&cores, &place, sizeof(place));

		intern_bytes(&sockets, &place, offsetof(struct cpu_topology, die));
		intern_bytes(&dies, &place, offsetof(struct cpu_topology, core));
		threads[core]++;
		most_threads = MAX(most_threads, threads[core]);
	}

	unsigned count = MAX(sockets.items.len, 1);

	return (struct topology_counts){ count, dies.items.len / count, cores.items.len / count,
					 most_threads };
}

bool topology_has_pmem(struct host *host)
{
	OWNED_MEMORY char *path = xasprintf("%s/firmware/acpi/tables/NFIT", host_sysfs_path(host));

	return access(path, F_OK) == 0;
}
