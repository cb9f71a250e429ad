/* Corrects time_enabled on a hybrid CPU, so that time on other cores does not scale a count. */
#include "cmd/stat/hybrid.h"

#include <strings.h>

#include "base/clock.h"
#include "pmu/counter/group.h"
#include "pmu/counter/group_probe.h"

#define PMUS_MAX 32
/* Times that differ by less than one part in this many are the same. */
#define PRECISION 1000

/* The times of one row's events. */
struct row_times {
	uint64_t enabled_ns; /* the longest of any event */
	uint64_t skew_ns; /* by how much times differ because they were taken one after another */
	uint64_t running_ns[PMUS_MAX]; /* each PMU's longest: a lower bound of the time there */
	uint64_t seen_ns; /* the sum of running_ns */
};

struct hybrid {
	struct host *host;
	uint32_t counted; /* the PMUs that have an open counter */
	uint32_t multiplexed; /* the PMUs whose events are multiplexed */
	bool has_every_pmu;
	/* A dummy event on each CPU needs no counter, so it runs for the tasks' time there. */
	struct event clock_event;
	struct counter clock;
	/* Set by hybrid_measure(), for the total. */
	uint64_t skew_limit_ns;
	struct row_times total;
	uint64_t time_ns[PMUS_MAX]; /* on each PMU's cores, if `is_timed` */
	unsigned pmus_visited;
	bool is_timed;
};

uint32_t hybrid_pmu_bit(const struct pmu *pmu, struct host *host)
{
	uint32_t bit = 1;

	if (!pmu || !pmu->is_core || !host_is_hybrid(host))
		return 0;
	for (const struct pmu *earlier = host_pmus(host)->at; earlier < pmu; earlier++)
		bit <<= earlier->is_core;
	return bit;
}

void hybrid_describe_pmus(uint32_t pmu_mask, const struct counts *counts, struct strbuf *out)
{
	for (size_t i = 0; i < counts->events->events.len; i++) {
		if (pmu_mask & counts->facts[i].pmu_mask)
			strbuf_add_item(out, "+", counts->events->events.at[i].pmu->name);
		pmu_mask &= ~counts->facts[i].pmu_mask;
	}
}

static size_t index_of(uint32_t bit)
{
	return (size_t)ffs((int)bit) - 1;
}

/* Whether all events of the PMU fit its counters at once. */
static bool events_fit(const struct groups_request *request, const struct counter *counters,
		       const struct pmu *pmu)
{
	SCOPED(ids) members = { 0 };

	for (uint32_t i = 0; i < request->count; i++)
		if (request->events[i].pmu == pmu && counters[i].state == COUNTER_OPEN)
			vector_push(&members, i);
	return group_probe_runs(
		group_probe(request, (struct group_members){ members.at, members.len }, pmu));
}

/* The times can be estimated without the clock, so a failure to open it is no error. */
static void open_clock(struct hybrid *hybrid, const struct groups_request *request)
{
	SCOPED(notes) ignored = { 0 };

	hybrid->clock_event = event_software("dummy:u", PERF_COUNT_SW_DUMMY, true, false);

	struct perf_event_attr attr = counting_attr(&hybrid->clock_event);

	groups_open(&hybrid->clock,
		    &(struct groups_request){ &hybrid->clock_event, &attr, 1, .per_cpu = true,
					      .target = request->target, .host = request->host },
		    &ignored);
}

struct hybrid *hybrid_new(const struct groups_request *request, const struct counter *counters)
{
	struct hybrid hybrid = { request->host, .has_every_pmu = true };

	for (size_t i = 0; i < request->count; i++)
		if (counters[i].state == COUNTER_OPEN && !counter_is_system_wide(&counters[i]))
			hybrid.counted |= hybrid_pmu_bit(request->events[i].pmu, hybrid.host);
	if (!hybrid.counted)
		return NULL;
	vector_for_each(const struct pmu, pmu, host_pmus(hybrid.host)) {
		uint32_t bit = hybrid_pmu_bit(pmu, hybrid.host);

		if (bit & ~hybrid.counted)
			hybrid.has_every_pmu = false;
		else if (bit && !events_fit(request, counters, pmu))
			hybrid.multiplexed |= bit;
	}

	struct hybrid *kept = xcalloc(1, sizeof(*kept));

	*kept = hybrid;
	/* Each new task inherits an event for every CPU, so the clock is opened only if needed. */
	if (hybrid.multiplexed || !hybrid.has_every_pmu)
		open_clock(kept, request);
	return kept;
}

