/* Collects the counts of each thread from FORK, COMM, EXIT and READ records. */
#include "cmd/stat/per_task.h"

#include <sys/epoll.h>

#include "base/file.h"
#include "cmd/stat/aggr_task.h"
#include "cmd/stat/inherit_stat_probe.h"
#include "cmd/stat/per_task_fallback.h"
#include "data/ordered_events.h"
#include "pmu/counter/group.h"
#include "pmu/counter/ring_set.h"
#include "pmu/host/perf_fd.h"
#include "pmu/target/attach.h"

#define KIB UINT64_C(1024)
/* Each ring holds some 4,000 tasks, which can all exit before pmt is scheduled. */
#define TASK_RING_BYTES (512 * KIB)
#define EVENT_RING_BYTES (256 * KIB)
/* A limit for all rings: more would take noticeable time to allocate. */
#define ALL_RINGS_BYTES (64 * KIB * KIB)
/* With less room than this, a ring may have dropped a record. */
#define FULL_RING_SLACK_BYTES 128
/* Bounds a drain, so that an endless stream of tasks cannot keep pmt from its signals. */
#define MOST_PASSES 16

/* The evlist's first event is the tracking event, and the counters follow. */
#define TRACKER_EVENTS 1

struct per_task {
	struct task_aggr aggr; /* borrowed */
	size_t event_count;
	struct target *target;
	struct host *host;
	struct event tracker_event;
	struct counter tracker;
	const struct counter *counters;
	VECTOR(int) no_swap_fds;
	struct ring_set rings;
	int epoll_fd;
	struct evlist evlist;
	struct ordered_events order;
	struct task_table task_table;
	bool needs_task_counters;
	struct task_counters *task_counters; /* or NULL */
	struct opened_tasks *opened; /* for each event */
	uint64_t start_ns;
	bool lost_records[RING_KINDS];
	struct ring_scratch scratch;
};

/* Tids are reused, so records must be sorted by a clock that all CPUs agree on. */
static void ask_for_times(struct perf_event_attr *attr)
{
	attr->sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_IDENTIFIER;
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
}

void per_task_prepare_attr(struct perf_event_attr *attr)
{
	ask_for_times(attr);
	attr->inherit_stat = 1;
}

/* Edge-triggered, because an event whose tasks are all gone reports a hang-up for ever. */
static bool listen_to(struct per_task *per_task, enum ring_kind kind, const struct counter *counter,
		      struct error *err)
{
	uint32_t event = evlist_add(&per_task->evlist, &counter->attr, NULL);
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };
	uint64_t id;

	if (kind == RING_EVENTS && (!counter->attr.inherit || per_task->needs_task_counters))
		return true;
	vector_for_each(const struct counter_fd, counter_fd, &counter->fds) {
		if (!perf_fd_id(counter_fd->fd, &id) ||
		    epoll_ctl(per_task->epoll_fd, EPOLL_CTL_ADD, counter_fd->fd, &wanted) != 0)
			return error_set(err, errno, "cannot watch '%s'", counter->event->name);
		evlist_add_id(&per_task->evlist, event, id);
	}
	/* A task writes to every CPU's ring from wherever it exits, so events cannot share one. */
	ring_set_add(&per_task->rings, kind, counter, 1);
	return true;
}

