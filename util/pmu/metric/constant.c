/* The constants of formulas, such as #smt_on, which come from the machine. */
#include "base/str.h"
#include "pmu/host/topology.h"
#include "pmu/host/tsc.h"
#include "pmu/metric/plan_private.h"

static double slots_of(struct host *host, const struct pmu_metric_set *from)
{
	vector_for_each(const struct pmu, pmu, host_pmus(host))
		if ((from->pmu ? pmu == from->pmu : pmu->is_core) && pmu_capability(pmu, "slots"))
			return (double)pmu_capability(pmu, "slots");
	return 0;
}

/* A hybrid's E-cores have one thread each, whatever its P-cores have. */
static bool has_smt(struct host *host, const struct pmu_metric_set *from)
{
	return host_smt_is_on(host) && !(from->pmu && str_equal(from->pmu->name, "cpu_atom"));
}

static bool find_number(struct planner *planner, const struct pmu_metric_set *from,
			const char *name, double *value)
{
	struct host *host = planner->host;

	if (str_equal_nocase(name, "smt_on"))
		*value = has_smt(host, from);
	else if (str_equal_nocase(name, "core_wide"))
		*value = planner->request->core_wide;
	else if (str_equal_nocase(name, "system_wide"))
		*value = planner->request->system_wide;
	else if (str_equal_nocase(name, "cpus"))
		*value = (double)host_online_cpus(host)->len;
	else if (str_equal_nocase(name, "slots"))
		*value = slots_of(host, from);
	else if (str_equal_nocase(name, "tsc_hz"))
		*value = tsc_hz(host);
	else if (str_equal_nocase(name, "has_pmem"))
		*value = topology_has_pmem(host);
	else if (str_equal_nocase(name, "threads_per_core"))
		*value = topology_count(host, host_online_cpus(host)).most_threads;
	else if (str_equal_nocase(name, "cores_per_socket"))
		*value = topology_count(host, host_online_cpus(host)).cores_per_socket;
	else if (str_equal_nocase(name, "dies_per_socket"))
		*value = topology_count(host, host_online_cpus(host)).dies_per_socket;
	else
		return false;
	return true;
}

bool constant_resolve(struct planner *planner, const struct pmu_metric_set *from, const char *name,
		      struct formula *value)
{
	const struct cpuset *cpus = planner->request->cpus;

	*value = (struct formula){ FORMULA_NUMBER };
	if (str_equal_nocase(name, "elapsed")) {
		value->kind = FORMULA_ELAPSED;
	} else if (str_equal_nocase(name, "sockets")) {
		value->kind = FORMULA_SOCKETS;
		value->number = topology_count(planner->host,
					       cpus ? cpus : host_online_cpus(planner->host))
					.sockets;
	} else if (!find_number(planner, from, name, &value->number)) {
		error_set(planner->err, 0, "unknown constant '#%s'", name);
		return error_hint(planner->err,
				  "there are #elapsed, #cpus, #sockets, #cores_per_socket, "
				  "#dies_per_socket, #threads_per_core, #smt_on, #core_wide, "
				  "#system_wide, #tsc_hz, #has_pmem and #slots");
	}
	if (str_equal_nocase(name, "slots") && !value->number)
		return error_set(planner->err, 0, "#slots is unknown: no PMU here has caps/slots");
	if (str_equal_nocase(name, "tsc_hz") && !value->number)
		return error_set(planner->err, 0, "#tsc_hz is unknown: this CPU has no TSC");
	return true;
}
