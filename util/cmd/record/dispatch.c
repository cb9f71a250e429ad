#include "cmd/record/dispatch.h"

#include "base/parallel.h"
#include "pmu/counter/counter_value.h"

#define CROWDED_TASKS_PER_CPU 4
/* Of switch records, two for each switch. */
#define FREE_SWITCHES 20000
#define SWITCHES_PER_EXIT 200
#define HURRY_NS NS_PER_SECOND
#define COUNT_INTERVAL_NS (250 * NS_PER_MS)
/* The need for the fast clock is reviewed after so many samples and exits, and no more often. */
#define REVIEW_RECORDS 48
#define REVIEW_INTERVAL_NS (10 * NS_PER_MS)
/* Periods of CPU time for each exit. A task leaves half a period unsampled, on average. */
#define PERIODS_TO_START_FAST_CLOCK 2
#define PERIODS_TO_STOP_FAST_CLOCK 4

static const struct auxiliary *find_auxiliary(const struct sampler *sampler, uint32_t event)
{
	return event < sampler->counters.len ?
		       NULL :
		       &sampler->auxiliaries.at[event - sampler->counters.len];
}

bool governor_is_crowded(const struct governor *governor)
{
	return governor->living_tasks > governor->most_tasks ||
	       target_is_system_wide(governor->sampler->target) ||
	       rings_were_half_full(governor->sampler->rings);
}

/* All 0 if it cannot be read, which leaves nothing unsampled or lost. */
static struct counter_value read_counter(const struct counter *counter)
{
	struct counter_value reading;
	struct error ignored;

	return counter_read(counter, &reading, &ignored) ? reading : (struct counter_value){ 0 };
}

static struct counter_value read_event(const struct governor *governor, uint32_t event)
{
	return read_counter(&governor->sampler->counters.at[event]);
}

/* They cost a little at each sample and each context switch, so they wait until there is a risk. */
static void review_backups(struct governor *governor)
{
	const struct sampler *sampler = governor->sampler;
	struct error ignored;

	if (governor->backup.is_on ||
	    !(governor_is_crowded(governor) || governor->fast_clock_is_on ||
	      rings_are_small(sampler->rings)))
		return;
	vector_for_each(const struct auxiliary, auxiliary, &sampler->auxiliaries)
		if (auxiliary->kind == AUXILIARY_BACKUP)
			governor->backup.is_on |= counter_resume(&auxiliary->counter, &ignored);
	if (!governor->backup.is_on)
		return;
	vector_for_each(const int, cpu, target_cpus(sampler->target))
		if (rings_ended_full(sampler->rings, *cpu))
			backup_came_late(&governor->backup, (uint32_t)*cpu);
	for (uint32_t event = 0; event < sampler_sampled_count(sampler); event++)
		vector_push(&governor->lost_before_backup, read_event(governor, event).lost);
}

void governor_init(struct governor *governor, const struct sampler *sampler,
		   struct backpressure *backpressure)
{
	*governor = (struct governor){ sampler, backpressure };
	governor->most_tasks = CROWDED_TASKS_PER_CPU * (int64_t)parallel_width();
	governor->living_tasks = target_is_attached(sampler->target) ?
					 (int64_t)target_threads(sampler->target)->len :
					 1;
	vector_for_each(const struct auxiliary, auxiliary, &sampler->auxiliaries)
		if (auxiliary->kind == AUXILIARY_FAST)
			governor->fast_clock = auxiliary;
	review_backups(governor);
}

void governor_release(struct governor *governor)
{
	backup_release(&governor->backup);
	vector_release(&governor->lost_before_backup);
	vector_release(&governor->counts);
	vector_release(&governor->chain);
	strbuf_release(&governor->bytes);
}

void governor_begin_pass(struct governor *governor)
{
	if (governor->exits == governor->counted_exits || clock_now_ns() < governor->count_due_ns)
		return;
	governor->counted_exits = governor->exits;
	governor->count_due_ns = clock_now_ns() + COUNT_INTERVAL_NS;
	for (uint32_t event = 0; event < sampler_sampled_count(governor->sampler); event++)
		vector_push(&governor->counts, read_event(governor, event).value);
}

static void add_encoded(struct governor *governor, struct record record)
{
	strbuf_truncate(&governor->bytes, 0);
	evlist_encode_record(&governor->sampler->raw_evlist, &record, &governor->bytes);
	record.bytes = (const uint8_t *)governor->bytes.at;
	record.size = governor->bytes.len;
	backpressure_add(governor->backpressure, &record);
}

