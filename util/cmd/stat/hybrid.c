#include "cmd/stat/hybrid.h"

#include <strings.h>

#include "base/clock.h"
#include "pmu/counter/group.h"
#include "pmu/counter/group_probe.h"

#define KINDS_MAX 32
/* Times that differ by less than one part in this many are the same. */
#define PRECISION 1000

/* What the readings of one scope show. */
struct evidence {
	uint64_t enabled_ns; /* the longest */
	uint64_t skew_ns; /* by how much times differ because they were taken one after another */
	uint64_t running_ns[KINDS_MAX]; /* the longest: the tasks ran at least that long there */
	uint64_t seen_ns; /* the sum of those */
};

struct core_kinds {
	struct host *host;
	uint32_t counted; /* the kinds that have an open counter */
	uint32_t crowded; /* those of them whose events take turns */
	bool has_every_kind;
	/* A dummy event on each CPU needs no counter, so it runs for the tasks' time there. */
	struct event clock_event;
	struct counter clock;
	/* Of the total, as last measured. */
	uint64_t skew_limit_ns;
	struct evidence total;
	uint64_t time_ns[KINDS_MAX]; /* on each kind, if `is_timed` */
	unsigned kinds_visited;
	bool is_timed;
};

uint32_t core_kind_of(const struct pmu *pmu, struct host *host)
{
	uint32_t kind = 1;

	if (!pmu || !pmu->is_core || !host_is_hybrid(host))
		return 0;
	for (const struct pmu *earlier = host_pmus(host)->at; earlier < pmu; earlier++)
		kind <<= earlier->is_core;
	return kind;
}

void core_kinds_describe(uint32_t kinds, const struct counts *counts, struct strbuf *out)
{
	for (size_t i = 0; i < counts->events->events.len; i++) {
		if (kinds & counts->facts[i].kinds)
			strbuf_add_item(out, "+", counts->events->events.at[i].pmu->name);
		kinds &= ~counts->facts[i].kinds;
	}
}

static size_t index_of(uint32_t kind)
{
	return (size_t)ffs((int)kind) - 1;
}

/* Whether a kind's events all have a counter at once. */
static bool has_room(const struct groups_request *request, const struct counter *counters,
		     const struct pmu *pmu)
{
	SCOPED(ids) members = { 0 };

	for (uint32_t i = 0; i < request->count; i++)
		if (request->events[i].pmu == pmu && counters[i].state == COUNTER_OPEN)
			vector_push(&members, i);
	return group_probe_runs(
		group_probe(request, (struct group_members){ members.at, members.len }, pmu));
}

/* The times can be estimated without it, so a refusal is no error. */
static void open_clock(struct core_kinds *kinds, const struct groups_request *request)
{
	SCOPED(notes) ignored = { 0 };

	kinds->clock_event = event_software("dummy:u", PERF_COUNT_SW_DUMMY, true, false);

	struct perf_event_attr attr = counting_attr(&kinds->clock_event);

	groups_open(&kinds->clock,
		    &(struct groups_request){ &kinds->clock_event, &attr, 1, .per_cpu = true,
					      .target = request->target, .host = request->host },
		    &ignored);
}

struct core_kinds *core_kinds_new(const struct groups_request *request,
				  const struct counter *counters)
{
	struct core_kinds kinds = { request->host, .has_every_kind = true };

	for (size_t i = 0; i < request->count; i++)
		if (counters[i].state == COUNTER_OPEN && !counter_is_system_wide(&counters[i]))
			kinds.counted |= core_kind_of(request->events[i].pmu, kinds.host);
	if (!kinds.counted)
		return NULL;
	vector_for_each(const struct pmu, pmu, host_pmus(kinds.host)) {
		uint32_t kind = core_kind_of(pmu, kinds.host);

		if (kind & ~kinds.counted)
			kinds.has_every_kind = false;
		else if (kind && !has_room(request, counters, pmu))
			kinds.crowded |= kind;
	}

	struct core_kinds *kept = xcalloc(1, sizeof(*kept));

	*kept = kinds;
	/* Each new task copies it for every CPU, so it is left out where the events will tell. */
	if (kinds.crowded || !kinds.has_every_kind)
		open_clock(kept, request);
	return kept;
}

