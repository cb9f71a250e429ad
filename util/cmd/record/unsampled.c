/*
 * The stage that finds the part of each event's count that no sample covers, and whose it is. A
 * task starts with a whole period to go on each CPU, so what it does after its last sample there is
 * unsampled, and so is what lost samples stood for. The stage emits that as samples at
 * UNSAMPLED_IP, with the COMM records that name their commands. It must see the samples of all
 * programs, so it comes before the stages that drop some.
 */
#include "cmd/record/cpu_account.h"
#include "cmd/record/stage.h"
#include "pmu/target/attach.h"

#define UNKNOWN_COMM "[unknown]"
/* A task leaves less than a period on each CPU, and a short one seldom runs on more than two. */
#define PERIODS_PER_TASK 2
/* Every run leaves a few periods, which are less than the noise in any of its rows. */
#define FEW_PERIODS 10
#define FEW_PERIODS_NOTABLE_PERCENT 3.0
/* The scheduler looks at the mode once in each of its ticks, which may be 10 ms apart. */
#define LEAST_ACCOUNTED_NS (40 * NS_PER_MS)

struct task_sum {
	uint32_t pid, tid;
	bool has_exited;
	/* These three are of `counted_event`, the one event whose count is known by task. */
	bool has_count;
	uint64_t count, sampled;
	/* The rest is used if that event is a clock, and comes from context switches. */
	bool was_born; /* during the recording */
	uint32_t cpu, moves;
	uint64_t running_since_ns; /* or 0 */
	uint64_t period; /* the event's latest, when the task last ran */
};

/* The tasks that an amount belongs to. Where they differ, an id is NO_ID and the name NULL. */
struct owner {
	const char *comm;
	uint32_t pid, tid;
	bool is_set, is_left_out;
};

/* What the ended tasks of one command have left unsampled. */
struct claim {
	struct owner owner;
	/* Of the tasks with a known count. The kernel may move a timer between two tasks. */
	int64_t known;
	uint64_t at_most; /* of the other tasks */
	/* More than the ends of periods explain: losses, a late timer, or stolen time. */
	uint64_t excess;
};

struct event_sum {
	uint64_t sampled, assigned; /* of its count: covered by samples, and emitted */
	bool has_exit_counts;
	uint64_t period; /* of the event, or of its latest sample if that varies */
	uint64_t latest_period; /* for a clock, that of the fast clock while that is on */
	VECTOR(struct claim) claims;
	struct hashmap claim_by_comm;
	struct owner uncounted; /* of all the tasks without a known count */
};

struct unsampled {
	struct stage_context *context;
	const struct sampler *sampler;
	struct cpu_account account;
	VECTOR(struct event_sum) events;
	uint32_t counted_event; /* or NO_ID */
	VECTOR(struct task_sum) sums;
	struct hashmap sum_by_tid;
	bool is_end;
};

static struct task_sum *find_sum(struct unsampled *unsampled, uint32_t pid, uint32_t tid)
{
	uint32_t index = hashmap_intern(&unsampled->sum_by_tid, tid, unsampled->sums.len);

	if (index == unsampled->sums.len)
		vector_push(&unsampled->sums, (struct task_sum){ pid, tid });
	return &unsampled->sums.at[index];
}

/* An attached thread that never gets a sample may have spent time too. */
static void add_attached_threads(struct unsampled *unsampled)
{
	const struct target_threads *threads = target_threads(unsampled->sampler->target);

	vector_for_each(const struct target_thread, thread, threads)
		if (!thread_has_exited(*thread))
			find_sum(unsampled, (uint32_t)thread->pid, (uint32_t)thread->tid);
}

