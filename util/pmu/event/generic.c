/* The table of the kernel's generic hardware, software and cache events, and their spellings. */
#include "pmu/event/generic.h"

#include "base/str.h"

/* clang-format off */
#define CACHE_EVENTS(id, name, access, miss) \
	{ CACHE_EVENT(id, READ, ACCESS), name "-loads", NULL, "Loads " access }, \
	{ CACHE_EVENT(id, READ, MISS), name "-load-misses", NULL, "Loads " miss }, \
	{ CACHE_EVENT(id, WRITE, ACCESS), name "-stores", NULL, "Stores " access }, \
	{ CACHE_EVENT(id, WRITE, MISS), name "-store-misses", NULL, "Stores " miss }, \
	{ CACHE_EVENT(id, PREFETCH, ACCESS), name "-prefetches", NULL, "Prefetches " access }, \
	{ CACHE_EVENT(id, PREFETCH, MISS), name "-prefetch-misses", NULL, "Prefetches " miss }
#define LOOKUP_EVENTS(id, name, what) CACHE_EVENTS(id, name, "that try " what, "that miss " what)

const struct generic_event generic_events[] = {
	{ HARDWARE_EVENT(CPU_CYCLES), "cycles", "cpu-cycles", "Core clock cycles while running" },
	{ HARDWARE_EVENT(INSTRUCTIONS), "instructions", NULL, "Instructions completed" },
	{ HARDWARE_EVENT(CACHE_REFERENCES), "cache-references", NULL,
	  "Cache accesses; the level varies by CPU" },
	{ HARDWARE_EVENT(CACHE_MISSES), "cache-misses", NULL,
	  "Cache misses; the level varies by CPU" },
	{ HARDWARE_EVENT(BRANCH_INSTRUCTIONS), "branches", "branch-instructions",
	  "Branch instructions completed" },
	{ HARDWARE_EVENT(BRANCH_MISSES), "branch-misses", NULL, "Branches that were mispredicted" },
	{ HARDWARE_EVENT(BUS_CYCLES), "bus-cycles", NULL, "Bus clock cycles while running" },
	{ HARDWARE_EVENT(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend",
	  "idle-cycles-frontend", "Cycles stalled on fetch or decode" },
	{ HARDWARE_EVENT(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend",
	  "Cycles stalled on execution or data" },
	{ HARDWARE_EVENT(REF_CPU_CYCLES), "ref-cycles", NULL,
	  "Cycles at a fixed reference frequency" },

	{ SOFTWARE_EVENT(CPU_CLOCK), "cpu-clock", NULL, "Time on a CPU, by the CPU's timer" },
	{ SOFTWARE_EVENT(TASK_CLOCK), "task-clock", NULL, "Time on a CPU, by the task's clock" },
	{ SOFTWARE_EVENT(PAGE_FAULTS), "page-faults", "faults", "Page faults of every kind" },
	{ SOFTWARE_EVENT(CONTEXT_SWITCHES), "context-switches", "cs",
	  "Times that a task left its CPU" },
	{ SOFTWARE_EVENT(CPU_MIGRATIONS), "cpu-migrations", "migrations",
	  "Moves of a task to another CPU" },
	{ SOFTWARE_EVENT(PAGE_FAULTS_MIN), "minor-faults", NULL, "Page faults served from memory" },
	{ SOFTWARE_EVENT(PAGE_FAULTS_MAJ), "major-faults", NULL,
	  "Page faults that waited for I/O" },
	{ SOFTWARE_EVENT(ALIGNMENT_FAULTS), "alignment-faults", NULL,
	  "Unaligned accesses fixed by the kernel" },
	{ SOFTWARE_EVENT(EMULATION_FAULTS), "emulation-faults", NULL,
	  "Instructions emulated by the kernel" },
	{ SOFTWARE_EVENT(DUMMY), "dummy", NULL, "Nothing: a placeholder that stays 0" },
	{ SOFTWARE_EVENT(BPF_OUTPUT), "bpf-output", NULL, "A channel for output of BPF programs" },
	{ SOFTWARE_EVENT(CGROUP_SWITCHES), "cgroup-switches", NULL,
	  "Switches to a task in another cgroup" },

	LOOKUP_EVENTS(L1D, "L1-dcache", "the L1 data cache"),
	LOOKUP_EVENTS(L1I, "L1-icache", "the L1 code cache"),
	LOOKUP_EVENTS(LL, "LLC", "the last-level cache"),
	LOOKUP_EVENTS(DTLB, "dTLB", "the data TLB"),
	LOOKUP_EVENTS(ITLB, "iTLB", "the instruction TLB"),
	LOOKUP_EVENTS(BPU, "branch", "the branch predictor"),
	CACHE_EVENTS(NODE, "node", "that reach main memory", "that reach a remote NUMA node"),
	{ 0 },
};
/* clang-format on */

/* The ways to write one part of a cache event's name. A row's index is the kernel's number. */
struct spellings {
	const char *words[6];
};

static const struct spellings caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = { { "L1-dcache", "l1-d", "l1d", "L1-data" } },
	[PERF_COUNT_HW_CACHE_L1I] = { { "L1-icache", "l1-i", "l1i", "L1-instruction" } },
	[PERF_COUNT_HW_CACHE_LL] = { { "LLC", "L2" } },
	[PERF_COUNT_HW_CACHE_DTLB] = { { "dTLB", "d-tlb", "Data-TLB" } },
	[PERF_COUNT_HW_CACHE_ITLB] = { { "iTLB", "i-tlb", "Instruction-TLB" } },
	[PERF_COUNT_HW_CACHE_BPU] = { { "branch", "branches", "bpu", "btb", "bpc" } },
	[PERF_COUNT_HW_CACHE_NODE] = { { "node" } },
};

static const struct spellings operations[] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { { "load", "loads", "read" } },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { { "store", "stores", "write" } },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { { "prefetch", "prefetches", "speculative-read",
						"speculative-load" } },
};

