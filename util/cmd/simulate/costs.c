/* Maps generic events and PAPI presets to sums of callgrind's costs. */
#include "cmd/simulate/costs.h"

#include "base/str.h"
#include "pmu/event/generic.h"

enum {
	FETCHES = 1 << COST_FETCHES,
	READS = 1 << COST_READS,
	WRITES = 1 << COST_WRITES,
	L1_FETCH = 1 << COST_L1_FETCH_MISSES,
	L1_READ = 1 << COST_L1_READ_MISSES,
	L1_WRITE = 1 << COST_L1_WRITE_MISSES,
	L1_ALL = L1_FETCH | L1_READ | L1_WRITE,
	LL_FETCH = 1 << COST_LL_FETCH_MISSES,
	LL_READ = 1 << COST_LL_READ_MISSES,
	LL_WRITE = 1 << COST_LL_WRITE_MISSES,
	LL_ALL = LL_FETCH | LL_READ | LL_WRITE,
	CONDITIONAL = 1 << COST_CONDITIONAL_BRANCHES,
	INDIRECT = 1 << COST_INDIRECT_BRANCHES,
	MISPREDICTED = 1 << COST_CONDITIONAL_MISSES | 1 << COST_INDIRECT_MISSES,
};

/* The model has two levels, so whatever misses the first is an access to the last. */
static const struct {
	uint32_t type, config;
	unsigned costs;
} generics[] = {
	{ HARDWARE_EVENT(INSTRUCTIONS), FETCHES },
	{ HARDWARE_EVENT(BRANCH_INSTRUCTIONS), CONDITIONAL | INDIRECT },
	{ HARDWARE_EVENT(BRANCH_MISSES), MISPREDICTED },
	{ HARDWARE_EVENT(CACHE_REFERENCES), L1_ALL },
	{ HARDWARE_EVENT(CACHE_MISSES), LL_ALL },
	{ CACHE_EVENT(L1D, READ, ACCESS), READS },
	{ CACHE_EVENT(L1D, READ, MISS), L1_READ },
	{ CACHE_EVENT(L1D, WRITE, ACCESS), WRITES },
	{ CACHE_EVENT(L1D, WRITE, MISS), L1_WRITE },
	{ CACHE_EVENT(L1I, READ, ACCESS), FETCHES },
	{ CACHE_EVENT(L1I, READ, MISS), L1_FETCH },
	{ CACHE_EVENT(LL, READ, ACCESS), L1_READ },
	{ CACHE_EVENT(LL, READ, MISS), LL_READ },
	{ CACHE_EVENT(LL, WRITE, ACCESS), L1_WRITE },
	{ CACHE_EVENT(LL, WRITE, MISS), LL_WRITE },
	{ CACHE_EVENT(BPU, READ, ACCESS), CONDITIONAL | INDIRECT },
	{ CACHE_EVENT(BPU, READ, MISS), MISPREDICTED },
};

static const struct {
	const char *name;
	unsigned costs;
} presets[] = {
	{ "PAPI_TOT_INS", FETCHES },
	{ "PAPI_LD_INS", READS },
	{ "PAPI_SR_INS", WRITES },
	{ "PAPI_LST_INS", READS | WRITES },
	{ "PAPI_BR_INS", CONDITIONAL | INDIRECT },
	{ "PAPI_BR_CN", CONDITIONAL },
	{ "PAPI_BR_MSP", MISPREDICTED },
	{ "PAPI_L1_DCA", READS | WRITES },
	{ "PAPI_L1_DCR", READS },
	{ "PAPI_L1_DCW", WRITES },
	{ "PAPI_L1_DCM", L1_READ | L1_WRITE },
	{ "PAPI_L1_LDM", L1_READ },
	{ "PAPI_L1_STM", L1_WRITE },
	{ "PAPI_L1_ICA", FETCHES },
	{ "PAPI_L1_ICR", FETCHES },
	{ "PAPI_L1_ICM", L1_FETCH },
	{ "PAPI_L1_TCA", FETCHES | READS | WRITES },
	{ "PAPI_L1_TCM", L1_ALL },
	{ "PAPI_L3_DCA", L1_READ | L1_WRITE },
	{ "PAPI_L3_DCR", L1_READ },
	{ "PAPI_L3_DCW", L1_WRITE },
	{ "PAPI_L3_DCM", LL_READ | LL_WRITE },
	{ "PAPI_L3_LDM", LL_READ },
	{ "PAPI_L3_ICA", L1_FETCH },
	{ "PAPI_L3_ICR", L1_FETCH },
	{ "PAPI_L3_ICM", LL_FETCH },
	{ "PAPI_L3_TCA", L1_ALL },
	{ "PAPI_L3_TCR", L1_FETCH | L1_READ },
	{ "PAPI_L3_TCW", L1_WRITE },
	{ "PAPI_L3_TCM", LL_ALL },
};

static unsigned look_up(const struct event *event)
{
	OWNED_MEMORY char *bare = xstrndup(event->name, strcspn(event->name, ":/"));

	for (size_t i = 0; i < ARRAY_SIZE(presets); i++)
		if (str_equal_nocase(bare, presets[i].name))
			return presets[i].costs;
	for (size_t i = 0; i < ARRAY_SIZE(generics); i++)
		if (event_is(event, generics[i].type, generics[i].config))
			return generics[i].costs;
	return 0;
}

unsigned simulated_costs_of(const struct event *event, const char **reason)
{
	unsigned costs = look_up(event);
	bool wants_kernel = event->levels_given && !event->attr.exclude_kernel;

	if (costs && !wants_kernel && !event->attr.exclude_user)
		return costs;
	if (costs)
		*reason = "cannot be simulated: only user space is modelled";
	else if (event_is_clock(event) || event_is(event, HARDWARE_EVENT(CPU_CYCLES)) ||
		 event_is(event, HARDWARE_EVENT(REF_CPU_CYCLES)))
		*reason = "cannot be simulated: valgrind has no model of time";
	else
		*reason = "cannot be simulated: valgrind models only instructions, branches, and "
			  "the first and last levels of cache";
	return 0;
}

void simulated_costs_add_notes(unsigned set, struct notes *notes)
{
	if (set & INDIRECT)
		notes_add(notes, NOTE_DETAIL, "simulated branches",
			  "simulated branches are the conditional and indirect ones; a PMU "
			  "also counts direct jumps, calls and returns");
}
