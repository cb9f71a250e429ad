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

/* A divisor that more kinds of core count is taken from the tally's kinds alone. */
static bool cover_the_same(const struct count_facts *a, const struct count_facts *b)
{
	if (a->kinds && b->kinds)
		return a->kinds == b->kinds;
	return a->covers && b->covers ? str_equal(a->covers, b->covers) : a->covers == b->covers;
}

/* The count of `generic` at the same levels as `tally`, or 0 if there is none to divide by. */
static double find_divisor(const struct counts *counts, const struct aggr_row *scope,
			   const struct stat_value *tally, struct event_code generic)
{
	vector_for_each(const struct event_name, name, &counts->events->names) {
		/* A generic event has a meaning only where it is not what its name says. */
		if (!name_is(counts, name, generic) || name->meaning)
			continue;

		struct stat_value other = counts_value_on(counts, scope, name,
							  tally->facts.kinds ? tally->facts.kinds :
									       ALL_CORE_KINDS);

		if (other.status == COUNT_COUNTED && other.count > 0 &&
		    other.facts.exclusions == tally->facts.exclusions &&
		    cover_the_same(&other.facts, &tally->facts))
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

static struct derived_metric rate(const struct stat_value *tally, double cpu_time_ns)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double value = (double)tally->count * (double)NS_PER_SECOND / cpu_time_ns;
	size_t i = 0;

	for (; value >= 1000 && i + 1 < ARRAY_SIZE(units); i++)
		value /= 1000;
	return (struct derived_metric){ units[i], value, 3 };
}

struct derived_metric derived_metric_compute(const struct counts *counts,
					     const struct aggr_row *scope,
					     const struct stat_value *tally)
{
	if (tally->status != COUNT_COUNTED)
		return (struct derived_metric){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		if (name_is(counts, tally->name, clocks[i]))
			return utilization(tally, counts->outcome.elapsed_ns);

	for (size_t i = 0; i < ARRAY_SIZE(ratio_rules); i++) {
		const struct ratio_rule *rule = &ratio_rules[i];

		if (!name_is(counts, tally->name, rule->event))
			continue;

		double divisor = find_divisor(counts, scope, tally, rule->divisor);

		if (divisor > 0)
			return (struct derived_metric){ rule->unit,
							rule->factor * (double)tally->count /
								divisor,
							rule->decimals };
	}

	/* A rate is per second of CPU time, which suits only a plain count. */
	for (size_t i = 0; i < ARRAY_SIZE(clocks) && !tally->name->unit[0]; i++) {
		double cpu_time_ns = find_divisor(counts, scope, tally, clocks[i]);

		if (cpu_time_ns > 0)
			return rate(tally, cpu_time_ns);
	}
	return (struct derived_metric){ 0 };
}
