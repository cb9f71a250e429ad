/* The table of changes to an attr that are tried after perf_event_open fails. */
#include "pmu/counter/open_fallback.h"

#include "base/str.h"
#include "pmu/host/sysctl.h"

/* The kernel lowers perf_event_max_sample_rate by itself when interrupts take too long. */
static void lower_frequency(struct counter *counter)
{
	int64_t limit_hz;

	if (!counter->attr.freq || !sysctl_read(SYSCTL_MAX_SAMPLE_RATE, &limit_hz) ||
	    limit_hz <= 0 || counter->attr.sample_freq <= (uint64_t)limit_hz)
		return;
	counter->attr.sample_freq = (uint64_t)limit_hz;
	counter->lowered_freq = true;
}

/* PERF_FORMAT_LOST needs Linux 6.0. Without it, only PERF_RECORD_LOST tells of losses. */
static void drop_lost_count(struct counter *counter)
{
	counter->dropped_lost_count |= !!(counter->attr.read_format & PERF_FORMAT_LOST);
	counter->attr.read_format &= ~(uint64_t)PERF_FORMAT_LOST;
}

/* attr.build_id needs Linux 5.12. Without it, MMAP2 records carry a device and an inode. */
static void drop_build_ids(struct counter *counter)
{
	counter->attr.build_id = 0;
}

static void lower_precision(struct counter *counter)
{
	if (!counter->event->precise_max || !counter->attr.precise_ip)
		return;
	counter->attr.precise_ip--;
	/* Dropping PERF_FORMAT_LOST did not help, so ask for it again. */
	if (counter->dropped_lost_count)
		counter->attr.read_format |= PERF_FORMAT_LOST;
}

static void drop_kernel_level(struct counter *counter)
{
	if (counter->event->levels_given || counter->attr.exclude_kernel)
		return;
	counter->attr.exclude_kernel = 1;
	counter->attr.exclude_hv = 1;
	counter->fell_back_to_user = true;
	if (counter->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		counter->attr.exclude_callchain_kernel = 1;
}

/* A sample in user mode has no kernel frames, yet asking for them needs the privilege. */
static void drop_kernel_frames(struct counter *counter)
{
	if (counter->attr.exclude_kernel && counter->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		counter->attr.exclude_callchain_kernel = 1;
}

static bool pmu_name_starts(const struct counter *counter, const char *prefix)
{
	return counter->event->pmu && str_after(counter->event->pmu->name, prefix);
}

/* Apple's PMUs cannot count guests, and their driver wants to be told not to. */
static void drop_guests(struct counter *counter)
{
	if (pmu_name_starts(counter, "apple_") && !counter->attr.exclude_host)
		counter->attr.exclude_guest = 1;
}

/* Before Linux 6.6, a generic event cannot name an Arm core PMU, so use the raw code. */
static void use_arm_code(struct counter *counter)
{
	static const struct {
		uint32_t generic, code;
		const char *alias; /* listed if the core has the event */
	} codes[] = {
		{ PERF_COUNT_HW_CPU_CYCLES, 0x11, "cpu_cycles" },
		{ PERF_COUNT_HW_INSTRUCTIONS, 0x08, "inst_retired" },
		{ PERF_COUNT_HW_CACHE_REFERENCES, 0x04, "l1d_cache" },
		{ PERF_COUNT_HW_CACHE_MISSES, 0x03, "l1d_cache_refill" },
		{ PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0x21, "br_retired" },
		{ PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0x0c, "pc_write_retired" },
		{ PERF_COUNT_HW_BRANCH_MISSES, 0x10, "br_mis_pred" },
		{ PERF_COUNT_HW_BUS_CYCLES, 0x1d, "bus_cycles" },
		{ PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, 0x23, "stall_frontend" },
		{ PERF_COUNT_HW_STALLED_CYCLES_BACKEND, 0x24, "stall_backend" },
	};
	const struct event *event = counter->event;

	if (!pmu_name_starts(counter, "armv") || event->attr.config <= UINT32_MAX)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		if (event_is(event, PERF_TYPE_HARDWARE, codes[i].generic) &&
		    pmu_alias_named(event->pmu, codes[i].alias)) {
			counter->attr.type = event->pmu->type;
			counter->attr.config = codes[i].code;
			return;
		}
	}
}

/* An old kernel does not say which bit it rejects, so the newest feature is dropped first. */
static const struct fallback {
	int causes[2];
	void (*apply)(struct counter *counter);
} fallbacks[] = {
	{ { EACCES, EPERM }, drop_kernel_level }, { { EACCES, EPERM }, drop_kernel_frames },
	{ { EOPNOTSUPP }, lower_precision },	  { { EINVAL }, lower_frequency },
	{ { EINVAL }, drop_lost_count },	  { { EINVAL }, drop_build_ids },
	{ { EINVAL, ENOENT }, use_arm_code },	  { { EINVAL, ENOENT }, lower_precision },
	{ { EOPNOTSUPP }, drop_guests },
};

/* Shrinks attr.size to the kernel's, but only if every field that is cut off is zero. */
static bool shrink_attr(struct perf_event_attr *attr, uint32_t kernel_size)
{
	const uint8_t *bytes = (const uint8_t *)attr;

	if (kernel_size < PERF_ATTR_SIZE_VER0 || kernel_size >= attr->size)
		return false;
	for (size_t i = kernel_size; i < sizeof(*attr); i++)
		if (bytes[i])
			return false;
	attr->size = kernel_size;
	return true;
}

bool counter_fallback(struct counter *counter, int cause, uint32_t kernel_size)
{
	const struct perf_event_attr failed = counter->attr;

	if (cause == E2BIG)
		return shrink_attr(&counter->attr, kernel_size);
	for (const struct fallback *fallback = fallbacks;
	     fallback < fallbacks + ARRAY_SIZE(fallbacks); fallback++) {
		if (cause != fallback->causes[0] && cause != fallback->causes[1])
			continue;
		fallback->apply(counter);
		if (memcmp(&counter->attr, &failed, sizeof(failed)) != 0)
			return true;
	}
	return false;
}