static bool open_tracker(struct per_task *per_task, struct error *err)
{
	struct event *event = &per_task->tracker_event;
	SCOPED(notes) repeated = { 0 };

	*event = event_software("dummy:u", PERF_COUNT_SW_DUMMY, true, false);

	struct perf_event_attr attr = event->attr;

	ask_for_times(&attr);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			   PERF_FORMAT_LOST;
	attr.task = attr.comm = attr.comm_exec = 1;
	attr.mmap = per_task->aggr.mode == AGGR_PROCESS || per_task->aggr.pattern;
	/*
	 * Wake at once: a task's counters can be opened, and its script read, only while it runs.
	 */
	attr.watermark = attr.wakeup_watermark = attr.mmap || per_task->needs_task_counters;
	groups_open(&per_task->tracker,
		    &(struct groups_request){ event, &attr, 1, per_task->event_count,
					      .per_cpu = true, .target = per_task->target,
					      .host = per_task->host },
		    &repeated);
	if (per_task->tracker.state == COUNTER_OPEN)
		return listen_to(per_task, RING_TASKS, &per_task->tracker, err);
	error_set(err, 0, "cannot follow tasks: %s", per_task->tracker.reason);
	if (per_task->tracker.hint)
		error_hint(err, "%s", per_task->tracker.hint);
	return false;
}

static void size_rings(struct per_task *per_task)
{
	size_t count = target_cpus(per_task->target)->len * (per_task->event_count + 1);
	uint64_t fair_bytes = ALL_RINGS_BYTES / 2 / count;

	per_task->rings.data_bytes[RING_TASKS] = ring_size_round_up(TASK_RING_BYTES);
	per_task->rings.data_bytes[RING_EVENTS] =
		ring_size_round_up(MIN(EVENT_RING_BYTES, fair_bytes));
}

struct per_task *per_task_new(const struct task_aggr *aggr, size_t event_count,
			      struct target *target, struct host *host, struct error *err)
{
	OWNED(per_task) *per_task = xcalloc(1, sizeof(*per_task));

	per_task->aggr = *aggr;
	per_task->event_count = event_count;
	per_task->target = target;
	per_task->host = host;
	per_task->opened = xcalloc(event_count, sizeof(*per_task->opened));
	per_task->task_table = (struct task_table){ event_count, target_program(target) };
	ordered_events_init(&per_task->order, &per_task->evlist);
	size_rings(per_task);
	per_task->needs_task_counters = target_inherits(target) &&
					(aggr->uses_ptrace || kernel_omits_exit_counts());
	per_task->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (per_task->epoll_fd < 0) {
		error_set(err, errno, "cannot follow tasks");
		return NULL;
	}
	if (!open_tracker(per_task, err))
		return NULL;
	/* A launched command is still held, so all its rings are mapped later, together. */
	if (target_is_attached(target) && !ring_set_map(&per_task->rings, host, err))
		return NULL;
	return counter_start(&per_task->tracker, err) ? take(&per_task) : NULL;
}

const struct counter *per_task_tracker(const struct per_task *per_task)
{
	return &per_task->tracker;
}

void per_task_free(struct per_task *per_task)
{
	if (!per_task)
		return;
	target_set_new_task_hook(per_task->target, (struct new_task_hook){ 0 });
	task_counters_free(per_task->task_counters);
	ring_set_release(&per_task->rings);
	fd_cleanup(&per_task->epoll_fd);
	vector_for_each(int, fd, &per_task->no_swap_fds)
		fd_cleanup(fd);
	vector_release(&per_task->no_swap_fds);
	counter_release(&per_task->tracker);
	ordered_events_release(&per_task->order);
	evlist_release(&per_task->evlist);
	task_table_release(&per_task->task_table);
	for (size_t i = 0; i < per_task->event_count; i++)
		vector_release(&per_task->opened[i]);
	free(per_task->opened);
	free(per_task);
}

/*
 * To switch between a task and a child that inherited all its events, the kernel just swaps their
 * events. The child may then exit with the originals, which write no record. Opening one event that
 * is not inherited prevents the swap, and it need never run.
 */
static bool prevent_swap(struct per_task *per_task, const struct counter *counter,
			 struct error *err)
{
	struct perf_event_attr attr = counter->attr;
	pid_t last_tid = 0;