void core_kinds_free(struct core_kinds *kinds)
{
	if (kinds)
		counter_release(&kinds->clock);
	free(kinds);
}

const struct counter *core_kinds_clock(const struct core_kinds *kinds)
{
	return &kinds->clock;
}

static struct evidence gather(const struct core_kinds *kinds, const struct counts *counts,
			      const struct aggr_row *scope)
{
	struct evidence evidence = { 0 };
	uint64_t shortest_ns = UINT64_MAX;

	for (size_t i = 0; i < counts->events->events.len; i++) {
		const struct counter_value *reading = &scope->readings[i];

		if (!counts->facts[i].kinds || !reading->enabled_ns)
			continue;

		uint64_t *running_ns = &evidence.running_ns[index_of(counts->facts[i].kinds)];

		*running_ns = MAX(*running_ns, reading->running_ns);
		evidence.enabled_ns = MAX(evidence.enabled_ns, reading->enabled_ns);
		shortest_ns = MIN(shortest_ns, reading->enabled_ns);
	}
	/* Some kernels also leave a child's last wait out of the time enabled, which is no skew. */
	if (evidence.enabled_ns)
		evidence.skew_ns = MIN(evidence.enabled_ns - shortest_ns, kinds->skew_limit_ns);
	for (size_t kind = 0; kind < KINDS_MAX; kind++)
		evidence.seen_ns += evidence.running_ns[kind];
	return evidence;
}

static bool fills(uint64_t running_ns, uint64_t time_ns, uint64_t skew_ns)
{
	return running_ns + skew_ns + time_ns / PRECISION >= time_ns;
}

/* Fills `time_ns`, and returns their sum, or 0 if the clock cannot be read. */
static uint64_t read_clock(struct core_kinds *kinds)
{
	uint64_t sum_ns = 0;

	memset(kinds->time_ns, 0, sizeof(kinds->time_ns));
	vector_for_each(const struct counter_fd, counter_fd, &kinds->clock.fds) {
		struct counter_value reading;
		struct error ignored;

		if (!counter_read_one(&kinds->clock, counter_fd, &reading, &ignored))
			return 0;
		sum_ns += reading.running_ns;
		vector_for_each(const struct pmu, pmu, host_pmus(kinds->host)) {
			uint32_t kind = core_kind_of(pmu, kinds->host);

			if (kind && cpuset_has(&pmu->cpus, counter_fd->cpu))
				kinds->time_ns[index_of(kind)] += reading.running_ns;
		}
	}
	return sum_ns;
}

void core_kinds_measure(struct core_kinds *kinds, const struct counts *counts, uint64_t since_ns)
{
	uint64_t clock_ns = read_clock(kinds);
	struct evidence *total = &kinds->total;

	kinds->skew_limit_ns = (clock_now_ns() - since_ns) * host_online_cpus(kinds->host)->len;
	*total = gather(kinds, counts, counts_total(counts));

	uint64_t gap_ns = MAX(clock_ns, total->enabled_ns) - MIN(clock_ns, total->enabled_ns);
	uint64_t skew_ns = MIN(gap_ns, kinds->skew_limit_ns) + total->skew_ns;

	/* A clock that contradicts the events did not follow the same tasks. */
	kinds->is_timed = total->enabled_ns && clock_ns > total->enabled_ns / 2;
	kinds->kinds_visited = 0;
	for (size_t kind = 0; kind < KINDS_MAX; kind++) {
		uint64_t running_ns = total->running_ns[kind], *time_ns = &kinds->time_ns[kind];

		kinds->kinds_visited += *time_ns != 0;
		kinds->is_timed &= fills(*time_ns, running_ns, skew_ns) &&
				   (!running_ns || *time_ns / 2 < total->enabled_ns);
		if (fills(running_ns, *time_ns, skew_ns))
			*time_ns = running_ns;
	}
}

static uint64_t in_proportion(uint64_t ns, uint64_t part, uint64_t whole)
{
	return (uint64_t)((__uint128_t)ns * part / whole);
}

