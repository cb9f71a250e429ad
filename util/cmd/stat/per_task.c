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
/* Each holds some 4,000 tasks, which can all exit before pmt gets a turn on a CPU. */
#define TASK_RING_BYTES (512 * KIB)
#define EVENT_RING_BYTES (256 * KIB)
/* With many CPUs and events, more than this would take noticeable time to allocate. */
#define ALL_RINGS_BYTES (64 * KIB * KIB)
/* With less room than this, a ring may have turned a record away. */
#define FULL_RING_SLACK_BYTES 128
/* Tasks that never stop coming must not keep pmt from its signals. */
#define MOST_PASSES 16

/* The codec's first event is the tracker, and the counters follow. */
#define TRACKER_EVENTS 1

struct census {
	struct task_division division; /* borrowed */
	size_t event_count;
	struct target *target;
	struct machine *machine;
	struct event tracker_event;
	struct counter tracker;
	const struct counter *counters;
	VECTOR(int) anchors;
	struct ring_set rings;
	int epoll_fd;
	struct codec codec;
	struct order order;
	struct ledger ledger;
	bool needs_shadows;
	struct shadows *shadows; /* or NULL */
	struct roots *roots; /* for each event */
	uint64_t start_ns;
	bool lost_records[RING_KINDS];
	struct ring_scratch scratch;
};

/* Ids are used again, so records must be put in order by a clock that all CPUs agree on. */
static void ask_for_times(struct perf_event_attr *attr)
{
	attr->sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_IDENTIFIER;
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
}

void census_prepare_attr(struct perf_event_attr *attr)
{
	ask_for_times(attr);
	attr->inherit_stat = 1;
}

/* Edge-triggered, because an event whose tasks are all gone reports a hang-up for ever. */
static bool listen_to(struct census *census, enum ring_kind kind, const struct counter *counter,
		      struct error *err)
{
	uint32_t event = codec_add_event(&census->codec, &counter->attr, NULL);
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };
	uint64_t id;

	if (kind == RING_EVENTS && (!counter->attr.inherit || census->needs_shadows))
		return true;
	vector_for_each(const struct descriptor, descriptor, &counter->descriptors) {
		if (!perf_fd_id(descriptor->fd, &id) ||
		    epoll_ctl(census->epoll_fd, EPOLL_CTL_ADD, descriptor->fd, &wanted) != 0)
			return error_set(err, errno, "cannot watch '%s'", counter->event->name);
		codec_add_id(&census->codec, event, id);
	}
	/* A task writes to every CPU's ring from wherever it exits, so events cannot share one. */
	ring_set_add(&census->rings, kind, counter, 1);
	return true;
}

static bool open_tracker(struct census *census, struct error *err)
{
	struct event *event = &census->tracker_event;
	SCOPED(notes) repeated = { 0 };

	*event = event_software("dummy:u", PERF_COUNT_SW_DUMMY, true, false);

	struct perf_event_attr attr = event->attr;

	ask_for_times(&attr);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			   PERF_FORMAT_LOST;
	attr.task = attr.comm = attr.comm_exec = 1;
	attr.mmap = census->division.kind == SCOPE_PROCESS || census->division.pattern;
	/* A task can be shadowed, and a script's whole name read, only while it runs. */
	attr.watermark = attr.wakeup_watermark = attr.mmap || census->needs_shadows;
	groups_open(&census->tracker,
		    &(struct groups_request){ event, &attr, 1, census->event_count, .per_cpu = true,
					      .target = census->target,
					      .machine = census->machine },
		    &repeated);
	if (census->tracker.state == COUNTER_OPEN)
		return listen_to(census, RING_TASKS, &census->tracker, err);
	error_set(err, 0, "cannot follow tasks: %s", census->tracker.reason);
	if (census->tracker.remedy)
		error_hint(err, "%s", census->tracker.remedy);
	return false;
}

static void size_rings(struct census *census)
{
	size_t count = target_cpus(census->target)->len * (census->event_count + 1);
	uint64_t fair_bytes = ALL_RINGS_BYTES / 2 / count;

	census->rings.data_bytes[RING_TASKS] = ring_size_round_up(TASK_RING_BYTES);
	census->rings.data_bytes[RING_EVENTS] =
		ring_size_round_up(MIN(EVENT_RING_BYTES, fair_bytes));
}

struct census *census_new(const struct task_division *division, size_t event_count,
			  struct target *target, struct machine *machine, struct error *err)
{
	OWNED(census) *census = xcalloc(1, sizeof(*census));

