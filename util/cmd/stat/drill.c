/* Reruns the command to count the children of the bottleneck, until it has no more. */
#include "cmd/stat/drill.h"

#include "cmd/stat/metrics.h"
#include "cmd/stat/multipass.h"

static void want_names_of(const struct metric_plan *plan, const struct chosen_metric *chosen,
			  bool *is_wanted)
{
	SCOPED(ids) names = { 0 };

	metric_plan_add_names(plan, chosen, &names);
	vector_for_each(const uint32_t, name, &names)
		is_wanted[*name] = true;
}

/* A threshold may name a child, as that of Retiring names Heavy operations. */
static void want_children_of(const struct metric_plan *plan, const struct chosen_metric *parent,
			     bool *is_wanted)
{
	vector_for_each(const struct chosen_metric, node, &plan->chosen)
		if (metric_is_child(node, parent, parent))
			want_names_of(plan, node, is_wanted);
}

/* Wants the uncounted names of the metrics that would be shown now, and tells if there are any. */
static bool find_wanted(const struct metric_plan *plan, const struct counts *counts,
			bool *is_wanted)
{
	const struct event_list *events = counts->events;
	SCOPED(metric_results) shown = { 0 };

	for (size_t i = 0; i < events->names.len; i++)
		is_wanted[i] = i < plan->first_name || (plan->has_cycles && i == plan->cycles);
	metric_results_compute(&shown, plan, counts, counts_total(counts));
	vector_for_each(const struct metric_result, result, &shown) {
		want_names_of(plan, result->chosen, is_wanted);
		if (metric_awaits_verdict(result) && !result->chosen->metric->parent)
			want_children_of(plan, result->chosen, is_wanted);
	}
	for (size_t i = 0; i < events->names.len; i++)
		is_wanted[i] &= counts->facts[events->names.at[i].first].is_unplanned;
	return memchr(is_wanted, 1, events->names.len);
}

bool drill_count(const struct run_request *request, struct host *host, struct run_result *result,
		 struct error *err)
{
	const struct metric_plan *plan = request->producer.context;
	OWNED_MEMORY bool *is_wanted = xcalloc(request->counters.events->names.len, sizeof(bool));
	struct multipass multipass = { request, host, result };

	if (!multipass_begin(&multipass, err))
		return false;
	while (find_wanted(plan, &result->counts, is_wanted))
		if (!multipass_add(&multipass, is_wanted, err))
			return false;
	multipass_end(&multipass);
	return true;
}