static void *unsampled_create(struct stage_context *context)
{
	const struct sampler *sampler = context->sampler;
	struct unsampled *unsampled = xcalloc(1, sizeof(*unsampled));

	*unsampled = (struct unsampled){ context, sampler, .counted_event = NO_ID };
	cpu_account_init(&unsampled->account, sampler->target);
	for (size_t i = 0; i < sampler_sampled_count(sampler); i++) {
		const struct counter *counter = &sampler->counters.at[i];
		struct event_sum *event = vector_add(&unsampled->events);

		if (event_is_clock(counter->event))
			event->period = attr_sample_interval_ns(&counter->attr);
		else if (!counter->attr.freq)
			event->period = counter->attr.sample_period;
		event->latest_period = event->period;
	}
	vector_for_each(const struct helper_event, helper, &sampler->helpers)
		if (helper_runs_from_start(helper))
			unsampled->counted_event = helper->event;
	if (sampler->off_cpu)
		unsampled->counted_event = WALL_TIME_EVENT;
	if (target_is_attached(sampler->target))
		add_attached_threads(unsampled);
	return unsampled;
}

static void unsampled_destroy(void *state)
{
	struct unsampled *unsampled = state;

	vector_for_each(struct event_sum, event, &unsampled->events) {
		vector_release(&event->claims);
		hashmap_release(&event->claim_by_comm);
	}
	vector_release(&unsampled->events);
	cpu_account_release(&unsampled->account);
	vector_release(&unsampled->sums);
	hashmap_release(&unsampled->sum_by_tid);
	free(unsampled);
}

static const struct counter *counter_of(const struct unsampled *unsampled,
					const struct event_sum *event)
{
	return &unsampled->sampler->counters.at[event - unsampled->events.at];
}

/* A clock counts in user and kernel mode, even if it samples only one. */
static bool counts_other_mode(const struct counter *counter)
{
	return event_is_clock(counter->event) &&
	       (counter->attr.exclude_kernel || counter->attr.exclude_user);
}

static void merge_owner(struct owner *all, struct owner one)
{
	if (!all->is_set) {
		*all = one;
		return;
	}
	all->comm = all->comm == one.comm ? one.comm : NULL;
	all->pid = all->pid == one.pid ? one.pid : NO_ID;
	all->tid = all->tid == one.tid ? one.tid : NO_ID;
	all->is_left_out |= one.is_left_out;
}

/*
 * The most that a task can have left of a clock, on one CPU. Where one mode is sampled, the timer's
 * ticks that gave no sample show how much of the task's time is in the other. The scheduler does
 * not: it books a short process as user time unless one of its own ticks falls in it.
 */
static uint64_t most_left_ns(const struct counter *counter, const struct event_sum *event,
			     const struct task_sum *task)
{
	if (!counts_other_mode(counter))
		return event->period;

	uint64_t ticks = task->count / task->period;

	return ticks ? MIN(task->period, task->sampled / ticks) : task->period;
}

static void add_claim(struct unsampled *unsampled, struct event_sum *event,
		      const struct task_sum *task, struct owner owner)
{
	uint32_t index = hashmap_intern(&event->claim_by_comm,
					(uintptr_t)owner.comm << 1 | owner.is_left_out,
					event->claims.len);
	struct claim *claim = index < event->claims.len ? &event->claims.at[index] :
							  vector_add(&event->claims);

	merge_owner(&claim->owner, owner);
	if (!task->has_count || event != &unsampled->events.at[unsampled->counted_event]) {
		claim->at_most += event->period ? PERIODS_PER_TASK * event->period : UINT32_MAX;
		merge_owner(&event->uncounted, owner);
		return;
	}

	const struct counter *counter = counter_of(unsampled, event);
	int64_t rest = (int64_t)(task->count - task->sampled), ends = rest;
	size_t cpus = target_cpus(unsampled->sampler->target)->len;

	if (event_is_clock(counter->event))
		ends = MIN(rest, (int64_t)(MIN(task->moves + 1, cpus) *
					   most_left_ns(counter, event, task)));
	claim->known += ends;
	claim->excess += (uint64_t)(rest - ends);
}

/* A thread that exits while pmt attaches has no name on record, and counts as its process. */
static struct owner owner_of(const struct unsampled *unsampled, const struct task_sum *task)
{
	struct tasks *tasks = unsampled->context->tasks;
	const struct thread *thread = tasks_thread(tasks, task->pid, task->tid);
	struct owner owner = { thread->comm, task->pid, task->tid, true,
			       !follow_exec_keeps(unsampled->context->follow_exec, task->pid) };