static const struct spellings results[] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS] = { { "refs", "reference", "ops", "access",
						  "references", "referencees" } },
	[PERF_COUNT_HW_CACHE_RESULT_MISS] = { { "misses", "miss" } },
};

/* The optional word in names such as L1-data-Cache-Load-Misses, which perf wrote in 2009. */
static const struct spellings filler = { { "cache" } };

static const struct old_name {
	const char *old, *name;
} old_names[] = {
	{ "cpu-clock-msecs", "cpu-clock" },
	{ "task-clock-msecs", "task-clock" },
};

/* Steps over one part and the hyphen that joins it to the next, if any row spells it. */
static bool read_part(const char **at, const struct spellings *rows, size_t count, uint64_t *id)
{
	for (size_t row = 0; row < count; row++) {
		for (size_t i = 0; i < ARRAY_SIZE(rows->words) && rows[row].words[i]; i++) {
			size_t length = strlen(rows[row].words[i]);

			if (strncasecmp(*at, rows[row].words[i], length) != 0)
				continue;

			const char *end = *at + length;

			if (*end && (*end != '-' || !end[1]))
				continue;
			*at = *end ? end + 1 : end;
			*id = row;
			return true;
		}
	}
	return false;
}

/* As in perf, the operation and the result come in either order, and either may be left out. */
static const struct generic_event *cache_event_named(const char *name)
{
	uint64_t cache, ignored, operation = PERF_COUNT_HW_CACHE_OP_READ;
	uint64_t result = PERF_COUNT_HW_CACHE_RESULT_ACCESS;

	if (!read_part(&name, caches, ARRAY_SIZE(caches), &cache))
		return NULL;
	if (strchr(name, '-'))
		read_part(&name, &filler, 1, &ignored);

	bool result_came_first = read_part(&name, results, ARRAY_SIZE(results), &result);

	read_part(&name, operations, ARRAY_SIZE(operations), &operation);
	if (!result_came_first)
		read_part(&name, results, ARRAY_SIZE(results), &result);
	if (*name)
		return NULL;
	return generic_event_of(PERF_TYPE_HW_CACHE, CACHE_CONFIG(cache, operation, result));
}

const struct generic_event *generic_event_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(old_names); i++)
		if (str_equal_nocase(name, old_names[i].old))
			name = old_names[i].name;
	generic_events_for_each(event) {
		if (str_equal_nocase(name, event->name) ||
		    (event->alias && str_equal_nocase(name, event->alias)))
			return event;
	}
	return cache_event_named(name);
}

const struct generic_event *generic_event_of(uint32_t type, uint64_t config)
{
	generic_events_for_each(event) {
		if (event->type == type && event->config == config)
			return event;
	}
	return NULL;
}

static const struct misnomer {
	uint32_t type;
	uint64_t config;
	const char *meaning;
} zen_misnomers[] = {
	{ CACHE_EVENT(DTLB, READ, ACCESS), "accesses of the second-level TLB" },
	{ CACHE_EVENT(ITLB, READ, ACCESS), "hits in the second-level TLB" },
};

const char *generic_event_true_meaning(const struct generic_event *event, struct host *host)
{
	for (size_t i = 0; i < ARRAY_SIZE(zen_misnomers); i++)
		if (event->type == zen_misnomers[i].type &&
		    event->config == zen_misnomers[i].config && host_has_core_pmu(host) &&
		    cpu_ranges_include(zen_cpus, host_cpu(host)))
			return zen_misnomers[i].meaning;
	return NULL;
}
