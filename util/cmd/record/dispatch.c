/* Sends each record of the rings to the queue, the backup or the fast clock: see dispatch.h. */
#include "cmd/record/dispatch.h"

#include "base/parallel.h"
#include "cmd/record/attr.h"

#define MOST_TASKS_PER_CPU 4
/* HELPER_SWITCHES is disabled after this many records, and more for each exit. A switch has two. */
#define FREE_SWITCHES 20000
#define SWITCHES_PER_EXIT 200
#define STARVED_NS NS_PER_SECOND
#define COUNTS_INTERVAL_NS (250 * NS_PER_MS)

bool dispatcher_is_overloaded(const struct dispatcher *dispatcher)
{
	return dispatcher->living_tasks > dispatcher->most_tasks ||
	       target_is_system_wide(dispatcher->sampler->target) ||
	       rings_status(dispatcher->sampler->rings)->were_half_full;
}

/* Backup events slow each sample and each context switch, so they wait until a ring may fill. */
static void enable_backup_if_needed(struct dispatcher *dispatcher)
{
	if (!dispatcher->backup.is_on &&
	    (dispatcher_is_overloaded(dispatcher) || dispatcher->fast_clock.is_on ||
	     rings_status(dispatcher->sampler->rings)->are_small))
		backup_enable(&dispatcher->backup);
}

void dispatcher_init(struct dispatcher *dispatcher, const struct sampler *sampler,
		     struct backpressure *backpressure)
{
	*dispatcher = (struct dispatcher){ sampler, backpressure, { sampler, backpressure } };
	dispatcher->most_tasks = MOST_TASKS_PER_CPU * (int64_t)parallel_width();
	dispatcher->living_tasks = target_is_attached(sampler->target) ?
					   (int64_t)target_threads(sampler->target)->len :
					   1;
	fast_clock_init(&dispatcher->fast_clock, sampler);
	enable_backup_if_needed(dispatcher);
}

void dispatcher_release(struct dispatcher *dispatcher)
{
	backup_release(&dispatcher->backup);
	vector_release(&dispatcher->counts);
}

/* While tasks keep exiting, reads the counts, so that unsampled.c need not wait for the end. */
void dispatcher_begin_pass(struct dispatcher *dispatcher)
{
	const struct sampler *sampler = dispatcher->sampler;

	if (dispatcher->exits == dispatcher->exits_at_counts ||
	    clock_now_ns() < dispatcher->counts_due_ns)
		return;
	dispatcher->exits_at_counts = dispatcher->exits;
	dispatcher->counts_due_ns = clock_now_ns() + COUNTS_INTERVAL_NS;
	for (size_t i = 0; i < sampler_sampled_count(sampler); i++)
		vector_push(&dispatcher->counts,
			    counter_read_or_zero(&sampler->counters.at[i]).value);
}

/* As READ records of no task, after the pass, so that each follows the samples that it includes. */
static void queue_counts(struct dispatcher *dispatcher)
{
	struct record record = { PERF_RECORD_READ, .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID,
				 .time_ns = dispatcher->newest_ns };

	for (; record.event < dispatcher->counts.len; record.event++) {
		record.count = dispatcher->counts.at[record.event];
		backpressure_add_encoded(dispatcher->backpressure, record);
	}
	dispatcher->counts.len = 0;
}

/*
 * The scheduler makes a thread that has used more than its share of a CPU wait for all the others.
 * So after a ring has overflowed among many tasks, the reader thread copies less for a while.
 */
static void check_starvation(struct dispatcher *dispatcher)
{
	uint64_t overflows = rings_status(dispatcher->sampler->rings)->overflows;

	if (overflows != dispatcher->overflows && dispatcher->living_tasks > dispatcher->most_tasks)
		dispatcher->starved_until_ns = dispatcher->newest_ns + STARVED_NS;
	dispatcher->overflows = overflows;
	dispatcher->backpressure->is_starved = dispatcher->newest_ns < dispatcher->starved_until_ns;
}

/*
 * The kernel dates a LOST record after the sample that it writes behind it. group_samples.c must
 * see the loss first.
 */
static void add_held_loss(struct dispatcher *dispatcher, uint64_t before_ns)
{
	struct record *loss = &dispatcher->held_loss;

	if (!loss->type)
		return;
	loss->time_ns = MIN(loss->time_ns, before_ns - 1);
	backpressure_add_encoded(dispatcher->backpressure, *loss);
	loss->type = 0;
}