/* The kernel's frames, the place where user mode was, and the mark of a trimmed stack. */
static void add_backup_sample(struct governor *governor, struct record record)
{
	struct sample *sample = &record.sample;

	governor->chain.len = 0;
	while (sample->callchain.left)
		vector_push(&governor->chain, cursor_u64(&sample->callchain));
	/* A thread of the kernel's has frames there, and no user mode. */
	if (sample->user_registers.left || !governor->chain.len) {
		uint64_t ip = sample->user_registers.left ? cursor_u64(&sample->user_registers) :
							    sample->ip;

		vector_push(&governor->chain, PERF_CONTEXT_USER);
		vector_push(&governor->chain, ip);
		vector_push(&governor->chain, STACK_CUT_TRIMMED);
	}
	sample->callchain = cursor_over(governor->chain.at, governor->chain.len * sizeof(uint64_t),
					false);
	record.misc |= SAMPLE_WAS_TRIMMED;
	add_encoded(governor, record);
}

static void add_of_backup(struct governor *governor, const struct record *record)
{
	/* A large ring of stacks outlasts its backup. */
	if (record->type == PERF_RECORD_LOST && rings_were_full(governor->sampler->rings))
		add_encoded(governor, *record);
	else if (record->type == PERF_RECORD_SAMPLE &&
		 backup_is_needed(&governor->backup, record,
				  rings_ended_full(governor->sampler->rings, (int)record->cpu)))
		add_backup_sample(governor, *record);
}

/* Of the clock and its fast twin, only one counts at a time. They share their rings. */
static bool is_superseded(struct governor *governor, const struct record *sample, bool is_fast)
{
	if (!governor->fast_clock || sample->event != governor->fast_clock->event)
		return false;
	governor->window_samples += !is_fast;
	if (is_fast && governor->fast_clock_is_on)
		governor->fast_period_ns += sample->sample.period;
	return is_fast != governor->fast_clock_is_on;
}

/* The scheduler makes a thread that has taken more than its share wait for all the others. */
static void review_hurry(struct governor *governor)
{
	uint64_t overflows = rings_count_overflows(governor->sampler->rings);

	if (overflows != governor->overflows && governor->living_tasks > governor->most_tasks)
		governor->hurried_until_ns = governor->newest_ns + HURRY_NS;
	governor->overflows = overflows;
	governor->backpressure->is_hurried = governor->newest_ns < governor->hurried_until_ns;
}

static void add_of_sample_ring(struct governor *governor, const struct record *record, bool is_fast)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;

	review_hurry(governor);
	if (backup_observe(&governor->backup, record))
		governor->mended_loss = *record;
	else if (record->type == PERF_RECORD_LOST)
		add_encoded(governor, *record);
	else if (is_sample && is_superseded(governor, record, is_fast))
		return;
	else if (!is_fast)
		backpressure_add(governor->backpressure, record);
	else if (is_sample)
		backpressure_add_renamed(governor->backpressure, record);
}

static void add_of_tracker(struct governor *governor, const struct record *record)
{
	bool is_exit = record->type == PERF_RECORD_EXIT;

	governor->living_tasks += (record->type == PERF_RECORD_FORK) - is_exit;
	governor->exits += is_exit;
	governor->window_exits += is_exit;
	backpressure_add(governor->backpressure, record);
}

/* They only tell whose the unsampled time is, which is not worth slowing a program down for. */
static void add_switch(struct governor *governor, const struct record *record,
		       const struct auxiliary *auxiliary)
{
	if (++governor->switches == FREE_SWITCHES + SWITCHES_PER_EXIT * governor->exits)
		counter_stop(&auxiliary->counter);
	add_encoded(governor, *record);
}

void governor_add(struct governor *governor, const struct record *record)
{
	const struct auxiliary *auxiliary = find_auxiliary(governor->sampler, record->event);

	governor->newest_ns = MAX(governor->newest_ns, record->time_ns);
	if (!auxiliary) {
		if (record->event == sampler_sampled_count(governor->sampler))
			add_of_tracker(governor, record);
		else if (has_switch_rings(&governor->sampler->counters.at[record->event]))
			backpressure_add(governor->backpressure, record);
		else
			add_of_sample_ring(governor, record, false);
		return;
	}

	struct record renamed = *record;

	renamed.event = auxiliary->event;
	if (auxiliary->kind == AUXILIARY_FAST)
		add_of_sample_ring(governor, &renamed, true);
	else if (auxiliary->kind == AUXILIARY_BACKUP)
		add_of_backup(governor, &renamed);
	else if (record->type == PERF_RECORD_SWITCH)
		add_switch(governor, &renamed, auxiliary);
	else if (record->type == PERF_RECORD_READ && record->count)
		add_encoded(governor, renamed);
}

