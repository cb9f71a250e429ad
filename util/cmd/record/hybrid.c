/* Tells, from the tracker's times on each CPU, how long tasks ran on each kind of core. */
#include "cmd/record/hybrid.h"

/* The tracker may follow more threads than are sampled. */
static bool is_sampled(const struct counter *counter, pid_t tid)
{
	vector_for_each(const struct counter_fd, counter_fd, &counter->fds)
		if (counter_fd->tid == tid)
			return true;
	return false;
}

/* The tracker needs no counter, so on each CPU it runs for the tasks' time on that CPU. */
struct counter_value totals_on_own_cores(const struct sampler *sampler,
					 const struct counter *counter, struct counter_value totals)
{
	const struct counter *tracker = vector_last(&sampler->counters);
	const struct pmu *pmu = counter->event->pmu;
	uint64_t own_ns = 0, elsewhere_ns = 0;

	if (!pmu_is_tied_to_cpus(pmu) || counter_is_system_wide(counter))
		return totals;
	vector_for_each(const struct counter_fd, counter_fd, &tracker->fds) {
		struct counter_value value;
		struct error ignored;

		if (!is_sampled(counter, counter_fd->tid))
			continue;
		if (!counter_read_one(tracker, counter_fd, &value, &ignored))
			return totals;
		if (cpuset_has(&pmu->cpus, counter_fd->cpu))
			own_ns += value.running_ns;
		else
			elsewhere_ns += value.running_ns;
	}
	if (elsewhere_ns)
		totals.enabled_ns = MAX(MIN(own_ns, totals.enabled_ns), totals.running_ns);
	totals.elsewhere_ns = elsewhere_ns;
	return totals;
}