	census->division = *division;
	census->event_count = event_count;
	census->target = target;
	census->machine = machine;
	census->roots = xcalloc(event_count, sizeof(*census->roots));
	census->ledger = (struct ledger){ event_count, target_program(target) };
	order_init(&census->order, &census->codec);
	size_rings(census);
	census->needs_shadows = target_inherits(target) &&
				(division->uses_ptrace || kernel_omits_exit_counts());
	census->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (census->epoll_fd < 0) {
		error_set(err, errno, "cannot follow tasks");
		return NULL;
	}
	if (!open_tracker(census, err))
		return NULL;
	/* A command is still held, so its rings can wait and share the locked memory fairly. */
	if (target_is_attached(target) && !ring_set_map(&census->rings, machine, err))
		return NULL;
	return counter_start(&census->tracker, err) ? take(&census) : NULL;
}

void census_free(struct census *census)
{
	if (!census)
		return;
	target_set_birth_hook(census->target, (struct birth_hook){ 0 });
	shadows_free(census->shadows);
	ring_set_release(&census->rings);
	fd_cleanup(&census->epoll_fd);
	vector_for_each(int, anchor, &census->anchors)
		fd_cleanup(anchor);
	vector_release(&census->anchors);
	counter_release(&census->tracker);
	order_release(&census->order);
	codec_release(&census->codec);
	ledger_release(&census->ledger);
	for (size_t i = 0; i < census->event_count; i++)
		vector_release(&census->roots[i]);
	free(census->roots);
	free(census);
}

/*
 * To switch between a task and a child that inherited all its events, the kernel just swaps their
 * events. The child may then exit with the originals, which write no record. One event that is
 * not inherited prevents that, and it need never run.
 */
static bool anchor(struct census *census, const struct counter *counter, struct error *err)
{
	struct perf_event_attr attr = counter->attr;
	pid_t last_tid = 0;

	attr.inherit = attr.enable_on_exec = attr.pinned = attr.exclusive = 0;
	attr.disabled = 1;
	vector_for_each(const struct descriptor, descriptor, &counter->descriptors) {
		if (descriptor->place.tid == last_tid)
			continue;
		last_tid = descriptor->place.tid;

		int fd = perf_fd_open(&attr, last_tid, descriptor->place.cpu, -1);

		if (fd < 0 && is_mishap(errno)) {
			error_set(err, errno, "cannot follow tasks");
			return err->cause == EMFILE &&
			       error_hint(err, "count fewer events, or raise the hard 'ulimit -n'");
		}
		/* Without it, a task may report nothing, which shows as unattributed. */
		vector_push(&census->anchors, fd);
	}
	return true;
}

/* Before Linux 6.2, a task's hardware events are swapped apart from the others. */
static bool anchor_roots(struct census *census, struct error *err)
{
	for (size_t i = 0; i < census->event_count; i++) {
		const struct counter *counter = &census->counters[i];

		if (counter->state == COUNTER_OPEN && counter->attr.inherit &&
		    event_is_hardware(counter->event))
			return anchor(census, &census->tracker, err) &&
			       anchor(census, counter, err);
	}
	return anchor(census, &census->tracker, err);
}

/* The record of its birth is in a ring by now, and opens its shadow. */
static void shadow_held_task(void *context, uint32_t tid)
{
	struct census *census = context;

	census_drain(census);
	shadows_mark_unstarted(census->shadows, tid);
}

bool census_add_counters(struct census *census, const struct counter *counters, struct error *err)
{
	census->counters = counters;
	if (!anchor_roots(census, err))
		return false;
	for (size_t i = 0; i < census->event_count; i++)
		if (!listen_to(census, RING_EVENTS, &counters[i], err))
			return false;
	if (!ring_set_map(&census->rings, census->machine, err))
		return false;
	if (target_is_attached(census->target)) {
		const struct target_threads *threads = target_threads(census->target);

		vector_for_each(const struct target_thread, thread, threads)
			if (!thread_has_exited(*thread))
				ledger_add_existing(&census->ledger, *thread);
		census->start_ns = clock_now_ns();
	}
	if (!census->needs_shadows)
		return true;
	census->shadows = shadows_new(&census->ledger, counters, census->target);
	target_set_birth_hook(census->target, (struct birth_hook){ shadow_held_task, census });
	return !census->division.uses_ptrace || target_trace(census->target, err);
}

int census_fd(const struct census *census)
{
	return census->epoll_fd;
}