/* Samples may be of one mode only, so it takes the count to tell how short the tasks are. */
static bool needs_fast_clock(struct governor *governor)
{
	uint32_t event = governor->fast_clock->event;
	uint64_t periods = governor->fast_clock_is_on ? PERIODS_TO_STOP_FAST_CLOCK :
							PERIODS_TO_START_FAST_CLOCK;

	if (governor->window_samples >= periods * governor->window_exits)
		return false;

	uint64_t count_ns = read_event(governor, event).value;
	uint64_t spent_ns = count_ns - governor->reviewed_count_ns;
	uint64_t exits = governor->exits - governor->reviewed_exits;

	governor->reviewed_count_ns = count_ns;
	governor->reviewed_exits = governor->exits;
	return spent_ns <
	       exits * periods * clock_period_ns(&governor->sampler->counters.at[event].attr);
}

static void review_fast_clock(struct governor *governor)
{
	const struct counter *counter = &governor->fast_clock->counter;
	struct error ignored;

	if (governor->window_samples + governor->window_exits < REVIEW_RECORDS ||
	    clock_now_ns() < governor->review_due_ns)
		return;

	bool is_needed = needs_fast_clock(governor);
	bool switches = is_needed != governor->fast_clock_is_on;

	/* A task that is forked during the call may miss it, so the next review repeats it. */
	if (switches || governor->fast_clock_was_switched) {
		if (!is_needed || !counter_resume(counter, &ignored)) {
			counter_stop(counter);
			is_needed = false;
		}
	}
	governor->fast_clock_is_on = is_needed;
	governor->fast_clock_was_switched = switches;
	governor->window_samples = governor->window_exits = 0;
	governor->review_due_ns = clock_now_ns() + REVIEW_INTERVAL_NS;
}

/* Context switches have no backup, and whoever pairs them must know when some are missing. */
static void announce_lost_switches(struct governor *governor)
{
	const struct counter *counter = &governor->sampler->counters.at[SWITCHES_EVENT];
	struct record loss = governor->mended_loss;
	struct counter_value reading;
	struct error ignored;

	if (counter->attr.read_format & PERF_FORMAT_LOST &&
	    counter_read(counter, &reading, &ignored))
		loss.lost = reading.lost - governor->lost_switches;
	governor->lost_switches += loss.lost;
	loss.event = SWITCHES_EVENT;
	if (loss.lost)
		add_encoded(governor, loss);
}

void governor_end_pass(struct governor *governor)
{
	if (governor->mended_loss.type && governor->sampler->off_cpu &&
	    !has_switch_rings(&governor->sampler->counters.at[SWITCHES_EVENT]))
		announce_lost_switches(governor);
	governor->mended_loss.type = 0;
	for (uint32_t event = 0; event < governor->counts.len; event++)
		add_encoded(governor, (struct record){ .type = PERF_RECORD_READ,
						       .event = event,
						       .pid = NO_ID,
						       .tid = NO_ID,
						       .cpu = NO_ID,
						       .time_ns = governor->newest_ns,
						       .count = governor->counts.at[event] });
	governor->counts.len = 0;
	if (governor->fast_clock)
		review_fast_clock(governor);
	review_backups(governor);
}

/*
 * A full ring of stacks loses nothing while its backup has room. What it lost before it had one may
 * be in no LOST record, since the kernel writes that only ahead of the ring's next record.
 */
uint64_t governor_count_lost(const struct governor *governor, uint32_t event, uint64_t own_lost,
			     uint64_t announced)
{
	uint64_t lost = own_lost;

	/* Some kernels count a late timer's beats as lost, and a fast one is often late. */
	if (!rings_were_full(governor->sampler->rings))
		return own_lost;
	vector_for_each(const struct auxiliary, auxiliary, &governor->sampler->auxiliaries) {
		if (auxiliary->event != event)
			continue;
		if (auxiliary->kind == AUXILIARY_BACKUP && governor->backup.is_on)
			return MAX(announced, governor->lost_before_backup.at[event] +
						      read_counter(&auxiliary->counter).lost +
						      governor->backpressure->shed[event].total);
		if (auxiliary->kind == AUXILIARY_FAST)
			lost += read_counter(&auxiliary->counter).lost;
	}
	return lost;
}
