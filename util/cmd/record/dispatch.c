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

static const struct helper_event *find_helper(const struct sampler *sampler, uint32_t event)
{
	return event < sampler->counters.len ? NULL :
					       &sampler->helpers.at[event - sampler->counters.len];
}

bool dispatcher_is_overloaded(const struct dispatcher *dispatcher)
{
	return dispatcher->living_tasks > dispatcher->most_tasks ||
	       target_is_system_wide(dispatcher->sampler->target) ||
	       rings_were_half_full(dispatcher->sampler->rings);
}

/* All 0 if it cannot be read, which leaves nothing unsampled or lost. */
static struct counter_value read_counter(const struct counter *counter)
{
	struct counter_value reading;
	struct error ignored;

	return counter_read(counter, &reading, &ignored) ? reading : (struct counter_value){ 0 };
}

static struct counter_value read_event(const struct dispatcher *dispatcher, uint32_t event)
{
	return read_counter(&dispatcher->sampler->counters.at[event]);
}

/* They cost a little at each sample and each context switch, so they wait until there is a risk. */
static void review_backups(struct dispatcher *dispatcher)
{
	const struct sampler *sampler = dispatcher->sampler;
	struct error ignored;

	if (dispatcher->backup.is_on ||
	    !(dispatcher_is_overloaded(dispatcher) || dispatcher->fast_clock_is_on ||
	      rings_are_small(sampler->rings)))
		return;
	vector_for_each(const struct helper_event, helper, &sampler->helpers)
		if (helper->kind == HELPER_BACKUP)
			dispatcher->backup.is_on |= counter_resume(&helper->counter, &ignored);
	if (!dispatcher->backup.is_on)
		return;
	vector_for_each(const int, cpu, target_cpus(sampler->target))
		if (rings_ended_full(sampler->rings, *cpu))
			backup_came_late(&dispatcher->backup, (uint32_t)*cpu);
	for (uint32_t event = 0; event < sampler_sampled_count(sampler); event++)
		vector_push(&dispatcher->lost_before_backup, read_event(dispatcher, event).lost);
}

void dispatcher_init(struct dispatcher *dispatcher, const struct sampler *sampler,
		     struct backpressure *backpressure)
{
	*dispatcher = (struct dispatcher){ sampler, backpressure };
	dispatcher->most_tasks = CROWDED_TASKS_PER_CPU * (int64_t)parallel_width();
	dispatcher->living_tasks = target_is_attached(sampler->target) ?
					   (int64_t)target_threads(sampler->target)->len :
					   1;
	vector_for_each(const struct helper_event, helper, &sampler->helpers)
		if (helper->kind == HELPER_FAST_CLOCK)
			dispatcher->fast_clock = helper;
	review_backups(dispatcher);
}

void dispatcher_release(struct dispatcher *dispatcher)
{
	backup_release(&dispatcher->backup);
	vector_release(&dispatcher->lost_before_backup);
	vector_release(&dispatcher->counts);
	vector_release(&dispatcher->chain);
	strbuf_release(&dispatcher->bytes);
}

void dispatcher_begin_pass(struct dispatcher *dispatcher)
{
	if (dispatcher->exits == dispatcher->counted_exits ||
	    clock_now_ns() < dispatcher->count_due_ns)
		return;
	dispatcher->counted_exits = dispatcher->exits;
	dispatcher->count_due_ns = clock_now_ns() + COUNT_INTERVAL_NS;
	for (uint32_t event = 0; event < sampler_sampled_count(dispatcher->sampler); event++)
		vector_push(&dispatcher->counts, read_event(dispatcher, event).value);
}

static void add_encoded(struct dispatcher *dispatcher, struct record record)
{
	strbuf_truncate(&dispatcher->bytes, 0);
	evlist_encode_record(&dispatcher->sampler->raw_evlist, &record, &dispatcher->bytes);
	record.bytes = (const uint8_t *)dispatcher->bytes.at;
	record.size = dispatcher->bytes.len;
	backpressure_add(dispatcher->backpressure, &record);
}

/* The kernel's frames, the place where user mode was, and the mark of a trimmed stack. */
static void add_backup_sample(struct dispatcher *dispatcher, struct record record)
{
	struct sample *sample = &record.sample;

	dispatcher->chain.len = 0;
	while (sample->callchain.left)
		vector_push(&dispatcher->chain, cursor_u64(&sample->callchain));
	/* A thread of the kernel's has frames there, and no user mode. */
	if (sample->user_registers.left || !dispatcher->chain.len) {
		uint64_t ip = sample->user_registers.left ? cursor_u64(&sample->user_registers) :
							    sample->ip;

		vector_push(&dispatcher->chain, PERF_CONTEXT_USER);
		vector_push(&dispatcher->chain, ip);
		vector_push(&dispatcher->chain, STACK_CUT_TRIMMED);
	}
	sample->callchain = cursor_over(dispatcher->chain.at,
					dispatcher->chain.len * sizeof(uint64_t), false);
	record.misc |= SAMPLE_WAS_TRIMMED;
	add_encoded(dispatcher, record);
}