void hybrid_free(struct hybrid *hybrid)
{
	if (hybrid)
		counter_release(&hybrid->clock);
	free(hybrid);
}

const struct counter *hybrid_clock(const struct hybrid *hybrid)
{
	return &hybrid->clock;
}

static struct row_times gather_times(const struct hybrid *hybrid, const struct counts *counts,
				     const struct aggr_row *row)
{
	struct row_times times = { 0 };
	uint64_t shortest_ns = UINT64_MAX;

	for (size_t i = 0; i < counts->events->events.len; i++) {
		const struct counter_value *raw = &row->raw[i];

		if (!counts->facts[i].pmu_mask || !raw->enabled_ns)
			continue;

		uint64_t *running_ns = &times.running_ns[index_of(counts->facts[i].pmu_mask)];

		*running_ns = MAX(*running_ns, raw->running_ns);
		times.enabled_ns = MAX(times.enabled_ns, raw->enabled_ns);
		shortest_ns = MIN(shortest_ns, raw->enabled_ns);
	}
	/* Some kernels also leave a child's last wait out of the time enabled, which is no skew. */
	if (times.enabled_ns)
		times.skew_ns = MIN(times.enabled_ns - shortest_ns, hybrid->skew_limit_ns);
	for (size_t index = 0; index < PMUS_MAX; index++)
		times.seen_ns += times.running_ns[index];
	return times;
}

static bool covers(uint64_t running_ns, uint64_t time_ns, uint64_t skew_ns)
{
	return running_ns + skew_ns + time_ns / PRECISION >= time_ns;
}

/* Fills `time_ns`, and returns their sum, or 0 if the clock cannot be read. */
static uint64_t read_clock(struct hybrid *hybrid)
{
	uint64_t sum_ns = 0;

	memset(hybrid->time_ns, 0, sizeof(hybrid->time_ns));
	vector_for_each(const struct counter_fd, counter_fd, &hybrid->clock.fds) {
		struct counter_value raw;
		struct error ignored;

		if (!counter_read_one(&hybrid->clock, counter_fd, &raw, &ignored))
			return 0;
		sum_ns += raw.running_ns;
		vector_for_each(const struct pmu, pmu, host_pmus(hybrid->host)) {
			uint32_t bit = hybrid_pmu_bit(pmu, hybrid->host);

			if (bit && cpuset_has(&pmu->cpus, counter_fd->cpu))
				hybrid->time_ns[index_of(bit)] += raw.running_ns;
		}
	}
	return sum_ns;
}

void hybrid_measure(struct hybrid *hybrid, const struct counts *counts, uint64_t began_ns,
		    uint64_t switching_ns)
{
	uint64_t clock_ns = read_clock(hybrid);
	struct row_times *total = &hybrid->total;
	/* Once the command has ended, its times stand still however long the reads take. */
	bool has_ended = counts->outcome.elapsed_ns && !counts->outcome.lacks_usage;
	uint64_t reading_ns = has_ended ? 0 : clock_now_ns() - began_ns;

	hybrid->skew_limit_ns = (reading_ns + switching_ns) * host_online_cpus(hybrid->host)->len;
	*total = gather_times(hybrid, counts, counts_total(counts));

	uint64_t gap_ns = MAX(clock_ns, total->enabled_ns) - MIN(clock_ns, total->enabled_ns);
	uint64_t skew_ns = MIN(gap_ns, hybrid->skew_limit_ns) + total->skew_ns;

	/* A clock that contradicts the events did not follow the same tasks. */
	hybrid->is_timed = total->enabled_ns && clock_ns > total->enabled_ns / 2;
	hybrid->pmus_visited = 0;
	for (size_t index = 0; index < PMUS_MAX; index++) {
		uint64_t running_ns = total->running_ns[index], *time_ns = &hybrid->time_ns[index];

		hybrid->pmus_visited += *time_ns != 0;
		hybrid->is_timed &= covers(*time_ns, running_ns, skew_ns) &&
				    (!running_ns || *time_ns / 2 < total->enabled_ns);
		if (covers(running_ns, *time_ns, skew_ns))
			*time_ns = running_ns;
	}
}

static uint64_t in_proportion(uint64_t ns, uint64_t part, uint64_t whole)
{
	return (uint64_t)((__uint128_t)ns * part / whole);
}

