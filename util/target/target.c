#include "target/target.h"

#include <sys/resource.h>

#include "host/privilege.h"
#include "target/signals.h"
#include "target/workload.h"

struct target {
	struct machine *machine;
	struct signals signals;
	struct workload workload;
	uint64_t descriptor_limit; /* the soft one, as pmt was given it */
	VECTOR(struct pollfd) watched; /* the signals, then the caller's descriptors */
};

struct target *target_new(const struct target_request *request, struct machine *machine,
			  struct error *err)
{
	OWNED(target) *target = xcalloc(1, sizeof(*target));

	target->machine = machine;
	target->descriptor_limit = limit_read(RLIMIT_NOFILE).soft;
	if (!signals_capture(&target->signals, err) ||
	    !workload_fork(&target->workload, request->argv, &target->signals, err))
		return NULL;
	/* Only now, because a workload that uses select() relies on the low limit. */
	limit_raise(RLIMIT_NOFILE);
	return take(&target);
}

void target_free(struct target *target)
{
	struct error ignored;

	if (!target)
		return;
	if (target->workload.state == WORKLOAD_RUNNING)
		target_wait(target, NULL, 0, NO_DEADLINE, &ignored);
	workload_release(&target->workload);
	signals_release(&target->signals);
	limit_set_soft(RLIMIT_NOFILE, target->descriptor_limit);
	vector_release(&target->watched);
	free(target);
}

pid_t target_pid(const struct target *target)
{
	return target->workload.pid;
}

const char *target_program(const struct target *target)
{
	return target->workload.path;
}

void target_places(struct target *target, const struct pmu *pmu, bool per_cpu,
		   struct places *places)
{
	bool tied = pmu && pmu->cpus.len;
	pid_t tid = tied && !pmu->is_core ? -1 : target_pid(target);

	/* The kernel schedules a task's event only on those CPUs that have its PMU. */
	if (!per_cpu && tid != -1) {
		vector_push(places, (struct place){ tid, -1 });
		return;
	}

	const struct cpuset *online = machine_online_cpus(target->machine);

	vector_for_each(const int, cpu, online)
		if (!tied || cpuset_has(&pmu->cpus, *cpu))
			vector_push(places, (struct place){ tid, *cpu });
}

void target_prepare_attr(const struct target *target, const struct places *places, bool is_leader,
			 struct perf_event_attr *attr)
{
	bool on_tasks = !places_are_system_wide(places);

	attr->disabled = is_leader;
	attr->enable_on_exec = is_leader && on_tasks && target->workload.state == WORKLOAD_HELD;
	attr->inherit = on_tasks;
}

bool target_start(struct target *target, struct error *err)
{
	struct stop_request request;

	while (signals_next(&target->signals, &request)) {
		if (signals_is_muted(&target->signals, request.signal))
			continue;
		workload_cancel(&target->workload, request.signal);
		return error_set(err, 0, "interrupted before '%s' started",
				 target->workload.argv[0]);
	}
	return workload_start(&target->workload, err);
}

/* Many programs take a second Ctrl-C to mean "skip the clean-up", so each must arrive once. */
static void forward_signals(const struct target *target)
{
	struct stop_request request;

	while (signals_next(&target->signals, &request))
		if (!request.to_group || getpgid(target_pid(target)) != getpgrp())
			kill(target_pid(target), request.signal);
}

/* Returns as ppoll() does, and sets `revents` in `fds` and in the first of `target->watched`. */
static int poll_until(struct target *target, struct pollfd *fds, size_t fd_count,
		      uint64_t deadline_ns)
{
	uint64_t now_ns = clock_now_ns();
	uint64_t left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
	struct timespec left = { (time_t)(left_ns / NS_PER_SECOND),
				 (long)(left_ns % NS_PER_SECOND) };

	target->watched.len = 0;
	vector_push(&target->watched, (struct pollfd){ target->signals.fd, POLLIN, 0 });
	for (size_t i = 0; i < fd_count; i++)
		vector_push(&target->watched, (struct pollfd){ fds[i].fd, fds[i].events, 0 });

	int ready = ppoll(target->watched.at, target->watched.len,
			  deadline_ns == NO_DEADLINE ? NULL : &left, NULL);

	for (size_t i = 0; i < fd_count; i++)
		fds[i].revents = target->watched.at[i + 1].revents;
	return ready;
}

enum target_wake target_wait(struct target *target, struct pollfd *fds, size_t fd_count,
			     uint64_t deadline_ns, struct error *err)
{
	while (target->workload.state != WORKLOAD_ENDED) {
		int ready = poll_until(target, fds, fd_count, deadline_ns);

		if (ready < 0 && errno != EINTR) {
			error_set(err, errno, "cannot wait for '%s'", target->workload.argv[0]);
			return TARGET_FAILED;
		}
		if (ready == 0)
			return TARGET_DEADLINE;
		if (target->watched.at[0].revents) {
			ready--;
			forward_signals(target);
			if (!workload_check(&target->workload, err))
				return TARGET_FAILED;
		}
		if (ready > 0 && target->workload.state != WORKLOAD_ENDED)
			return TARGET_READABLE;
	}
	return TARGET_ENDED;
}

const struct target_outcome *target_outcome(const struct target *target)
{
	return &target->workload.outcome;
}