static void add_from_sample_ring(struct dispatcher *dispatcher, const struct record *record,
				 bool is_fast)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;

	check_starvation(dispatcher);
	add_held_loss(dispatcher, record->time_ns);
	if (backup_observe(&dispatcher->backup, record))
		dispatcher->covered_loss = *record;
	else if (record->type == PERF_RECORD_LOST &&
		 attr_reads_group(&dispatcher->sampler->counters.at[record->event].attr))
		dispatcher->held_loss = *record;
	else if (record->type == PERF_RECORD_LOST)
		backpressure_add_encoded(dispatcher->backpressure, *record);
	else if (is_sample && !fast_clock_keeps(&dispatcher->fast_clock, record, is_fast))
		return;
	else if (!is_fast)
		backpressure_add(dispatcher->backpressure, record);
	else if (is_sample)
		backpressure_add_renamed(dispatcher->backpressure, record);
}

static void add_from_tracker(struct dispatcher *dispatcher, const struct record *record)
{
	bool is_exit = record->type == PERF_RECORD_EXIT;

	dispatcher->living_tasks += (record->type == PERF_RECORD_FORK) - is_exit;
	dispatcher->exits += is_exit;
	backpressure_add(dispatcher->backpressure, record);
}

/* HELPER_SWITCHES only attributes unsampled time, so it stops before it slows the program much. */
static void add_switch(struct dispatcher *dispatcher, const struct record *record,
		       const struct helper_event *helper)
{
	if (++dispatcher->switches == FREE_SWITCHES + SWITCHES_PER_EXIT * dispatcher->exits)
		counter_stop(&helper->counter);
	backpressure_add_encoded(dispatcher->backpressure, *record);
}

static void add_from_helper(struct dispatcher *dispatcher, struct record record,
			    const struct helper_event *helper)
{
	record.event = helper->event;
	if (helper->kind == HELPER_FAST_CLOCK)
		add_from_sample_ring(dispatcher, &record, true);
	else if (helper->kind == HELPER_BACKUP)
		backup_add(&dispatcher->backup, &record);
	else if (record.type == PERF_RECORD_SWITCH)
		add_switch(dispatcher, &record, helper);
	else if (record.type == PERF_RECORD_READ && record.count)
		backpressure_add_encoded(dispatcher->backpressure, record);
}

void dispatcher_add(struct dispatcher *dispatcher, const struct record *record)
{
	const struct sampler *sampler = dispatcher->sampler;

	dispatcher->newest_ns = MAX(dispatcher->newest_ns, record->time_ns);
	if (record->event >= sampler->counters.len)
		add_from_helper(dispatcher, *record,
				&sampler->helpers.at[record->event - sampler->counters.len]);
	else if (record->event == sampler_sampled_count(sampler))
		add_from_tracker(dispatcher, record);
	else if (has_switch_rings(&sampler->counters.at[record->event]))
		backpressure_add(dispatcher->backpressure, record);
	else
		add_from_sample_ring(dispatcher, record, false);
}

/* Context switches have no backup, and off_cpu.c must know when some are missing. */
static void announce_lost_switches(struct dispatcher *dispatcher)
{
	const struct counter *counter = &dispatcher->sampler->counters.at[SWITCHES_EVENT];
	struct record loss = dispatcher->covered_loss;
	struct counter_value value;
	struct error ignored;

	if (counter->attr.read_format & PERF_FORMAT_LOST && counter_read(counter, &value, &ignored))
		loss.lost = value.lost - dispatcher->lost_switches;
	dispatcher->lost_switches += loss.lost;
	loss.event = SWITCHES_EVENT;
	if (loss.lost)
		backpressure_add_encoded(dispatcher->backpressure, loss);
}

void dispatcher_end_pass(struct dispatcher *dispatcher)
{
	if (dispatcher->covered_loss.type && dispatcher->sampler->off_cpu &&
	    !has_switch_rings(&dispatcher->sampler->counters.at[SWITCHES_EVENT]))
		announce_lost_switches(dispatcher);
	dispatcher->covered_loss.type = 0;
	add_held_loss(dispatcher, UINT64_MAX);
	queue_counts(dispatcher);
	fast_clock_update(&dispatcher->fast_clock, dispatcher->exits);
	enable_backup_if_needed(dispatcher);
}

uint64_t dispatcher_count_lost(const struct dispatcher *dispatcher, uint32_t event,
			       uint64_t own_lost, uint64_t announced)
{
	const struct helper_events *helpers = &dispatcher->sampler->helpers;
	const struct helper_event *fast = helper_events_find(helpers, HELPER_FAST_CLOCK, event);

	/* Some kernels count the ticks that a late timer skips as lost; a fast one is often late.
	 */
	if (!rings_status(dispatcher->sampler->rings)->were_full)
		return own_lost;
	if (dispatcher->backup.is_on && helper_events_find(helpers, HELPER_BACKUP, event))
		return MAX(announced, backup_count_lost(&dispatcher->backup, event));
	return own_lost + (fast ? counter_read_or_zero(&fast->counter).lost : 0);
}
