/* Sets and restores the calling thread's CPU affinity. */
#include "pmu/host/affinity.h"

bool affinity_move(struct affinity *affinity, const struct cpuset *cpus)
{
	cpu_set_t wanted[AFFINITY_CPUS_MAX / CPU_SETSIZE] = { 0 };

	if (!affinity->is_saved && sched_getaffinity(0, sizeof(wanted), affinity->before) != 0)
		return false;
	affinity->is_saved = true;
	vector_for_each(const int, cpu, cpus)
		CPU_SET_S(*cpu, sizeof(wanted), wanted);
	return sched_setaffinity(0, sizeof(wanted), wanted) == 0;
}

void affinity_release(struct affinity *affinity)
{
	if (affinity->is_saved)
		sched_setaffinity(0, sizeof(affinity->before), affinity->before);
	affinity->is_saved = false;
}