static void add_of_backup(struct dispatcher *dispatcher, const struct record *record)
{
	/* A large ring of stacks outlasts its backup. */
	if (record->type == PERF_RECORD_LOST && rings_were_full(dispatcher->sampler->rings))
		add_encoded(dispatcher, *record);
	else if (record->type == PERF_RECORD_SAMPLE &&
		 backup_is_needed(&dispatcher->backup, record,
				  rings_ended_full(dispatcher->sampler->rings, (int)record->cpu)))
		add_backup_sample(dispatcher, *record);
}

/* Of the clock and its fast twin, only one counts at a time. They share their rings. */
static bool is_superseded(struct dispatcher *dispatcher, const struct record *sample, bool is_fast)
{
	if (!dispatcher->fast_clock || sample->event != dispatcher->fast_clock->event)
		return false;
	dispatcher->window_samples += !is_fast;
	if (is_fast && dispatcher->fast_clock_is_on)
		dispatcher->fast_period_ns += sample->sample.period;
	return is_fast != dispatcher->fast_clock_is_on;
}

/* The scheduler makes a thread that has taken more than its share wait for all the others. */
static void review_hurry(struct dispatcher *dispatcher)
{
	uint64_t overflows = rings_count_overflows(dispatcher->sampler->rings);

	if (overflows != dispatcher->overflows && dispatcher->living_tasks > dispatcher->most_tasks)
		dispatcher->hurried_until_ns = dispatcher->newest_ns + HURRY_NS;
	dispatcher->overflows = overflows;
	dispatcher->backpressure->is_starved = dispatcher->newest_ns < dispatcher->hurried_until_ns;
}

static void add_of_sample_ring(struct dispatcher *dispatcher, const struct record *record,
			       bool is_fast)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;

	review_hurry(dispatcher);
	if (backup_observe(&dispatcher->backup, record))
		dispatcher->mended_loss = *record;
	else if (record->type == PERF_RECORD_LOST)
		add_encoded(dispatcher, *record);
	else if (is_sample && is_superseded(dispatcher, record, is_fast))
		return;
	else if (!is_fast)
		backpressure_add(dispatcher->backpressure, record);
	else if (is_sample)
		backpressure_add_renamed(dispatcher->backpressure, record);
}

static void add_of_tracker(struct dispatcher *dispatcher, const struct record *record)
{
	bool is_exit = record->type == PERF_RECORD_EXIT;

	dispatcher->living_tasks += (record->type == PERF_RECORD_FORK) - is_exit;
	dispatcher->exits += is_exit;
	dispatcher->window_exits += is_exit;
	backpressure_add(dispatcher->backpressure, record);
}

/* They only tell whose the unsampled time is, which is not worth slowing a program down for. */
static void add_switch(struct dispatcher *dispatcher, const struct record *record,
		       const struct helper_event *helper)
{
	if (++dispatcher->switches == FREE_SWITCHES + SWITCHES_PER_EXIT * dispatcher->exits)
		counter_stop(&helper->counter);
	add_encoded(dispatcher, *record);
}

void dispatcher_add(struct dispatcher *dispatcher, const struct record *record)
{
	const struct helper_event *helper = find_helper(dispatcher->sampler, record->event);

	dispatcher->newest_ns = MAX(dispatcher->newest_ns, record->time_ns);
	if (!helper) {
		if (record->event == sampler_sampled_count(dispatcher->sampler))
			add_of_tracker(dispatcher, record);
		else if (has_switch_rings(&dispatcher->sampler->counters.at[record->event]))
			backpressure_add(dispatcher->backpressure, record);
		else
			add_of_sample_ring(dispatcher, record, false);
		return;
	}

	struct record renamed = *record;

	renamed.event = helper->event;
	if (helper->kind == HELPER_FAST_CLOCK)
		add_of_sample_ring(dispatcher, &renamed, true);
	else if (helper->kind == HELPER_BACKUP)
		add_of_backup(dispatcher, &renamed);
	else if (record->type == PERF_RECORD_SWITCH)
		add_switch(dispatcher, &renamed, helper);
	else if (record->type == PERF_RECORD_READ && record->count)
		add_encoded(dispatcher, renamed);
}