	if (!thread->named && tasks_process_comm(tasks, task->pid)) {
		owner.comm = tasks_process_comm(tasks, task->pid);
		owner.tid = NO_ID;
	}
	return owner;
}

/* Turns the sums of the tasks that have exited, or at the end of all, into claims. */
static void close_tasks(struct unsampled *unsampled)
{
	for (size_t i = unsampled->sums.len; i-- > 0;) {
		struct task_sum *task = &unsampled->sums.at[i];

		if (!task->has_exited && !unsampled->is_end)
			continue;

		struct owner owner = owner_of(unsampled, task);

		vector_for_each(struct event_sum, event, &unsampled->events)
			add_claim(unsampled, event, task, owner);
		hashmap_put(&unsampled->sum_by_tid, vector_last(&unsampled->sums)->tid, i);
		hashmap_remove(&unsampled->sum_by_tid, task->tid);
		*task = unsampled->sums.at[--unsampled->sums.len];
	}
}

/*
 * Emits `amount` as an unsampled sample. If it belongs to several threads, its tid is NO_ID, and a
 * COMM record for that tid goes first to name the command.
 */
static void assign(struct unsampled *unsampled, struct event_sum *event, struct owner owner,
		   uint64_t amount)
{
	struct record record = { .type = PERF_RECORD_COMM,
				 .event = sampler_sampled_count(unsampled->sampler),
				 .pid = owner.pid,
				 .tid = owner.tid,
				 .cpu = NO_ID,
				 .time_ns = unsampled->context->latest_ns };

	event->assigned += amount;
	if (!amount || owner.is_left_out)
		return;
	if (!owner.comm && owner.pid != NO_ID)
		owner.comm = tasks_thread(unsampled->context->tasks, owner.pid, owner.pid)->comm;
	record.comm = owner.comm ? owner.comm : UNKNOWN_COMM;
	if (owner.tid == NO_ID)
		stage_emit(unsampled->context, &record);
	record.type = PERF_RECORD_SAMPLE;
	record.misc = PERF_RECORD_MISC_USER;
	record.event = event - unsampled->events.at;
	record.sample = (struct sample){ .ip = UNSAMPLED_IP, .period = amount };
	stage_emit(unsampled->context, &record);
}

static uint64_t known_part(const struct claim *claim)
{
	return (uint64_t)MAX(claim->known, 0);
}

/* The share of `amount` for one claim, among claims that add up to `all`. */
static uint64_t part_of(uint64_t claim, uint64_t all, uint64_t amount)
{
	return amount >= all ? claim : (uint64_t)((double)claim / (double)all * (double)amount);
}

/*
 * Divides `amount` among the commands. Each gets its known part first. Of the rest, it gets what
 * the other commands cannot account for. The remainder goes to the pid or name that the tasks have
 * in common, if any.
 */
static void divide(struct unsampled *unsampled, struct event_sum *event, uint64_t amount,
		   uint64_t known, uint64_t at_most)
{
	uint64_t unknown = amount - MIN(amount, known), unplaced = unknown;
	struct owner common = { 0 };

	vector_for_each(const struct claim, claim, &event->claims) {
		uint64_t sure = unknown - MIN(unknown, at_most - claim->at_most);

		assign(unsampled, event, claim->owner,
		       part_of(known_part(claim), known, amount) + sure);
		unplaced -= sure;
		if (claim->at_most)
			merge_owner(&common, claim->owner);
	}
	assign(unsampled, event, common, unplaced);
}

/* What no ended task can claim goes to those with an excess, and then to those with no count. */
static void divide_excess(struct unsampled *unsampled, struct event_sum *event, uint64_t amount)
{
	struct owner others = event->uncounted;
	uint64_t excess = 0;

	vector_for_each(const struct claim, claim, &event->claims)
		excess += claim->excess;
	vector_for_each(const struct claim, claim, &event->claims)
		assign(unsampled, event, claim->owner, part_of(claim->excess, excess, amount));
	if (!others.is_set)
		others = (struct owner){ NULL, NO_ID,
					 .is_left_out = unsampled->context->follow_exec };
	others.tid = NO_ID;
	assign(unsampled, event, others, amount - MIN(amount, excess));
}

