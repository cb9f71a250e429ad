/* The table of pmt test's workloads, and which event gets which. */
#include "cmd/test/workloads.h"

#include "pmu/event/decode.h"
#include "pmu/event/parse_events.h"

/* clang-format off */
const struct test_workload quiet_workload = {
	"stay quiet", "a short loop that touches no memory", 0, { step_stay_quiet } };

static const struct test_workload
instructions = { "run a known loop", "a loop in assembly, of four instructions a round",
	0, { step_count_instructions } },
branches = { "run a known loop", "a loop in assembly, of one branch a round",
	0, { step_count_branches } },
cpu_time = { "spin", "a loop, timed by the thread's CPU clock",
	0, { step_spend_time } },
fresh_pages = { "touch new pages", "one read of each page of a new mapping",
	0, { step_touch_fresh_pages } },
file_pages = { "touch uncached pages", "one read of each page of a new file, checked by rusage",
	0, { step_touch_uncached_file } },
sleeps = { "sleep", "short sleeps, with the switches checked by rusage",
	0, { step_sleep } },
moves = { "change CPU", "forced moves from each allowed CPU to the next",
	0, { step_change_cpu } },
guesses = { "branch at random", "branches that no predictor can learn",
	0, { step_branch_at_random } },
arithmetic = { "calculate", "scalar and packed floating-point arithmetic",
	0, { step_calculate } },
near_loads = { "chase beyond L1", "dependent loads in random order",
	SPAN_NEAR_DATA, { step_chase_near } },
far_loads = { "chase beyond LLC", "dependent loads in random order",
	SPAN_DATA, { step_chase_far } },
near_stores = { "store beyond L1", "stores in random order",
	SPAN_NEAR_DATA, { step_store_near } },
far_stores = { "store beyond LLC", "stores in random order",
	SPAN_DATA, { step_store_far } },
stream = { "stream and prefetch", "a sweep, then prefetch instructions in random order",
	SPAN_DATA, { step_stream } },
data_pages = { "visit many pages", "loads, then stores, each to another page",
	SPAN_DATA, { step_visit_pages } },
code_lines = { "call beyond L1", "calls in random order",
	SPAN_NEAR_CODE, { step_call_lines } },
code_pages = { "call many pages", "calls, each to another page",
	SPAN_CODE, { step_call_pages } },
all_pages = { "visit and call pages", "loads, stores and calls, each to another page",
	SPAN_DATA | SPAN_CODE, { step_visit_pages, step_call_pages } },
control = { "branch and call", "branches, calls and returns in random order",
	SPAN_NEAR_CODE, { step_branch_at_random, step_call_lines } },
memory = { "miss every cache", "loads, stores, prefetches and calls",
	SPAN_DATA | SPAN_NEAR_CODE,
	{ step_chase_near, step_store_near, step_chase_far, step_store_far, step_stream,
	  step_call_lines } },
mix = { "run a mix", "branches, arithmetic, loads, stores, calls, page faults and sleeps",
	SPAN_DATA | SPAN_CODE,
	{ step_branch_at_random, step_calculate, step_chase_near, step_chase_far, step_store_far,
	  step_call_pages, step_touch_fresh_pages, step_sleep } };
/* clang-format on */

static const struct test_workload *const by_hardware[] = {
	[PERF_COUNT_HW_CPU_CYCLES] = &guesses,
	[PERF_COUNT_HW_INSTRUCTIONS] = &instructions,
	[PERF_COUNT_HW_CACHE_REFERENCES] = &far_loads,
	[PERF_COUNT_HW_CACHE_MISSES] = &far_loads,
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = &branches,
	[PERF_COUNT_HW_BRANCH_MISSES] = &guesses,
	[PERF_COUNT_HW_BUS_CYCLES] = &guesses,
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = &code_lines,
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = &far_loads,
	[PERF_COUNT_HW_REF_CPU_CYCLES] = &guesses,
};