	attr.inherit = attr.enable_on_exec = attr.pinned = attr.exclusive = 0;
	attr.disabled = 1;
	vector_for_each(const struct counter_fd, counter_fd, &counter->fds) {
		if (counter_fd->tid == last_tid)
			continue;
		last_tid = counter_fd->tid;

		int fd = perf_fd_open(&attr, last_tid, counter_fd->cpu, -1);

		if (fd < 0 && errno_is_transient(errno)) {
			error_set(err, errno, "cannot follow tasks");
			return err->cause == EMFILE &&
			       error_hint(err, "count fewer events, or raise the hard 'ulimit -n'");
		}
		/* If the open failed, a task may report nothing, which shows as unattributed. */
		vector_push(&per_task->no_swap_fds, fd);
	}
	return true;
}

/* Before Linux 6.2, a task's hardware events are swapped apart from the others. */
static bool prevent_swaps(struct per_task *per_task, struct error *err)
{
	for (size_t i = 0; i < per_task->event_count; i++) {
		const struct counter *counter = &per_task->counters[i];

		if (counter->state == COUNTER_OPEN && counter->attr.inherit &&
		    event_is_hardware(counter->event))
			return prevent_swap(per_task, &per_task->tracker, err) &&
			       prevent_swap(per_task, counter, err);
	}
	return prevent_swap(per_task, &per_task->tracker, err);
}

/* The task's FORK record is in a ring by now, and draining it opens the task's counters. */
static void open_held_task(void *context, uint32_t tid)
{
	struct per_task *per_task = context;

	per_task_drain(per_task);
	task_counters_mark_unstarted(per_task->task_counters, tid);
}

bool per_task_add_counters(struct per_task *per_task, const struct counter *counters,
			   struct error *err)
{
	per_task->counters = counters;
	if (!prevent_swaps(per_task, err))
		return false;
	for (size_t i = 0; i < per_task->event_count; i++)
		if (!listen_to(per_task, RING_EVENTS, &counters[i], err))
			return false;
	if (!ring_set_map(&per_task->rings, per_task->host, err))
		return false;
	if (target_is_attached(per_task->target)) {
		const struct target_threads *threads = target_threads(per_task->target);

		vector_for_each(const struct target_thread, thread, threads)
			if (!thread_has_exited(*thread))
				task_table_add_existing(&per_task->task_table, *thread);
		per_task->start_ns = clock_now_ns();
	}
	if (!per_task->needs_task_counters)
		return true;
	per_task->task_counters = task_counters_new(&per_task->task_table, counters,
						    per_task->target);
	target_set_new_task_hook(per_task->target,
				 (struct new_task_hook){ open_held_task, per_task });
	return !per_task->aggr.uses_ptrace || target_trace(per_task->target, err);
}

int per_task_fd(const struct per_task *per_task)
{
	return per_task->epoll_fd;
}

/* Returns whether the ring held any record. */
static bool copy_ring(struct per_task *per_task, struct cpu_ring *each)
{
	const uint8_t *bytes;
	uint32_t size;
	enum ring_result result;

	ring_begin_pass(&each->ring);

	bool has_records = each->ring.head != each->ring.tail;

	/* The kernel tells of a loss only with the next record, of which there may be none. */
	per_task->lost_records[each->kind] |=
		each->ring.head - each->ring.tail + FULL_RING_SLACK_BYTES > each->ring.data_size;
	while ((result = ring_next(&each->ring, &per_task->scratch, &bytes, &size)) == RING_RECORD)
		ordered_events_add_copy(&per_task->order, bytes, size);
	/* The children of two attached threads can write to one ring at the same moment. */
	if (result == RING_CORRUPT) {
		per_task->lost_records[each->kind] = true;
		each->ring.tail = each->ring.head;
	}
	return has_records;
}