/* Samples may be of one mode only, so it takes the count to tell how short the tasks are. */
static bool needs_fast_clock(struct dispatcher *dispatcher)
{
	uint32_t event = dispatcher->fast_clock->event;
	uint64_t periods = dispatcher->fast_clock_is_on ? PERIODS_TO_STOP_FAST_CLOCK :
							  PERIODS_TO_START_FAST_CLOCK;

	if (dispatcher->window_samples >= periods * dispatcher->window_exits)
		return false;

	uint64_t count_ns = read_event(dispatcher, event).value;
	uint64_t spent_ns = count_ns - dispatcher->reviewed_count_ns;
	uint64_t exits = dispatcher->exits - dispatcher->reviewed_exits;

	dispatcher->reviewed_count_ns = count_ns;
	dispatcher->reviewed_exits = dispatcher->exits;
	return spent_ns <
	       exits * periods *
		       attr_sample_interval_ns(&dispatcher->sampler->counters.at[event].attr);
}

static void review_fast_clock(struct dispatcher *dispatcher)
{
	const struct counter *counter = &dispatcher->fast_clock->counter;
	struct error ignored;

	if (dispatcher->window_samples + dispatcher->window_exits < REVIEW_RECORDS ||
	    clock_now_ns() < dispatcher->review_due_ns)
		return;

	bool is_needed = needs_fast_clock(dispatcher);
	bool switches = is_needed != dispatcher->fast_clock_is_on;

	/* A task that is forked during the call may miss it, so the next review repeats it. */
	if (switches || dispatcher->fast_clock_was_switched) {
		if (!is_needed || !counter_resume(counter, &ignored)) {
			counter_stop(counter);
			is_needed = false;
		}
	}
	dispatcher->fast_clock_is_on = is_needed;
	dispatcher->fast_clock_was_switched = switches;
	dispatcher->window_samples = dispatcher->window_exits = 0;
	dispatcher->review_due_ns = clock_now_ns() + REVIEW_INTERVAL_NS;
}

/* Context switches have no backup, and whoever pairs them must know when some are missing. */
static void announce_lost_switches(struct dispatcher *dispatcher)
{
	const struct counter *counter = &dispatcher->sampler->counters.at[SWITCHES_EVENT];
	struct record loss = dispatcher->mended_loss;
	struct counter_value reading;
	struct error ignored;

	if (counter->attr.read_format & PERF_FORMAT_LOST &&
	    counter_read(counter, &reading, &ignored))
		loss.lost = reading.lost - dispatcher->lost_switches;
	dispatcher->lost_switches += loss.lost;
	loss.event = SWITCHES_EVENT;
	if (loss.lost)
		add_encoded(dispatcher, loss);
}

void dispatcher_end_pass(struct dispatcher *dispatcher)
{
	if (dispatcher->mended_loss.type && dispatcher->sampler->off_cpu &&
	    !has_switch_rings(&dispatcher->sampler->counters.at[SWITCHES_EVENT]))
		announce_lost_switches(dispatcher);
	dispatcher->mended_loss.type = 0;
	for (uint32_t event = 0; event < dispatcher->counts.len; event++)
		add_encoded(dispatcher, (struct record){ .type = PERF_RECORD_READ,
							 .event = event,
							 .pid = NO_ID,
							 .tid = NO_ID,
							 .cpu = NO_ID,
							 .time_ns = dispatcher->newest_ns,
							 .count = dispatcher->counts.at[event] });
	dispatcher->counts.len = 0;
	if (dispatcher->fast_clock)
		review_fast_clock(dispatcher);
	review_backups(dispatcher);
}

/*
 * A full ring of stacks loses nothing while its backup has room. What it lost before it had one may
 * be in no LOST record, since the kernel writes that only ahead of the ring's next record.
 */
uint64_t dispatcher_count_lost(const struct dispatcher *dispatcher, uint32_t event,
			       uint64_t own_lost, uint64_t announced)
{
	uint64_t lost = own_lost;

	/* Some kernels count a late timer's beats as lost, and a fast one is often late. */
	if (!rings_were_full(dispatcher->sampler->rings))
		return own_lost;
	vector_for_each(const struct helper_event, helper, &dispatcher->sampler->helpers) {
		if (helper->event != event)
			continue;
		if (helper->kind == HELPER_BACKUP && dispatcher->backup.is_on)
			return MAX(announced, dispatcher->lost_before_backup.at[event] +
						      read_counter(&helper->counter).lost +
						      dispatcher->backpressure->drops[event].total);
		if (helper->kind == HELPER_FAST_CLOCK)
			lost += read_counter(&helper->counter).lost;
	}
	return lost;
}