static const struct test_workload *const by_software[] = {
	[PERF_COUNT_SW_CPU_CLOCK] = &cpu_time,
	[PERF_COUNT_SW_TASK_CLOCK] = &cpu_time,
	[PERF_COUNT_SW_PAGE_FAULTS] = &fresh_pages,
	[PERF_COUNT_SW_CONTEXT_SWITCHES] = &sleeps,
	[PERF_COUNT_SW_CPU_MIGRATIONS] = &moves,
	[PERF_COUNT_SW_PAGE_FAULTS_MIN] = &fresh_pages,
	[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = &file_pages,
};

/* For loads, stores and prefetches. */
static const struct test_workload *const by_cache[][PERF_COUNT_HW_CACHE_OP_MAX] = {
	[PERF_COUNT_HW_CACHE_L1D] = { &near_loads, &near_stores, &stream },
	[PERF_COUNT_HW_CACHE_L1I] = { &code_lines, &code_lines, &code_lines },
	[PERF_COUNT_HW_CACHE_LL] = { &far_loads, &far_stores, &stream },
	[PERF_COUNT_HW_CACHE_DTLB] = { &data_pages, &data_pages, &stream },
	[PERF_COUNT_HW_CACHE_ITLB] = { &code_pages, &code_pages, &code_pages },
	[PERF_COUNT_HW_CACHE_BPU] = { &guesses, &guesses, &guesses },
	[PERF_COUNT_HW_CACHE_NODE] = { &far_loads, &far_stores, &stream },
};

static const struct test_workload *const by_topic[] = {
	[TOPIC_FRONTEND] = &control,	[TOPIC_BRANCH] = &control,
	[TOPIC_CACHE] = &memory,	[TOPIC_TLB] = &all_pages,
	[TOPIC_MEMORY] = &memory,	[TOPIC_FLOATING_POINT] = &arithmetic,
	[TOPIC_INTERCONNECT] = &memory,
};

/* The kernel's names in sysfs for a core PMU's codes, which give a raw code its meaning. */
static const struct {
	const char *alias;
	const struct test_workload *workload;
} by_alias[] = {
	{ "instructions", &instructions },    { "inst_retired", &instructions },
	{ "branch-instructions", &branches }, { "br_retired", &branches },
	{ "cpu-cycles", &guesses },	      { "branch-misses", &guesses },
	{ "cache-references", &far_loads },   { "cache-misses", &far_loads },
};

#define ROW(table, index) ((index) < ARRAY_SIZE(table) ? (table)[index] : NULL)

static const struct pmu *core_pmu_of(const struct event *event, struct host *host)
{
	if (event->pmu)
		return event->pmu->is_core ? event->pmu : NULL;
	return event->attr.type == PERF_TYPE_RAW ? host_core_pmu(host) : NULL;
}

static bool has_code_of(const struct event *event, const struct pmu *pmu, const char *alias,
			struct host *host)
{
	if (!pmu_alias_named(pmu, alias))
		return false;

	OWNED_MEMORY char *spec = xasprintf("%s/%s/", pmu->name, alias);
	SCOPED(event_list) list = { 0 };
	struct error ignored;

	return event_list_parse(&list, host, spec, &ignored) &&
	       list.events.at[0].attr.config == event->attr.config &&
	       list.events.at[0].attr.config1 == event->attr.config1;
}

static const struct test_workload *for_code(const struct event *event, struct host *host)
{
	const struct pmu *pmu = core_pmu_of(event, host);
	SCOPED(decoding) decoding = { 0 };

	if (!pmu)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(by_alias); i++)
		if (has_code_of(event, pmu, by_alias[i].alias, host))
			return by_alias[i].workload;
	decoding_init(&decoding, host_model(host), event->attr.config, event->attr.config1);
	return decoding.event ? ROW(by_topic, decoding.event->topic) : NULL;
}

const struct test_workload *test_workload_for(const struct event *event, struct host *host)
{
	/* The upper half of a generic config picks a PMU. */
	uint32_t config = (uint32_t)event->attr.config;
	uint8_t cache = (uint8_t)config, operation = (uint8_t)(config >> 8);
	const struct test_workload *found;

	if (event->attr.type == PERF_TYPE_HARDWARE)
		found = ROW(by_hardware, config);
	else if (event->attr.type == PERF_TYPE_SOFTWARE)
		found = ROW(by_software, config);
	else if (event->attr.type == PERF_TYPE_HW_CACHE)
		found = cache < ARRAY_SIZE(by_cache) ? ROW(by_cache[cache], operation) : NULL;
	else
		found = for_code(event, host);
	return found ? found : &mix;
}

void test_workload_prepare(const struct test_workload *workload, struct step_state *state)
{
	state->error = NULL;
	if (workload->spans & (SPAN_NEAR_DATA | SPAN_DATA))
		workload_prepare_data(state);
	if (workload->spans & (SPAN_NEAR_CODE | SPAN_CODE))
		workload_prepare_code(state);
}

void test_workload_run(const struct test_workload *workload, struct step_state *state)
{
	state->range = (struct expected_range){ 0 };
	for (size_t i = 0; i < TEST_WORKLOAD_STEPS && workload->steps[i] && !state->error; i++)
		workload->steps[i](state);
	/* One step's expected count does not hold for a workload of several. */
	if (workload->steps[1])
		state->range = (struct expected_range){ 0 };
}

static void describe_span(size_t size, const char *what, const struct cache *cache,
			  const struct step_state *state, struct strbuf *out)
{
	bool large = size >= 1 << 20;

	strbuf_printf(out, ", over %zu %s of %s (L%u %s %llu KiB)", size >> (large ? 20 : 10),
		      large ? "MiB" : "KiB", what, cache->level,
		      state->caches.assumed ? "is assumed to hold" : "holds",
		      (unsigned long long)cache->size_bytes >> 10);
}

void test_workload_describe(const struct test_workload *workload, const struct step_state *state,
			    struct strbuf *out)
{
	const struct caches *caches = &state->caches;

	strbuf_printf(out, "%s", workload->method);
	if (workload->spans & SPAN_NEAR_DATA)
		describe_span(workload_near_bytes(state, CACHE_DATA), "data",
			      caches_first(caches, CACHE_DATA), state, out);
	if (workload->spans & SPAN_DATA)
		describe_span(workload_data_bytes(state), "data", caches_last(caches), state, out);
	if (workload->spans & SPAN_NEAR_CODE)
		describe_span(workload_near_bytes(state, CACHE_INSTRUCTION), "code",
			      caches_first(caches, CACHE_INSTRUCTION), state, out);
}
