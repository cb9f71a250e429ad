#include "sample/auxiliary.h"

#include "arch/registers.h"
#include "sample/rate.h"

static bool open_one(struct auxiliaries *all, const struct auxiliaries_request *request,
		     struct auxiliary wanted, struct perf_event_attr attr)
{
	const struct event *event = request->sampled[wanted.event].event;
	SCOPED(places) places = { 0 };

	target_places(request->target, event->pmu, true, &places);
	target_prepare_attr(request->target, &places, true, &attr);
	attr.enable_on_exec &= wanted.kind == AUXILIARY_EXIT_COUNT;
	attr.pinned = attr.exclusive = 0;
	if (!counter_open(&wanted.counter, &(struct counter_request){ event, attr, &places },
			  request->machine)) {
		counter_release(&wanted.counter);
		return false;
	}
	vector_push(all, wanted);
	return true;
}

static void close_from(struct auxiliaries *all, size_t first)
{
	while (all->len > first)
		counter_release(&all->at[--all->len].counter);
}

/*
 * Two of the kernel's own events that fire at one spot share their sample's data, so only clocks
 * and hardware can be doubled. A PMU has few counters, and fewer that are precise.
 */
static bool can_be_backed_up(const struct auxiliaries_request *request)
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

/* Of user mode it keeps the instruction pointer alone, so that a sample takes some 80 bytes. */
static struct perf_event_attr backup_attr(struct perf_event_attr attr)
{
	const struct register_map *registers = arch_registers(ARCH_HOST);

	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = 0;
	attr.sample_regs_user = UINT64_C(1) << registers->numbers[registers->pc].perf;
	attr.exclude_callchain_user = 1;
	attr.wakeup_events = 0;
	return attr;
}

/* The sampled events share their rings, so either all have a backup or none has. */
static void open_backups(struct auxiliaries *all, const struct auxiliaries_request *request)
{
	size_t first = all->len;

	for (uint32_t i = 0; i < request->sampled_count; i++) {
		const struct perf_event_attr *attr = &request->sampled[i].attr;

		if (!attr->context_switch &&
		    !open_one(all, request, (struct auxiliary){ AUXILIARY_BACKUP, i },
			      backup_attr(*attr))) {
			close_from(all, first);
			return;
		}
	}
}

static void open_fast_clock(struct auxiliaries *all, const struct auxiliaries_request *request,
			    uint32_t event)
{
	struct perf_event_attr attr = request->sampled[event].attr;

	attr.sample_freq *= FAST_CLOCK_FACTOR;
	if (attr.sample_freq <= sample_rate_limit_hz())
		open_one(all, request, (struct auxiliary){ AUXILIARY_FAST, event }, attr);
}

/*
 * The sampled event could write these counts itself, but a task writes to every CPU's ring from
 * wherever it exits. That would corrupt a ring to which its own CPU is writing a sample.
 */
static void open_exit_count(struct auxiliaries *all, const struct auxiliaries_request *request,
			    uint32_t event)
{
	struct perf_event_attr attr = request->sampled[event].attr;

	attr.sample_type &= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			    PERF_SAMPLE_CPU;
	attr.sample_period = attr.read_format = 0;
	attr.sample_regs_user = attr.sample_stack_user = attr.wakeup_events = attr.freq = 0;
	attr.inherit_stat = 1;
	open_one(all, request, (struct auxiliary){ AUXILIARY_EXIT_COUNT, event }, attr);
}

static bool is_clock_at_default_rate(const struct auxiliaries_request *request,
				     const struct counter *counter)
{
	return request->has_default_rate && event_is_clock(counter->event) && counter->attr.freq &&
	       !counter->event->attr.sample_period;
}

/* Another hardware event would take a counter, and a period of 1 leaves nothing unsampled. */
static bool is_worth_counting_by_task(const struct counter *counter)
{
	return counter->attr.type == PERF_TYPE_SOFTWARE &&
	       (counter->attr.freq || counter->attr.sample_period > 1);
}

void auxiliaries_open(struct auxiliaries *all, const struct auxiliaries_request *request)
{
	uint32_t clock = 0, counted = 0;

	if (can_be_backed_up(request))
		open_backups(all, request);
	if (!request->sampled->attr.inherit)
		return;
	while (clock < request->sampled_count &&
	       !is_clock_at_default_rate(request, &request->sampled[clock]))
		clock++;
	if (clock < request->sampled_count)
		open_fast_clock(all, request, clock);
	while (counted < request->sampled_count &&
	       !is_worth_counting_by_task(&request->sampled[counted]))
		counted++;
	if (counted < request->sampled_count)
		open_exit_count(all, request, counted);
}

void auxiliaries_release(struct auxiliaries *all)
{
	close_from(all, 0);
	vector_release(all);
}
