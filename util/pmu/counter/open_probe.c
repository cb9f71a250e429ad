#include "pmu/counter/open_probe.h"

#include <sys/resource.h>

#include "base/str.h"
#include "pmu/event/slots.h"
#include "pmu/host/perf_fd.h"
#include "pmu/host/sysctl.h"

/* For the files that pmt opens after its counters. */
#define SPARE_DESCRIPTORS 8
/* Haswell wants a period of at least 32, and 128 for one event, as does Broadwell. */
#define HIGHEST_MINIMUM_PERIOD 128
#define INTEL_ANY_THREAD (UINT64_C(1) << 21)

static bool opens_alone(struct perf_event_attr attr, struct open_target place)
{
	attr.disabled = 1;
	OWNED_FD int fd = perf_fd_open(&attr, place.tid, place.cpu, -1);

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
static bool is_offline(struct open_target place)
{
	struct perf_event_attr dummy = { .type = PERF_TYPE_SOFTWARE,
					 .size = PERF_ATTR_SIZE_VER0,
					 .config = PERF_COUNT_SW_DUMMY,
					 .exclude_kernel = 1 };

	return place.cpu >= 0 && !opens_alone(dummy, place) && errno == ENODEV;
}

static uint64_t find_shortest_period(struct perf_event_attr attr, struct open_target place)
{
	for (uint64_t period = 2; !attr.freq && period <= HIGHEST_MINIMUM_PERIOD; period *= 2) {
		if (period <= attr.sample_period)
			continue;
		attr.sample_period = period;
		if (opens_alone(attr, place))
			return period;
	}
	return 0;
}

/* Every core PMU has cycles, so if it refuses those in the same way, the event is not at fault. */
static bool refuses_user_cycles(const struct open_failure *refusal, struct open_target place)
{
	struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE,
					  .size = PERF_ATTR_SIZE_VER0,
					  .config = PERF_COUNT_HW_CPU_CYCLES,
					  .exclude_kernel = 1,
					  .exclude_hv = 1 };

	return !opens_alone(cycles, place) && errno == refusal->cause;
}

static bool are_exclusions_suspect(const struct pmu *pmu, struct open_target place,
				   struct host *host, const struct open_failure *refusal)
{
	if (refusal->cause == EINVAL && refusal->opens_imprecisely && refusal->attr.sample_period &&
	    find_pmu(host, "ibs_op"))
		return true;
	if (refusal->opens_for_counting || refusal->opens_imprecisely)
		return false;
	if (pmu && !pmu->is_core)
		return refusal->cause == EINVAL;
	return refusal->is_hardware && refusal->cause != E2BIG &&
	       refuses_user_cycles(refusal, place);
}

/*
 * Permission is checked first, so an ordinary user cannot try the event with nothing excluded.
 * The exclusions are then blamed only where the PMU is of a kind known to refuse them: one
 * outside the cores, AMD's IBS, which takes the precise samples, or one that refuses even cycles.
 */
static void try_without_exclusions(const struct counter *counter, struct open_target place,
				   struct host *host, struct open_failure *refusal)
{
	struct perf_event_attr attr = refusal->attr;

	attr.exclude_user = attr.exclude_kernel = attr.exclude_hv = 0;
	attr.exclude_idle = attr.exclude_host = attr.exclude_guest = 0;
	if (refusal->opens_alone || memcmp(&attr, &refusal->attr, sizeof(attr)) == 0)
		return;

	const struct pmu *pmu = counter->event->pmu;

	if (counter->fell_back_to_user)
		refusal->needs_all_levels = are_exclusions_suspect(pmu, place, host, refusal);
	else
		refusal->cannot_exclude = opens_alone(attr, place) ||
					  (errno == EACCES &&
					   are_exclusions_suspect(pmu, place, host, refusal));
}

/* Tells a bad event from a bad group or a bad way to sample, by trying it without each. */
static void try_variants(const struct counter_request *request, struct open_target place,
			 struct open_failure *refusal)
{
	struct perf_event_attr counting = request->event->attr, imprecise = refusal->attr;

	counting.size = refusal->attr.size;
	counting.exclude_kernel = refusal->attr.exclude_kernel;
	counting.exclude_hv = refusal->attr.exclude_hv;
	counting.sample_period = 0;
	counting.precise_ip = 0;
	counting.freq = 0;
	imprecise.precise_ip = 0;
	refusal->opens_imprecisely = refusal->attr.precise_ip && opens_alone(imprecise, place);
	refusal->opens_alone = request->leader && opens_alone(refusal->attr, place);
	refusal->opens_for_counting = refusal->attr.sample_period && opens_alone(counting, place);
	if (refusal->opens_for_counting && !refusal->opens_alone)
		refusal->shortest_period = find_shortest_period(refusal->attr, place);
}

/* Where sysfs is not mounted, or could not be read, a list without one proves nothing. */
static bool surely_lacks_pmu(struct host *host)
{
	return !host_has_core_pmu(host) && host_pmus(host)->len && !host_read_error(host)->cause;
}

struct open_failure open_failure_probe(const struct counter *counter,
				       const struct counter_request *request, int cause,
				       struct host *host)
{
	size_t opened = counter->descriptors.len;
	struct open_target place = request->places->at[opened];
	struct open_failure refusal = {
		.cause = cause,
		.attr = counter->attr,
		.is_hardware = event_is_hardware(counter->event),
		.cpu = place.cpu,
		.is_system_wide = open_targets_are_system_wide(request->places),
	};

	if (cause == EMFILE) {
		refusal.descriptor_limit = limit_read(RLIMIT_NOFILE).soft;
		refusal.descriptors_needed =
			refusal.descriptor_limit + SPARE_DESCRIPTORS +
			(1 + request->counters_to_follow) * request->places->len - opened;
		return refusal;
	}
	if (refusal.is_hardware && surely_lacks_pmu(host)) {
		refusal.lacks_pmu = true;
		refusal.hypervisor = host_hypervisor(host);
	} else if (cause == EINVAL && event_needs_slots(counter->event, host) &&
		   (counter->attr.sample_period || !request->leader ||
		    !event_is_slots(request->leader->event, host))) {
		refusal.needs_slots = true;
	} else if (cause == EINVAL || cause == EOPNOTSUPP || cause == E2BIG) {
		try_variants(request, place, &refusal);
		try_without_exclusions(counter, place, host, &refusal);
	} else if (cause == ENODEV) {
		refusal.cpu_is_offline = is_offline(place);
	}
	if (cause == EINVAL && counter->attr.freq)
		sysctl_read(SYSCTL_MAX_SAMPLE_RATE, &refusal.max_sample_rate);
	if (cause == EACCES || cause == EPERM || cause == ENOSYS || refusal.needs_all_levels) {
		refusal.permissions = permissions_read();
		refusal.counts_both_threads = counts_both_threads(&counter->attr, host);
		refusal.is_intercepted = refusal.permissions.privileges.has_seccomp_filter &&
					 perf_fd_open_is_intercepted();
	}
	return refusal;
}
