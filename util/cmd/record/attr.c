/* Turns the recorder's options into perf_event_attr, as evsel__config() does in perf. */
#include "cmd/record/attr.h"

#include <time.h>

#include "arch/registers.h"
#include "code/unwind/call_chain.h"
#include "pmu/host/sysctl.h"

/* The fields of every record. IDENTIFIER lets different layouts share a ring and a file. */
#define ID_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)
#define UNWIND_FIELDS (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define HIGHEST_PRECISE_LEVEL 3
/*
 * By itself the kernel wakes the reader thread only when half of a ring is full. Each wakeup costs
 * the workload an interrupt or two.
 */
#define BYTES_PER_WAKEUP (256 * 1024)

static struct perf_event_attr common_attr(const struct event *event)
{
	struct perf_event_attr attr = event->attr;

	/* A clock that pmt can read too, to date the lines of JIT maps and to end open waits. */
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.sample_type |= ID_FIELDS | PERF_SAMPLE_IP;
	attr.sample_id_all = 1;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			   PERF_FORMAT_LOST;
	return attr;
}

static void add_callchain(struct callchain_param param, struct perf_event_attr *attr)
{
	const struct register_map *registers = arch_registers(ARCH_HOST);
	int64_t depth = PERF_MAX_STACK_DEPTH;

	/* The limit is spelled out, so that a reader knows which chains have met it. */
	sysctl_read(SYSCTL_MAX_STACK, &depth);
	attr->sample_max_stack = MIN(depth, CALL_CHAIN_MAX);
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (param.mode != CALLCHAIN_DWARF || !registers)
		return;
	attr->sample_type |= UNWIND_FIELDS;
	attr->sample_regs_user = registers->sample_mask;
	attr->sample_stack_user = param.copy_bytes;
	attr->wakeup_events = BYTES_PER_WAKEUP / param.copy_bytes;
}

struct perf_event_attr attr_for_sampling(const struct attr_options *options,
					 const struct event *event, struct notes *notes)
{
	struct perf_event_attr attr = common_attr(event);
	bool is_tracepoint = attr.type == PERF_TYPE_TRACEPOINT;
	bool is_frequency = sample_rate_apply(options->rate, event, &attr, notes);

	/*
	 * With PERF_SAMPLE_PERIOD, a software event at a fixed period is sampled at every hit. That
	 * suits only a tracepoint of period 1, one hit of which may count many, as of nanoseconds.
	 */
	if (is_frequency || (is_tracepoint && attr.sample_period == 1))
		attr.sample_type |= PERF_SAMPLE_PERIOD;
	if (is_tracepoint)
		attr.sample_type |= PERF_SAMPLE_RAW;
	if (event->precise_max)
		attr.precise_ip = HIGHEST_PRECISE_LEVEL;
	if (options->callchain.mode != CALLCHAIN_NONE)
		add_callchain(options->callchain, &attr);
	return attr;
}

struct perf_event_attr attr_for_leader(struct perf_event_attr attr)
{
	attr.sample_type |= PERF_SAMPLE_READ;
	attr.read_format |= PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	return attr;
}

/* A member only counts. It keeps the fields of a sample, but a tracepoint's data is the leader's.
 */
struct perf_event_attr attr_for_member(struct perf_event_attr attr)
{
	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_RAW;
	attr.sample_period = 0;
	attr.freq = attr.precise_ip = attr.wakeup_events = 0;
	return attr;
}

struct perf_event_attr attr_without_group(struct perf_event_attr attr)
{
	if (attr_reads_group(&attr) || attr_is_member(&attr))
		attr.sample_type |= PERF_SAMPLE_PERIOD;
	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_READ;
	attr.read_format &= ~(uint64_t)(PERF_FORMAT_GROUP | PERF_FORMAT_ID);
	return attr;
}

/* The tracker wakes the reader thread for each record, so that /proc is read while a task lives. */
struct perf_event_attr attr_for_tracker(const struct event *dummy)
{
	struct perf_event_attr attr = common_attr(dummy);

	attr.sample_period = 1;
	attr.mmap = attr.mmap2 = attr.build_id = 1;
	attr.comm = attr.comm_exec = attr.task = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = 1;
	return attr;
}

/* A backup sample keeps only the instruction pointer of user mode, and may take just 56 bytes. */
struct perf_event_attr attr_for_backup(struct perf_event_attr attr)
{
	const struct register_map *registers = arch_registers(ARCH_HOST);

	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = 0;
	attr.sample_regs_user = UINT64_C(1) << registers->numbers[registers->pc].perf;
	attr.exclude_callchain_user = 1;
	if (attr.exclude_kernel) {
		attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER);
		attr.sample_regs_user = 0;
	}
	attr.wakeup_events = 0;
	return attr;
}

struct perf_event_attr attr_without_samples(struct perf_event_attr attr)
{
	attr.sample_type &= ID_FIELDS;
	attr.sample_period = attr.read_format = 0;
	attr.sample_regs_user = attr.sample_stack_user = attr.wakeup_events = attr.freq = 0;
	return attr;
}

struct perf_event_attr attr_as_recorded(struct perf_event_attr attr)
{
	if (attr.sample_type & PERF_SAMPLE_STACK_USER)
		attr.sample_max_stack = CALL_CHAIN_MAX;
	attr.sample_type &= ~(uint64_t)UNWIND_FIELDS;
	attr.sample_regs_user = 0;
	attr.sample_stack_user = 0;
	return attr_without_group(attr);
}

/* Simulated samples have no times, so readers keep the order of the file. */
struct perf_event_attr attr_for_simulation(const struct event *event)
{
	return (struct perf_event_attr){
		.type = event->attr.type,
		.size = sizeof(struct perf_event_attr),
		.config = event->attr.config,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_PERIOD,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}