/* Unless all ran on one PMU, a row's events are assumed to be multiplexed as the total's were. */
static uint64_t time_by_clock(const struct hybrid *hybrid, const struct row_times *times,
			      size_t index)
{
	uint64_t all_ns = hybrid->time_ns[index], all_running_ns = hybrid->total.running_ns[index];

	if (all_ns == all_running_ns)
		return times->running_ns[index];
	if (hybrid->pmus_visited == 1)
		return times->enabled_ns;
	if (all_running_ns && times->seen_ns)
		return in_proportion(all_ns, times->running_ns[index], all_running_ns);
	return in_proportion(all_ns, times->enabled_ns, hybrid->total.enabled_ns);
}

/*
 * Without the clock: the PMUs that are assumed to account for the time in which no event ran. If
 * every PMU's events fit its counters, they were multiplexed with another program's.
 */
static uint32_t waiting_pmus(const struct hybrid *hybrid, const struct row_times *times)
{
	if (hybrid->is_timed || covers(times->seen_ns, times->enabled_ns, times->skew_ns))
		return 0;

	uint32_t ran = 0;

	for (size_t index = 0; index < PMUS_MAX; index++)
		ran |= times->running_ns[index] ? 1U << index : 0;

	uint32_t multiplexed = ran & hybrid->multiplexed;

	return multiplexed || !hybrid->has_every_pmu ? multiplexed : ran;
}

/* The time that a row's tasks spent on the cores of one PMU. */
static uint64_t time_on(const struct hybrid *hybrid, const struct row_times *times, size_t index)
{
	if (!(hybrid->counted & 1U << index))
		return 0;
	if (hybrid->is_timed)
		return time_by_clock(hybrid, times, index);

	uint32_t waiting = waiting_pmus(hybrid, times);
	uint64_t running_ns = times->running_ns[index], sum_ns = 0;

	if (!(waiting & 1U << index))
		return running_ns;
	for (size_t each = 0; each < PMUS_MAX; each++)
		sum_ns += waiting & 1U << each ? times->running_ns[each] : 0;
	return running_ns + in_proportion(times->enabled_ns - times->seen_ns, running_ns, sum_ns);
}

/*
 * Without the clock, the times follow from time_enabled. Where pmt's own events are multiplexed
 * that may be too short, since some kernels leave out the last wait of a child that exits.
 */
static void note_assumed_times(const struct hybrid *hybrid, struct counts *counts)
{
	uint32_t waiting = waiting_pmus(hybrid, &hybrid->total);
	bool is_exact = !waiting || (hybrid->has_every_pmu && __builtin_popcount(waiting) == 1);

	if (hybrid->is_timed || (is_exact && !hybrid->multiplexed))
		return;
	notes_add(&counts->notes, NOTE_WRONG, "hybrid scaling",
		  "the time on each kind of core {could not be measured, so counts are "
		  "scaled as if %s|is unknown, so scaling may be wrong}",
		  hybrid->has_every_pmu ? "events waited alike on every kind" :
					  "nothing ran on the kinds that have no event");
}

static void set_time_enabled(struct counter_value *raw, const struct row_times *times,
			     uint64_t time_ns)
{
	bool is_whole = covers(raw->running_ns, time_ns, times->skew_ns);

	raw->enabled_ns = is_whole ? raw->running_ns : time_ns;
	raw->elsewhere_ns = times->enabled_ns - MIN(raw->enabled_ns, times->enabled_ns);
	raw->parts = (struct counter_value_parts){ 0 };
	raw->status = is_whole || raw->running_ns ? COUNT_COUNTED : COUNT_NOT_COUNTED;
}

void hybrid_correct_times(const struct hybrid *hybrid, struct counts *counts)
{
	note_assumed_times(hybrid, counts);
	vector_for_each(struct aggr_row, row, &counts->rows) {
		struct row_times times = gather_times(hybrid, counts, row);
		uint64_t time_ns[PMUS_MAX], sum_ns = 0;

		if (!times.enabled_ns || (!times.seen_ns && !hybrid->is_timed))
			continue;
		for (size_t i = 0; i < PMUS_MAX; i++) {
			time_ns[i] = time_on(hybrid, &times, i);
			sum_ns += time_ns[i];
		}
		times.enabled_ns = MAX(times.enabled_ns, sum_ns);
		for (size_t i = 0; i < counts->events->events.len; i++) {
			struct counter_value *raw = &row->raw[i];
			uint32_t bit = counts->facts[i].pmu_mask;

			if (bit && !counter_value_is_unavailable(raw))
				set_time_enabled(raw, &times, time_ns[index_of(bit)]);
		}
	}
}
