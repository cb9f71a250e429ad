/* Finds out why perf_event_open failed, by opening variants of the event. */
#include "pmu/counter/open_probe.h"

#include <sys/resource.h>

#include "base/str.h"
#include "pmu/event/slots.h"
#include "pmu/host/perf_fd.h"
#include "pmu/host/sysctl.h"

/* For the files that pmt opens after its counters. */
#define SPARE_FDS 8
/* Haswell wants a period of at least 32, and 128 for one event, as does Broadwell. */
#define HIGHEST_MINIMUM_PERIOD 128
#define INTEL_ANY_THREAD (UINT64_C(1) << 21)

static bool opens_alone(struct perf_event_attr attr, struct open_target target)
{
	attr.disabled = 1;
	OWNED_FD int fd = perf_fd_open(&attr, target.tid, target.cpu, -1);

	return fd >= 0;
}

static const struct pmu *find_pmu(struct host *host, const char *name)
{
	vector_for_each(const struct pmu, pmu, host_pmus(host))
		if (str_equal(pmu->name, name))
			return pmu;
	return NULL;
}

static bool counts_both_threads(const struct perf_event_attr *attr, struct host *host)
{
	const struct pmu *core = find_pmu(host, "cpu");

	return attr->type == PERF_TYPE_RAW && attr->config & INTEL_ANY_THREAD && core &&
	       pmu_format_named(core, "any");
}

/* ENODEV also stands for a feature that the CPU lacks, but no CPU lacks the dummy event. */
static bool is_offline(struct open_target target)
{
	struct perf_event_attr dummy = { .type = PERF_TYPE_SOFTWARE,
					 .size = PERF_ATTR_SIZE_VER0,
					 .config = PERF_COUNT_SW_DUMMY,
					 .exclude_kernel = 1 };

	return target.cpu >= 0 && !opens_alone(dummy, target) && errno == ENODEV;
}

static uint64_t find_shortest_period(struct perf_event_attr attr, struct open_target target)
{
	for (uint64_t period = 2; !attr.freq && period <= HIGHEST_MINIMUM_PERIOD; period *= 2) {
		if (period <= attr.sample_period)
			continue;
		attr.sample_period = period;
		if (opens_alone(attr, target))
			return period;
	}
	return 0;
}

/* Every core PMU has cycles, so if cycles:u fails in the same way, the event is not at fault. */
static bool user_cycles_fail_too(const struct open_failure *failure, struct open_target target)
{
	struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE,
					  .size = PERF_ATTR_SIZE_VER0,
					  .config = PERF_COUNT_HW_CPU_CYCLES,
					  .exclude_kernel = 1,
					  .exclude_hv = 1 };

	return !opens_alone(cycles, target) && errno == failure->cause;
}

static bool are_exclusions_suspect(const struct pmu *pmu, struct open_target target,
				   struct host *host, const struct open_failure *failure)
{
	if (failure->cause == EINVAL && failure->opens_imprecisely && failure->attr.sample_period &&
	    find_pmu(host, "ibs_op"))
		return true;
	if (failure->opens_for_counting || failure->opens_imprecisely)
		return false;
	if (pmu && !pmu->is_core)
		return failure->cause == EINVAL;
	return failure->is_hardware && failure->cause != E2BIG &&
	       user_cycles_fail_too(failure, target);
}

/*
 * Tests whether the exclude_* bits caused the failure. An ordinary user gets EACCES without them,
 * which proves nothing. They are then suspected only on a PMU that is known to reject them: an
 * uncore PMU, AMD's IBS, which takes the precise samples, or one that fails even cycles:u.
 */
static void try_without_exclusions(const struct counter *counter, struct open_target target,
				   struct host *host, struct open_failure *failure)
{
	struct perf_event_attr attr = failure->attr;

	attr.exclude_user = attr.exclude_kernel = attr.exclude_hv = 0;
	attr.exclude_idle = attr.exclude_host = attr.exclude_guest = 0;
	if (failure->opens_alone || memcmp(&attr, &failure->attr, sizeof(attr)) == 0)
		return;

	const struct pmu *pmu = counter->event->pmu;

	if (counter->fell_back_to_user)
		failure->needs_all_levels = are_exclusions_suspect(pmu, target, host, failure);
	else
		failure->cannot_exclude = opens_alone(attr, target) ||
					  (errno == EACCES &&
					   are_exclusions_suspect(pmu, target, host, failure));
}

/* Retries the event without precise_ip, without its group and without sampling. */
static void try_variants(const struct counter_request *request, struct open_target target,
			 struct open_failure *failure)
{
	struct perf_event_attr counting = request->event->attr, imprecise = failure->attr;

	counting.size = failure->attr.size;
	counting.exclude_kernel = failure->attr.exclude_kernel;
	counting.exclude_hv = failure->attr.exclude_hv;
	counting.sample_period = 0;
	counting.precise_ip = 0;
	counting.freq = 0;
	imprecise.precise_ip = 0;
	failure->opens_imprecisely = failure->attr.precise_ip && opens_alone(imprecise, target);
	failure->opens_alone = request->leader && opens_alone(failure->attr, target);
	failure->opens_for_counting = failure->attr.sample_period && opens_alone(counting, target);
	if (failure->opens_for_counting && !failure->opens_alone)
		failure->shortest_period = find_shortest_period(failure->attr, target);
}

/* An empty or unreadable sysfs does not prove that there is no core PMU. */
static bool surely_lacks_pmu(struct host *host)
{
	return !host_has_core_pmu(host) && host_pmus(host)->len && !host_read_error(host)->cause;
}

struct open_failure open_failure_probe(const struct counter *counter,
				       const struct counter_request *request, int cause,
				       struct host *host)
{
	size_t opened = counter->fds.len;
	struct open_target target = request->targets->at[opened];
	struct open_failure failure = {
		.cause = cause,
		.attr = counter->attr,
		.is_hardware = event_is_hardware(counter->event),
		.cpu = target.cpu,
		.is_system_wide = open_targets_are_system_wide(request->targets),
	};

	if (cause == EMFILE) {
		failure.fd_limit = limit_read(RLIMIT_NOFILE).soft;
		failure.fds_needed = failure.fd_limit + SPARE_FDS +
				     (1 + request->counters_to_follow) * request->targets->len -
				     opened;
		return failure;
	}
	if (failure.is_hardware && surely_lacks_pmu(host)) {
		failure.lacks_pmu = true;
		failure.hypervisor = host_hypervisor(host);
	} else if (cause == EINVAL && event_needs_slots(counter->event, host) &&
		   (counter->attr.sample_period || !request->leader ||
		    !event_is_slots(request->leader->event, host))) {
		failure.needs_slots = true;
	} else if (cause == EINVAL || cause == EOPNOTSUPP || cause == E2BIG) {
		try_variants(request, target, &failure);
		try_without_exclusions(counter, target, host, &failure);
	} else if (cause == ENODEV) {
		failure.cpu_is_offline = is_offline(target);
	}
	if (cause == EINVAL && counter->attr.freq)
		sysctl_read(SYSCTL_MAX_SAMPLE_RATE, &failure.max_sample_rate);
	if (cause == EACCES || cause == EPERM || cause == ENOSYS || failure.needs_all_levels) {
		failure.permissions = permissions_read();
		failure.counts_both_threads = counts_both_threads(&counter->attr, host);
		failure.is_intercepted = failure.permissions.privileges.has_seccomp_filter &&
					 perf_fd_open_is_intercepted();
	}
	return failure;
}