/* Unless all ran on one kind, a scope's events are taken to have waited as the total's did. */
static uint64_t time_by_clock(const struct core_kinds *kinds, const struct evidence *evidence,
			      size_t kind)
{
	uint64_t all_ns = kinds->time_ns[kind], all_running_ns = kinds->total.running_ns[kind];

	if (all_ns == all_running_ns)
		return evidence->running_ns[kind];
	if (kinds->kinds_visited == 1)
		return evidence->enabled_ns;
	if (all_running_ns && evidence->seen_ns)
		return in_proportion(all_ns, evidence->running_ns[kind], all_running_ns);
	return in_proportion(all_ns, evidence->enabled_ns, kinds->total.enabled_ns);
}

/*
 * Without the clock, the kinds whose events are taken to have waited for the time in which no event
 * ran. If all have room, another program has taken turns on the counters.
 */
static uint32_t waiting_kinds(const struct core_kinds *kinds, const struct evidence *evidence)
{
	if (kinds->is_timed || fills(evidence->seen_ns, evidence->enabled_ns, evidence->skew_ns))
		return 0;

	uint32_t ran = 0;

	for (size_t kind = 0; kind < KINDS_MAX; kind++)
		ran |= evidence->running_ns[kind] ? 1U << kind : 0;

	uint32_t crowded = ran & kinds->crowded;

	return crowded || !kinds->has_every_kind ? crowded : ran;
}

/* The time that a scope's tasks spent on a kind of core. */
static uint64_t time_on(const struct core_kinds *kinds, const struct evidence *evidence,
			size_t kind)
{
	if (!(kinds->counted & 1U << kind))
		return 0;
	if (kinds->is_timed)
		return time_by_clock(kinds, evidence, kind);

	uint32_t waiting = waiting_kinds(kinds, evidence);
	uint64_t running_ns = evidence->running_ns[kind], sum_ns = 0;

	if (!(waiting & 1U << kind))
		return running_ns;
	for (size_t each = 0; each < KINDS_MAX; each++)
		sum_ns += waiting & 1U << each ? evidence->running_ns[each] : 0;
	return running_ns +
	       in_proportion(evidence->enabled_ns - evidence->seen_ns, running_ns, sum_ns);
}

/* If every kind has events and one alone has waited, all the time that is left was spent on it. */
static void note_assumed_times(const struct core_kinds *kinds, struct counts *counts)
{
	uint32_t waiting = waiting_kinds(kinds, &kinds->total);

	if (!waiting || (kinds->has_every_kind && __builtin_popcount(waiting) == 1))
		return;
	notes_add(&counts->notes, NOTE_WRONG, "hybrid scaling",
		  "the time on each kind of core {could not be measured, so counts are "
		  "scaled as if %s|is unknown, so scaling may be wrong}",
		  kinds->has_every_kind ? "events waited alike on every kind" :
					  "nothing ran on the kinds that have no event");
}

static void settle_reading(struct counter_value *reading, const struct evidence *evidence,
			   uint64_t time_ns)
{
	bool is_whole = fills(reading->running_ns, time_ns, evidence->skew_ns);

	reading->enabled_ns = is_whole ? reading->running_ns : time_ns;
	reading->elsewhere_ns = evidence->enabled_ns -
				MIN(reading->enabled_ns, evidence->enabled_ns);
	reading->parts = (struct counter_value_parts){ 0 };
	reading->status = is_whole || reading->running_ns ? COUNT_COUNTED : COUNT_NOT_COUNTED;
}

void core_kinds_settle(const struct core_kinds *kinds, struct counts *counts)
{
	note_assumed_times(kinds, counts);
	vector_for_each(struct aggr_row, scope, &counts->scopes) {
		struct evidence evidence = gather(kinds, counts, scope);
		uint64_t time_ns[KINDS_MAX], sum_ns = 0;

		if (!evidence.enabled_ns || (!evidence.seen_ns && !kinds->is_timed))
			continue;
		for (size_t kind = 0; kind < KINDS_MAX; kind++) {
			time_ns[kind] = time_on(kinds, &evidence, kind);
			sum_ns += time_ns[kind];
		}
		evidence.enabled_ns = MAX(evidence.enabled_ns, sum_ns);
		for (size_t i = 0; i < counts->events->events.len; i++) {
			struct counter_value *reading = &scope->readings[i];
			uint32_t kind = counts->facts[i].kinds;

			if (kind && !counter_value_is_unavailable(reading))
				settle_reading(reading, &evidence, time_ns[index_of(kind)]);
		}
	}
}
