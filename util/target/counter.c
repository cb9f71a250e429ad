#include "target/counter.h"

#include <sys/resource.h>

#include "host/perf_fd.h"
#include "host/setting.h"
#include "target/diagnosis.h"
#include "target/ladder.h"

/* For the files that pmt opens after its counters. */
#define SPARE_DESCRIPTORS 8

void counter_close(struct counter *counter)
{
	vector_for_each(const struct descriptor, descriptor, &counter->descriptors)
		close(descriptor->fd);
	vector_release(&counter->descriptors);
}

/* Opens the places that are not open yet. Returns 0, or the errno that stopped it. */
static int open_places(struct counter *counter, const struct counter_request *request,
		       uint32_t *kernel_size)
{
	while (counter->descriptors.len < request->places->len) {
		size_t i = counter->descriptors.len;
		struct place place = request->places->at[i];
		int leader_fd = request->leader ? request->leader->descriptors.at[i].fd : -1;
		struct perf_event_attr attr = counter->attr;
		int fd = perf_fd_open(&attr, place.tid, place.cpu, leader_fd);
		int cause = errno;

		*kernel_size = attr.size;
		if (fd >= 0)
			vector_push(&counter->descriptors, (struct descriptor){ fd, place });
		else if (cause != EMFILE || !limit_raise(RLIMIT_NOFILE))
			return cause;
	}
	return 0;
}

static bool opens_alone(struct perf_event_attr attr, struct place place)
{
	attr.disabled = 1;
	OWNED_FD int fd = perf_fd_open(&attr, place.tid, place.cpu, -1);

	return fd >= 0;
}

/* A refusal for lack of privilege shows as much: the exclude bits were all that it objected to. */
static bool opens_at_all_levels(struct perf_event_attr attr, struct place place)
{
	attr.exclude_user = attr.exclude_kernel = attr.exclude_hv = 0;
	return opens_alone(attr, place) || errno == EACCES;
}

/* Tells a bad event from a bad group or a bad way to sample, by trying it without each. */
static void try_variants(const struct counter_request *request, struct place place,
			 struct refusal *refusal)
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
}

static struct refusal investigate(const struct counter *counter,
				  const struct counter_request *request, int cause,
				  struct machine *machine)
{
	const struct event *event = counter->event;
	size_t opened = counter->descriptors.len;
	struct refusal refusal = {
		.cause = cause,
		.attr = counter->attr,
		.is_hardware = event_is_hardware(event),
		.is_system_wide = places_are_system_wide(request->places),
	};

	if (cause == EMFILE) {
		refusal.descriptor_limit = limit_read(RLIMIT_NOFILE).soft;
		refusal.descriptors_needed =
			refusal.descriptor_limit + SPARE_DESCRIPTORS +
			(1 + request->counters_to_follow) * request->places->len - opened;
		return refusal;
	}
	/* Where sysfs is not mounted, an empty list proves nothing. */
	if (refusal.is_hardware && !machine_has_core_pmu(machine) && machine_pmus(machine)->len) {
		refusal.lacks_pmu = true;
		refusal.hypervisor = machine_hypervisor(machine);
	} else if (cause == EINVAL || cause == EOPNOTSUPP || cause == E2BIG) {
		try_variants(request, request->places->at[opened], &refusal);
		refusal.needs_all_levels = cause == EINVAL && counter->fell_back_to_user &&
					   event->pmu && !event->pmu->is_core &&
					   !refusal.opens_alone && !refusal.opens_for_counting;
		refusal.cannot_exclude = cause == EINVAL && event->levels_given && event->pmu &&
					 !event->pmu->is_core &&
					 opens_at_all_levels(refusal.attr,
							     request->places->at[opened]);
	}
	if (cause == EINVAL && counter->attr.freq)
		setting_read(SETTING_MAX_SAMPLE_RATE, &refusal.max_sample_rate);
	if (cause == EACCES || cause == EPERM || cause == ENOSYS || refusal.needs_all_levels) {
		refusal.permissions = permissions_read();
		refusal.is_intercepted = refusal.permissions.privileges.has_seccomp_filter &&
					 perf_fd_open_is_intercepted();
	}
	return refusal;
}

static bool counter_refuse(struct counter *counter, struct obstacle obstacle)
{
	counter_close(counter);
	counter->fell_back_to_user = false;
	counter->state = obstacle.state;
	counter->reason = obstacle.reason;
	counter->remedy = obstacle.remedy;
	return false;
}

static bool apply_filter(struct counter *counter)
{
	const char *filter = counter->event->filter;

	vector_for_each(const struct descriptor, descriptor, &counter->descriptors)
		if (filter && !perf_fd_filter(descriptor->fd, filter))
			return counter_refuse(counter, diagnose_filter(counter->event, errno));
	return true;
}

bool counter_open(struct counter *counter, const struct counter_request *request,
		  struct machine *machine)
{
	uint32_t kernel_size = 0;
	int cause;

	*counter = (struct counter){ .event = request->event, .attr = request->attr };
	if (!counter->attr.size)
		counter->attr.size = sizeof(counter->attr);
	if (!request->places->len)
		return counter_refuse(counter,
				      (struct obstacle){
					      COUNTER_UNSUPPORTED,
					      xstrdup("none of the measured CPUs has its PMU") });
	/* Every place gets the same attr, so each step down starts again from the first. */
	while ((cause = open_places(counter, request, &kernel_size)) &&
	       ladder_descend(counter, cause, kernel_size))
		counter_close(counter);
	if (!cause)
		return apply_filter(counter);

	struct refusal refusal = investigate(counter, request, cause, machine);

	counter->opens_alone = refusal.opens_alone;
	return counter_refuse(counter, diagnose_refusal(&refusal));
}

bool counter_probe(struct counter *counter, const struct event *event, struct machine *machine)
{
	const struct pmu *pmu = event->pmu;
	struct place place = { 0, -1 };

	if (pmu && pmu->cpus.len && !pmu->is_core)
		place = (struct place){ -1, pmu->cpus.at[0] };

	struct places places = { &place, 1, 1 };
	struct counter_request request = { .event = event, .attr = event->attr, .places = &places };

	request.attr.disabled = 1;
	counter_open(counter, &request, machine);
	counter_close(counter);
	return counter->state == COUNTER_OPEN;
}

bool counter_start(const struct counter *counter, struct error *err)
{
	if (!counter->attr.disabled || counter->attr.enable_on_exec)
		return true;
	vector_for_each(const struct descriptor, descriptor, &counter->descriptors)
		if (!perf_fd_enable(descriptor->fd))
			return error_set(err, errno, "cannot start '%s'", counter->event->name);
	return true;
}

void counter_stop(const struct counter *counter)
{
	vector_for_each(const struct descriptor, descriptor, &counter->descriptors)
		perf_fd_disable(descriptor->fd);
}

void counter_release(struct counter *counter)
{
	counter_close(counter);
	free(take(&counter->reason));
	free(take(&counter->remedy));
}

bool counter_error(const struct counter *counter, struct error *err)
{
	error_set(err, 0, "cannot open '%s': %s", counter->event->name, counter->reason);
	if (counter->remedy)
		error_hint(err, "%s", counter->remedy);
	return false;
}