static void enter_records(struct per_task *per_task)
{
	struct error unused;
	struct record record;

	ordered_events_end_round(&per_task->order);
	while (record_source_next(&per_task->order.source, &record, &unused) == SOURCE_RECORD) {
		bool is_trackers = record.event < TRACKER_EVENTS;
		bool is_uncounted_fork = record.type == PERF_RECORD_FORK &&
					 !per_task->tracker.attr.inherit;

		if (record.type == PERF_RECORD_LOST)
			per_task->lost_records[is_trackers ? RING_TASKS : RING_EVENTS] = true;
		else if (!is_uncounted_fork && is_trackers != (record.type == PERF_RECORD_READ))
			task_table_add_record(&per_task->task_table, &record,
					      record.event - TRACKER_EVENTS);
		if (per_task->task_counters && is_trackers)
			task_counters_follow(per_task->task_counters, &record);
	}
}

void per_task_drain(struct per_task *per_task)
{
	struct epoll_event ready[64];
	bool has_records = true;

	while (epoll_wait(per_task->epoll_fd, ready, ARRAY_SIZE(ready), 0) == ARRAY_SIZE(ready))
		continue;
	/* A last round that finds nothing flushes all that the earlier rounds queued. */
	for (int pass = 0; has_records && pass < MOST_PASSES; pass++) {
		has_records = false;
		vector_for_each(struct cpu_ring, each, &per_task->rings.all)
			has_records |= copy_ring(per_task, each);
		enter_records(per_task);
	}
}

void per_task_set_paused(struct per_task *per_task, bool is_paused)
{
	if (per_task->task_counters)
		task_counters_set_paused(per_task->task_counters, is_paused);
}

bool per_task_flush(struct per_task *per_task, struct error *err)
{
	struct counter_value raw;

	per_task_drain(per_task);
	enter_records(per_task);
	if (per_task->task_counters)
		task_counters_read(per_task->task_counters);
	if (!counter_read(&per_task->tracker, &raw, err))
		return false;
	per_task->lost_records[RING_TASKS] |= raw.lost != 0;
	return true;
}

bool per_task_read(struct per_task *per_task, size_t event, struct counter_value *raw,
		   struct error *err)
{
	const struct counter *counter = &per_task->counters[event];
	struct opened_tasks *opened = &per_task->opened[event];

	if (counter_is_system_wide(counter))
		return counter_read(counter, raw, err);
	opened->len = 0;
	vector_for_each(const struct counter_fd, counter_fd, &counter->fds) {
		uint32_t tid = (uint32_t)counter_fd->tid;

		if (!counter_read_one(counter, counter_fd, raw, err))
			return false;
		if (raw->was_evicted)
			return true;
		if (!opened->len || vector_last(opened)->tid != tid)
			vector_push(opened, (struct opened_task){ tid });
		task_count_add_cpu(&vector_last(opened)->count, raw->value, raw->enabled_ns,
				   raw->running_ns);
	}
	*raw = (struct counter_value){ 0 };
	vector_for_each(const struct opened_task, task, opened) {
		struct counter_value part = task_count_raw(task->count);

		counter_value_add(raw, &part);
	}
	if (!raw->enabled_ns && !counter->is_attached)
		raw->status = COUNT_NOT_COUNTED;
	return true;
}

void per_task_aggregate(const struct per_task *per_task, struct counts *counts)
{
	counts_aggregate_tasks(counts,
			       &(struct task_aggr_request){
				       .mode = per_task->aggr.mode,
				       .pattern = per_task->aggr.pattern,
				       .task_table = &per_task->task_table,
				       .opened = per_task->opened,
				       .uses_fallback = per_task->task_counters != NULL,
				       .is_traced = per_task->aggr.uses_ptrace,
				       .is_attached = target_is_attached(per_task->target),
				       .lacked_descriptors = per_task->task_counters &&
							     task_counters_lacked_descriptors(
								     per_task->task_counters),
				       .cpu_count = target_cpus(per_task->target)->len,
				       .start_ns = per_task->start_ns,
				       .lost_tasks = per_task->lost_records[RING_TASKS],
				       .lost_counts = per_task->lost_records[RING_EVENTS],
			       });
}