static const struct event_stats *stats_of(const struct unsampled *unsampled,
					  const struct event_sum *event)
{
	return &unsampled->context->stats.at[event - unsampled->events.at];
}

static bool is_notable(const struct unsampled *unsampled, const struct event_sum *event,
		       uint64_t more)
{
	uint64_t all = event->assigned + more;
	uint64_t total = event->sampled + stats_of(unsampled, event)->off_cpu_ns + all;
	double percent = all < FEW_PERIODS * event->period ? FEW_PERIODS_NOTABLE_PERCENT :
							     UNSAMPLED_NOTABLE_PERCENT;

	return (double)all * 100 >= (double)total * percent;
}

/* How much of `count` is neither sampled nor assigned. Fails while that cannot be told. */
static bool find_open_amount(struct unsampled *unsampled, const struct event_sum *event,
			     uint64_t count, uint64_t *amount)
{
	const struct counter *counter = counter_of(unsampled, event);

	if (counts_other_mode(counter)) {
		struct cpu_times times = cpu_account_read(&unsampled->account);
		uint64_t both_ns = times.user_ns + times.system_ns;

		/* The accounts lack a child until it has been waited for. */
		if (both_ns < LEAST_ACCOUNTED_NS || (!unsampled->is_end && both_ns < count / 4 * 3))
			return false;
		count = (uint64_t)((double)count / (double)both_ns *
				   (double)(counter->attr.exclude_user ? times.system_ns :
									 times.user_ns));
	}
	*amount = count - MIN(count, event->sampled + event->assigned);
	return !counter->attr.context_switch;
}

/*
 * Assigns the part of `count` that is neither sampled nor assigned: first to the claims, and then
 * more, up to `most_missing` in all. Assigns nothing while that is too little to show.
 */
static void assign_uncovered(struct unsampled *unsampled, struct event_sum *event, uint64_t count,
			     uint64_t most_missing)
{
	uint64_t known = 0, at_most = 0, open = 0;
	bool is_known = find_open_amount(unsampled, event, count, &open);
	/* Where ended tasks report their counts, the rest belongs to tasks that still run. */
	bool only_known = event->has_exit_counts && !unsampled->is_end;

	vector_for_each(const struct claim, claim, &event->claims) {
		known += known_part(claim);
		at_most += claim->at_most;
	}

	uint64_t claimed = MIN(open, known + (only_known ? 0 : at_most));
	uint64_t excess = MIN(open - claimed, most_missing - MIN(most_missing, claimed));
	bool is_due = is_known && is_notable(unsampled, event, claimed + excess);

	if (is_due) {
		divide(unsampled, event, claimed, known, at_most);
		divide_excess(unsampled, event, excess);
	}
	vector_for_each(struct claim, claim, &event->claims) {
		if (is_due)
			claim->known = 0;
		if (is_due && !only_known)
			claim->at_most = 0;
		claim->owner.is_set = !is_due || claim->at_most || claim->excess;
		/* Readers forget a thread some seconds after its exit. */
		claim->owner.tid = NO_ID;
	}
}

static void apply_sample(struct unsampled *unsampled, const struct record *record)
{
	struct event_sum *event = &unsampled->events.at[record->event];
	const struct counter *counter = counter_of(unsampled, event);
	uint64_t period = record->sample.period;

	event->sampled += period;
	event->latest_period = period;
	if (counter->attr.freq && !event_is_clock(counter->event))
		event->period = period;
	if (!counter_is_system_wide(counter))
		find_sum(unsampled, record->pid, record->tid)->sampled +=
			record->event == unsampled->counted_event ? period : 0;
}

