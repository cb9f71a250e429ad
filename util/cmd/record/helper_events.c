/* Decides which helper events a sampler needs, and opens them. */
#include "cmd/record/helper_events.h"

#include <sys/resource.h>

#include "cmd/record/attr.h"
#include "pmu/counter/open.h"
#include "pmu/host/privilege.h"

/* Descriptors that helpers leave free, for the output and the sampled binaries. */
#define SPARE_DESCRIPTORS 64

/* The kernel gives out the lowest free descriptor, so the last one tells how many are in use. */
static bool leaves_descriptors(const struct counter *counter)
{
	return (uint64_t)vector_last(&counter->fds)->fd + SPARE_DESCRIPTORS <
	       limit_read(RLIMIT_NOFILE).soft;
}

static bool open_one(struct helper_events *all, const struct helper_events_request *request,
		     struct helper_event wanted, struct perf_event_attr attr)
{
	const struct event *event = request->sampled[wanted.event].event;
	SCOPED(open_targets) targets = { 0 };

	target_list_open_targets(request->target, event->pmu, wanted.kind != HELPER_ANCHOR,
				 &targets);
	target_prepare_attr(request->target, &targets, true, &attr);
	attr.enable_on_exec &= helper_runs_from_start(&wanted);
	attr.inherit &= wanted.kind != HELPER_ANCHOR;
	attr.pinned = attr.exclusive = 0;
	if (!counter_open(&wanted.counter, &(struct counter_request){ event, attr, &targets },
			  request->host) ||
	    !leaves_descriptors(&wanted.counter)) {
		counter_release(&wanted.counter);
		return false;
	}
	vector_push(all, wanted);
	return true;
}

static void close_from(struct helper_events *all, size_t first)
{
	while (all->len > first)
		counter_release(&all->at[--all->len].counter);
}

/*
 * Only clocks and hardware events can have a backup: two other software events that fire at one
 * spot share their sample's data. A backup also takes one of the PMU's few counters, and fewer
 * still are precise.
 */
static bool can_be_backed_up(const struct helper_events_request *request)
{
	size_t hardware_terms = 0;

	for (size_t i = 0; i < request->sampled_count; i++) {
		const struct counter *counter = &request->sampled[i];

		if (event_is_clock(counter->event) || counter->attr.context_switch)
			continue;
		if (!event_is_hardware(counter->event) || counter->attr.precise_ip)
			return false;
		hardware_terms += !counter->event->continues_term;
	}
	return hardware_terms <= 1 && request->sampled->attr.sample_type & PERF_SAMPLE_STACK_USER;
}

/* The sampled events share their rings, so either all have a backup or none has. */
static void open_backups(struct helper_events *all, const struct helper_events_request *request)
{
	size_t first = all->len;

	for (uint32_t i = 0; i < request->sampled_count; i++) {
		const struct perf_event_attr *attr = &request->sampled[i].attr;

		if (!attr->context_switch &&
		    !open_one(all, request, (struct helper_event){ HELPER_BACKUP, i },
			      attr_for_backup(*attr))) {
			close_from(all, first);
			return;
		}
	}
}

static void open_fast_clock(struct helper_events *all, const struct helper_events_request *request,
			    uint32_t event)
{
	struct perf_event_attr attr = request->sampled[event].attr;

	attr.sample_freq *= FAST_CLOCK_FACTOR;
	if (attr.freq && attr.sample_freq <= sample_rate_limit_hz())
		open_one(all, request, (struct helper_event){ HELPER_FAST_CLOCK, event }, attr);
}

/*
 * The sampled event could write these counts itself, but a task writes to every CPU's ring from
 * wherever it exits. That would corrupt a ring to which its own CPU is writing a sample.
 *
 * To switch between two tasks, the kernel may swap their events, and then swaps counts like this
 * one back by their place in a list. The first task's list is in another order, hence the anchor.
 */
static void open_exit_count(struct helper_events *all, const struct helper_events_request *request,
			    uint32_t event)
{
	struct perf_event_attr anchor = attr_without_samples(request->sampled[event].attr);
	struct perf_event_attr attr = anchor;
	size_t first = all->len;

	attr.inherit_stat = 1;
	if (!open_one(all, request, (struct helper_event){ HELPER_ANCHOR, event }, anchor) ||
	    !open_one(all, request, (struct helper_event){ HELPER_EXIT_COUNT, event }, attr))
		close_from(all, first);
}

/* A clock has no exit count: its anchor would restart the timer at each switch of threads. */
static void open_switches(struct helper_events *all, const struct helper_events_request *request,
			  uint32_t event)
{
	struct perf_event_attr attr = attr_without_samples(request->sampled[event].attr);

	attr.config = PERF_COUNT_SW_DUMMY;
	attr.context_switch = 1;
	if (!request->sampled[request->sampled_count - 1].attr.context_switch)
		open_one(all, request, (struct helper_event){ HELPER_SWITCHES, event }, attr);
}

/* Another hardware event would take a counter, and a period of 1 leaves nothing unsampled. */
static bool is_worth_counting_by_task(const struct counter *counter)
{
	return counter->attr.type == PERF_TYPE_SOFTWARE &&
	       (counter->attr.freq || counter->attr.sample_period > 1);
}

void helper_events_open(struct helper_events *all, const struct helper_events_request *request)
{
	const struct counter *sampled = request->sampled;

	/* A helper's samples would lack the counts of the group. */
	for (size_t i = 0; i < request->sampled_count; i++)
		if (attr_reads_group(&sampled[i].attr))
			return;
	if (can_be_backed_up(request))
		open_backups(all, request);
	if (!sampled->attr.inherit)
		return;
	for (uint32_t i = 0; i < request->sampled_count; i++) {
		if (!event_is_clock(sampled[i].event))
			continue;
		if (request->has_default_rate && !sampled[i].event->attr.sample_period)
			open_fast_clock(all, request, i);
		open_switches(all, request, i);
		return;
	}
	for (uint32_t i = 0; i < request->sampled_count; i++) {
		if (is_worth_counting_by_task(&sampled[i])) {
			open_exit_count(all, request, i);
			return;
		}
	}
}

void helper_events_release(struct helper_events *all)
{
	close_from(all, 0);
	vector_release(all);
}

const struct helper_event *helper_events_find(const struct helper_events *all,
					      enum helper_kind kind, uint32_t event)
{
	vector_for_each(const struct helper_event, helper, all)
		if (helper->kind == kind && helper->event == event)
			return helper;
	return NULL;
}
