/* Calls perf_event_open for each thread and CPU of a counter, and retries with fallbacks. */
#include "pmu/counter/open.h"

#include <sys/resource.h>

#include "pmu/counter/open_fallback.h"
#include "pmu/counter/open_probe.h"
#include "pmu/event/slots.h"
#include "pmu/host/perf_fd.h"

/* The leader's fd for `target`, or -1 if that task had exited. `*next` walks the leader's fds. */
static int next_leader_fd(const struct counter *leader, struct open_target target, size_t *next)
{
	if (*next == leader->fds.len)
		return -1;

	const struct counter_fd *counter_fd = &leader->fds.at[*next];

	if (counter_fd->tid != target.tid || counter_fd->cpu != target.cpu)
		return -1;
	++*next;
	return counter_fd->fd;
}

/* Returns a descriptor, or -1 with errno. */
static int open_one(const struct counter *counter, struct open_target target, int leader_fd,
		    uint32_t *kernel_size)
{
	struct perf_event_attr attr = counter->attr;
	int fd = perf_fd_open(&attr, target.tid, target.cpu, leader_fd);
	int cause = errno;

	if (fd < 0 && cause == EMFILE && limit_raise(RLIMIT_NOFILE))
		return perf_fd_open(&attr, target.tid, target.cpu, leader_fd);
	*kernel_size = attr.size;
	errno = cause;
	return fd;
}

/* Opens every target, and counts exited tasks in `skipped`. Returns 0 or an errno value. */
static int open_all(struct counter *counter, const struct counter_request *request,
		    uint32_t *kernel_size, size_t *skipped)
{
	const struct counter *leader = request->leader;
	size_t next = 0;

	*skipped = 0;
	vector_for_each(const struct open_target, target, request->targets) {
		int leader_fd = leader ? next_leader_fd(leader, *target, &next) : -1;
		bool is_gone = leader && leader_fd < 0;
		int fd = is_gone ? -1 : open_one(counter, *target, leader_fd, kernel_size);

		if (fd >= 0)
			vector_push(&counter->fds,
				    (struct counter_fd){ fd, target->tid, target->cpu });
		else if (is_gone || errno == ESRCH)
			++*skipped;
		else
			return errno;
	}
	return 0;
}

static bool apply_filter(struct counter *counter)
{
	const char *filter = counter->event->filter;

	vector_for_each(const struct counter_fd, counter_fd, &counter->fds)
		if (filter && !perf_fd_filter(counter_fd->fd, filter))
			return counter_set_error(counter, diagnose_filter(counter->event, errno));
	return true;
}

bool counter_open(struct counter *counter, const struct counter_request *request, struct host *host)
{
	uint32_t kernel_size = 0;
	size_t skipped;
	int cause;

	*counter = (struct counter){ .event = request->event, .attr = request->attr };
	if (!counter->attr.size)
		counter->attr.size = sizeof(counter->attr);
	counter->has_no_cpu = !request->targets->len;
	if (counter->has_no_cpu)
		return counter_set_error(
			counter,
			(struct open_error){ COUNTER_UNSUPPORTED,
					     xstrdup("none of the measured CPUs has its PMU") });
	/* All targets need the same attr, so each fallback starts again from the first. */
	while ((cause = open_all(counter, request, &kernel_size, &skipped)) &&
	       counter_fallback(counter, cause, kernel_size))
		counter_close(counter);
	if (skipped == request->targets->len)
		return counter_set_error(counter, (struct open_error){
							  COUNTER_FAILED,
							  xstrdup("the task has exited already") });
	if (!cause)
		return apply_filter(counter);

	/* Drop `skipped` targets, so that the one that failed is at index `fds.len`. */
	struct open_targets left = { request->targets->at + skipped,
				     request->targets->len - skipped };
	struct counter_request failed = *request;

	failed.targets = &left;

	struct open_failure failure = open_failure_probe(counter, &failed, cause, host);

	counter->opens_alone = failure.opens_alone;
	return counter_set_error(counter, diagnose_open_failure(&failure));
}

struct open_target counter_probe_target(const struct pmu *pmu)
{
	if (pmu_is_uncore(pmu))
		return (struct open_target){ -1, pmu->cpus.at[0] };
	return (struct open_target){ 0, -1 };
}

void counter_open_slots(struct counter *slots, struct event *event, struct counter_request *request,
			struct host *host)
{
	struct counter_request leading = *request;

	if (!event_needs_slots(request->event, host))
		return;
	*event = event_slots_for(request->event);
	leading.event = event;
	leading.attr.config = event->attr.config;
	counter_release(slots);
	if (!counter_open(slots, &leading, host))
		return;
	request->leader = slots;
	request->attr.disabled = request->attr.enable_on_exec = 0;
	request->attr.pinned = request->attr.exclusive = 0;
}

bool counter_probe(struct counter *counter, const struct event *event, struct host *host)
{
	struct open_target target = counter_probe_target(event->pmu);
	struct open_targets targets = { &target, 1, 1 };
	struct counter_request request = { .event = event,
					   .attr = event->attr,
					   .targets = &targets };
	SCOPED(counter) slots = { 0 };
	struct event slots_event;

	request.attr.disabled = 1;
	counter_open_slots(&slots, &slots_event, &request, host);
	counter_open(counter, &request, host);
	counter_close(counter);
	return counter->state == COUNTER_OPEN;
}