static void apply_read(struct unsampled *unsampled, const struct record *record)
{
	uint32_t index = hashmap_get(&unsampled->sum_by_tid, record->tid);

	if (record->tid == NO_ID) {
		close_tasks(unsampled);
		assign_uncovered(unsampled, &unsampled->events.at[record->event], record->count, 0);
	} else if (index != HASHMAP_ABSENT) {
		unsampled->sums.at[index].count += record->count;
		unsampled->sums.at[index].has_count = true;
		unsampled->events.at[record->event].has_exit_counts = true;
	}
}

static void stop_running(struct task_sum *task, uint64_t time_ns)
{
	if (task->running_since_ns)
		task->count += time_ns - task->running_since_ns;
	task->running_since_ns = 0;
}

static void apply_switch(struct unsampled *unsampled, const struct record *record)
{
	uint32_t index = hashmap_get(&unsampled->sum_by_tid, record->tid);
	struct task_sum *task = index == HASHMAP_ABSENT ? NULL : &unsampled->sums.at[index];

	if (!task || !task->was_born || task->has_exited)
		return;
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		stop_running(task, record->time_ns);
		return;
	}
	task->moves += task->count && task->cpu != record->cpu;
	task->cpu = record->cpu;
	task->running_since_ns = record->time_ns;
	task->period = unsampled->events.at[unsampled->counted_event].latest_period;
}

static void apply_fork_or_exit(struct unsampled *unsampled, const struct record *record)
{
	/* Records may tell of tasks that are not sampled. */
	if (!target_inherits(unsampled->sampler->target) &&
	    hashmap_get(&unsampled->sum_by_tid, record->tid) == HASHMAP_ABSENT)
		return;

	struct task_sum *task = find_sum(unsampled, record->pid, record->tid);

	task->has_exited = record->type == PERF_RECORD_EXIT;
	task->was_born |= !task->has_exited;
	task->has_count |= task->running_since_ns != 0;
	stop_running(task, record->time_ns);
}

static bool unsampled_process(void *state, struct record *record)
{
	struct unsampled *unsampled = state;
	bool is_fork_or_exit = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;

	if (record->type == PERF_RECORD_SAMPLE)
		apply_sample(unsampled, record);
	else if (record->type == PERF_RECORD_READ)
		apply_read(unsampled, record);
	else if (record->type == PERF_RECORD_SWITCH)
		apply_switch(unsampled, record);
	/* A CPU's timer runs on from one task to the next. Older tasks' records have no time. */
	else if (is_fork_or_exit && record->time_ns &&
		 !target_is_system_wide(unsampled->sampler->target))
		apply_fork_or_exit(unsampled, record);
	return true;
}

/*
 * The most that may be reported as unsampled. A clock also counts time stolen by a virtual
 * machine's host, so the scheduler's CPU time limits it. Where only one mode is sampled, that time
 * is an estimate, and only lost samples count.
 */
static uint64_t find_most_missing(struct unsampled *unsampled, const struct event_sum *event)
{
	const struct event_stats *stats = stats_of(unsampled, event);
	const struct counter *counter = counter_of(unsampled, event);
	uint64_t lost_ns = stats->lost * event->period;

	if (!event_is_clock(counter->event))
		return UINT64_MAX;
	if (counts_other_mode(counter) || counter_is_system_wide(counter))
		return lost_ns;

	uint64_t used_ns = cpu_account_used_ns(&unsampled->account, stats->totals.value);

	return MAX(lost_ns, used_ns - MIN(used_ns, event->sampled + event->assigned));
}

static void unsampled_finish(void *state)
{
	struct unsampled *unsampled = state;

	unsampled->is_end = true;
	close_tasks(unsampled);
	cpu_account_end(&unsampled->account);
	vector_for_each(struct event_sum, event, &unsampled->events)
		assign_uncovered(unsampled, event, stats_of(unsampled, event)->totals.value,
				 find_most_missing(unsampled, event));
}

const struct stage_ops unsampled_stage = {
	.create = unsampled_create,
	.destroy = unsampled_destroy,
	.process = unsampled_process,
	.finish = unsampled_finish,
};
