/* Computes the rate or ratio that stat prints beside a count, such as insn per cycle. */
#include "cmd/stat/derived.h"

#include "base/str.h"
#include "pmu/event/generic.h"

struct event_code {
	uint32_t type;
	uint64_t config;
};

/* clang-format off */
#define HARDWARE(name) { HARDWARE_EVENT(name) }
#define SOFTWARE(name) { SOFTWARE_EVENT(name) }
#define CACHE(cache, operation, result) { CACHE_EVENT(cache, operation, result) }
#define MISS_RATIO(cache, operation, accesses)						\
	{ CACHE(cache, operation, MISS), CACHE(cache, operation, ACCESS), 100, 2,	\
	  "% of all " accesses }
/* clang-format on */

/* The first rule whose divisor was counted wins. */
static const struct ratio_rule {
	struct event_code event, divisor;
	double factor;
	int decimals;
	const char *unit;
} ratio_rules[] = {
	{ HARDWARE(CPU_CYCLES), SOFTWARE(TASK_CLOCK), 1, 3, "GHz" },
	{ HARDWARE(CPU_CYCLES), SOFTWARE(CPU_CLOCK), 1, 3, "GHz" },
	{ HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), 1, 2, "insn per cycle" },
	{ HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), 100, 2, "% of all cache refs" },
	{ HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), 100, 2, "% of all branches" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), 100, 2, "% of all cycles" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), 100, 2, "% of all cycles" },
	MISS_RATIO(L1D, READ, "L1-dcache loads"),
	MISS_RATIO(L1D, WRITE, "L1-dcache stores"),
	MISS_RATIO(L1I, READ, "L1-icache loads"),
	MISS_RATIO(LL, READ, "LLC loads"),
	MISS_RATIO(LL, WRITE, "LLC stores"),
	MISS_RATIO(DTLB, READ, "dTLB loads"),
	{ CACHE(DTLB, READ, MISS), CACHE(L1D, READ, ACCESS), 100, 2, "% of all L1-dcache loads" },
	MISS_RATIO(DTLB, WRITE, "dTLB stores"),
	MISS_RATIO(ITLB, READ, "iTLB loads"),
	MISS_RATIO(BPU, READ, "branch loads"),
};

static const struct event_code clocks[] = { SOFTWARE(TASK_CLOCK), SOFTWARE(CPU_CLOCK) };

static bool name_is(const struct counts *counts, const struct event_name *name,
		    struct event_code generic)
{
	name_events_for_each(i, name)
		if (!event_is(&counts->events->events.at[i], generic.type, generic.config))
			return false;
	return true;
}

/* Whether two counts cover the same CPUs. On a hybrid CPU, their core PMUs decide. */
static bool cover_the_same(const struct count_facts *a, const struct count_facts *b)
{
	if (a->pmu_mask && b->pmu_mask)
		return a->pmu_mask == b->pmu_mask;
	return a->covers && b->covers ? str_equal(a->covers, b->covers) : a->covers == b->covers;
}

/* The count of `generic` with the same exclusions as `value`, or 0 if there is none. */
static double find_divisor(const struct counts *counts, const struct aggr_row *row,
			   const struct stat_value *value, struct event_code generic)
{
	vector_for_each(const struct event_name, name, &counts->events->names) {
		/* `meaning` is set where a generic event does not count what its name says. */
		if (!name_is(counts, name, generic) || name->meaning)
			continue;

		struct stat_value other = counts_value_on(counts, row, name,
							  value->facts.pmu_mask ?
								  value->facts.pmu_mask :
								  ALL_CORE_PMUS);

		if (other.status == COUNT_COUNTED && other.count > 0 &&
		    other.facts.exclusions == value->facts.exclusions &&
		    cover_the_same(&other.facts, &value->facts))
			return (double)other.count;
	}
	return 0;
}

static struct derived_metric utilization(const struct stat_value *clock, uint64_t elapsed_ns)
{
	if (!elapsed_ns)
		return (struct derived_metric){ 0 };
	return (struct derived_metric){ "CPUs utilized", (double)clock->count / (double)elapsed_ns,
					3 };
}

static struct derived_metric rate(const struct stat_value *value, double cpu_time_ns)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double per_second = (double)value->count * (double)NS_PER_SECOND / cpu_time_ns;
	size_t i = 0;

	for (; per_second >= 1000 && i + 1 < ARRAY_SIZE(units); i++)
		per_second /= 1000;
	return (struct derived_metric){ units[i], per_second, 3 };
}

struct derived_metric derived_metric_compute(const struct counts *counts,
					     const struct aggr_row *row,
					     const struct stat_value *value)
{
	if (value->status != COUNT_COUNTED)
		return (struct derived_metric){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		if (name_is(counts, value->name, clocks[i]))
			return utilization(value, counts->outcome.elapsed_ns);

	for (size_t i = 0; i < ARRAY_SIZE(ratio_rules); i++) {
		const struct ratio_rule *rule = &ratio_rules[i];

		if (!name_is(counts, value->name, rule->event))
			continue;

		double divisor = find_divisor(counts, row, value, rule->divisor);

		if (divisor > 0)
			return (struct derived_metric){ rule->unit,
							rule->factor * (double)value->count /
								divisor,
							rule->decimals };
	}

	/* A rate is per second of CPU time, which suits only a plain count. */
	for (size_t i = 0; i < ARRAY_SIZE(clocks) && !value->name->unit[0]; i++) {
		double cpu_time_ns = find_divisor(counts, row, value, clocks[i]);

		if (cpu_time_ns > 0)
			return rate(value, cpu_time_ns);
	}
	return (struct derived_metric){ 0 };
}