/* Returns whether there was anything. */
static bool copy_ring(struct census *census, struct cpu_ring *each)
{
	const uint8_t *bytes;
	uint32_t size;
	enum ring_result result;

	ring_begin_pass(&each->ring);

	bool has_news = each->ring.head != each->ring.tail;

	/* The kernel tells of a loss only with the next record, of which there may be none. */
	census->lost_records[each->kind] |=
		each->ring.head - each->ring.tail + FULL_RING_SLACK_BYTES > each->ring.data_size;
	while ((result = ring_next(&each->ring, &census->scratch, &bytes, &size)) == RING_RECORD)
		order_add_copy(&census->order, bytes, size);
	/* The children of two attached threads can write to one ring at the same moment. */
	if (result == RING_CORRUPT) {
		census->lost_records[each->kind] = true;
		each->ring.tail = each->ring.head;
	}
	return has_news;
}

static void enter_records(struct census *census)
{
	struct error unused;
	struct record record;

	order_end_round(&census->order);
	while (source_next(&census->order.source, &record, &unused) == SOURCE_RECORD) {
		bool is_trackers = record.event < TRACKER_EVENTS;
		bool is_stranger = record.type == PERF_RECORD_FORK && !census->tracker.attr.inherit;

		if (record.type == PERF_RECORD_LOST)
			census->lost_records[is_trackers ? RING_TASKS : RING_EVENTS] = true;
		else if (!is_stranger && is_trackers != (record.type == PERF_RECORD_READ))
			ledger_add_record(&census->ledger, &record, record.event - TRACKER_EVENTS);
		if (census->shadows && is_trackers)
			shadows_follow(census->shadows, &record);
	}
}

void census_drain(struct census *census)
{
	struct epoll_event ready[64];
	bool has_news = true;

	while (epoll_wait(census->epoll_fd, ready, ARRAY_SIZE(ready), 0) == ARRAY_SIZE(ready))
		continue;
	/* A pass that finds nothing lets out all that the earlier ones found. */
	for (int pass = 0; has_news && pass < MOST_PASSES; pass++) {
		has_news = false;
		vector_for_each(struct cpu_ring, each, &census->rings.all)
			has_news |= copy_ring(census, each);
		enter_records(census);
	}
}

void census_set_paused(struct census *census, bool is_paused)
{
	if (census->shadows)
		shadows_set_paused(census->shadows, is_paused);
}

bool census_catch_up(struct census *census, struct error *err)
{
	struct reading reading;

	census_drain(census);
	enter_records(census);
	if (census->shadows)
		shadows_read(census->shadows);
	if (!reading_take(&census->tracker, &reading, err))
		return false;
	census->lost_records[RING_TASKS] |= reading.lost != 0;
	return true;
}

bool census_take(struct census *census, size_t event, struct reading *reading, struct error *err)
{
	const struct counter *counter = &census->counters[event];
	struct roots *roots = &census->roots[event];

	if (counter_is_system_wide(counter))
		return reading_take(counter, reading, err);
	roots->len = 0;
	vector_for_each(const struct descriptor, descriptor, &counter->descriptors) {
		uint32_t tid = (uint32_t)descriptor->place.tid;

		if (!reading_take_one(counter, descriptor, reading, err))
			return false;
		if (reading->was_evicted)
			return true;
		if (!roots->len || vector_last(roots)->tid != tid)
			vector_push(roots, (struct root){ tid });
		share_add_cpu(&vector_last(roots)->share, reading->value, reading->enabled_ns,
			      reading->running_ns);
	}
	*reading = (struct reading){ 0 };
	vector_for_each(const struct root, root, roots) {
		struct reading part = share_reading(root->share);

		reading_add(reading, &part);
	}
	if (!reading->enabled_ns && !counter->is_attached)
		reading->status = READING_NOT_COUNTED;
	return true;
}

void census_divide(const struct census *census, struct counts *counts)
{
	counts_attribute(counts,
			 &(struct attribution_request){
				 .kind = census->division.kind,
				 .pattern = census->division.pattern,
				 .ledger = &census->ledger,
				 .roots = census->roots,
				 .is_shadowed = census->shadows != NULL,
				 .is_traced = census->division.uses_ptrace,
				 .is_attached = target_is_attached(census->target),
				 .lacked_descriptors = census->shadows &&
						       shadows_lacked_descriptors(census->shadows),
				 .cpu_count = target_cpus(census->target)->len,
				 .start_ns = census->start_ns,
				 .lost_tasks = census->lost_records[RING_TASKS],
				 .lost_counts = census->lost_records[RING_EVENTS],
			 });
}
