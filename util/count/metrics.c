#include "count/metrics.h"

#include "base/str.h"

struct scope_source {
	const struct counts *counts;
	const struct scope *scope;
};

static struct metric_count read_scope(const void *context, size_t name)
{
	const struct scope_source *source = context;
	const struct counts *counts = source->counts;
	struct tally tally = counts_tally(counts, source->scope, &counts->events->names.at[name]);

	if (tally.status != READING_COUNTED)
		return (struct metric_count){ .missing = tally.facts.reason ? tally.facts.reason :
									      "not counted" };
	return (struct metric_count){
		.count = tally.spread ? tally.spread->mean : (double)tally.count,
		.scaled = tally.scaled,
		.user_only = tally.facts.user_only,
	};
}

static bool is_child(const struct chosen_metric *node, const struct chosen_metric *parent)
{
	return node->metric->parent && str_equal(node->metric->parent, parent->metric->name);
}

/* Without a threshold, any node competes that stands for lost time: one with code to find. */
static bool is_suspect(const struct metric_result *result)
{
	const struct metric *metric = result->chosen->metric;

	return metric->flag ? result->value.is_flagged : metric->record && result->value.value > 0;
}

/* The largest suspect under `parent`, or at the top. An unknown sibling could be larger still. */
static struct metric_result *find_worst(struct metric_results *results,
					const struct chosen_metric *tree,
					const struct chosen_metric *parent)
{
	struct metric_result *worst = NULL;

	vector_for_each(struct metric_result, result, results) {
		const struct chosen_metric *node = result->chosen;

		if (!metric_is_node(node) || !metrics_share_tree(node, tree) ||
		    !(parent ? is_child(node, parent) : !node->metric->parent))
			continue;
		if (!result->value.is_available)
			return NULL;
		if (is_suspect(result) && (!worst || result->value.value > worst->value.value))
			worst = result;
	}
	return worst;
}

static void mark_bottlenecks(struct metric_results *results)
{
	const struct chosen_metric *tree = NULL;

	vector_for_each(const struct metric_result, result, results) {
		if (!result->chosen->in_tree || (tree && metrics_share_tree(tree, result->chosen)))
			continue;
		tree = result->chosen;
		for (struct metric_result *worst = find_worst(results, tree, NULL); worst;
		     worst = find_worst(results, tree, worst->chosen))
			worst->is_bottleneck = true;
	}
}

static void link_totals(struct metric_results *results)
{
	vector_for_each(const struct metric_result, total, results) {
		if (!total->chosen->in_tree || metric_is_node(total->chosen) ||
		    !total->value.is_available)
			continue;
		vector_for_each(struct metric_result, node, results)
			if (node != total && metrics_share_tree(node->chosen, total->chosen))
				node->total = total;
	}
}

void metric_results_compute(struct metric_results *results, const struct metric_plan *plan,
			    const struct counts *counts, const struct scope *scope)
{
	struct metric_source source = { read_scope, &(struct scope_source){ counts, scope },
					(double)counts->outcome.elapsed_ns / NS_PER_SECOND };

	results->len = 0;
	vector_for_each(const struct chosen_metric, chosen, &plan->chosen) {
		struct metric_result *result = vector_add(results);

		*result = (struct metric_result){ chosen, metric_evaluate(plan, chosen, &source) };
	}
	link_totals(results);
	mark_bottlenecks(results);
}

void metric_results_release(struct metric_results *results)
{
	vector_release(results);
}

static void explain_missing(const struct metric_results *results, const char *reason,
			    struct notes *notes)
{
	SCOPED(strings) missing = { 0 };
	SCOPED(strbuf) names = { 0 };

	vector_for_each(const struct metric_result, result, results)
		if (!result->value.is_available && str_equal(result->value.reason, reason))
			vector_push(&missing, result->chosen->metric->name);
	note_join_names(&missing, &names);
	notes_add(notes, "no value for %s: %s", strbuf_text(&names), reason);
}

void metrics_explain(const struct metric_plan *plan, const struct counts *counts,
		     struct notes *notes)
{
	SCOPED(metric_results) results = { 0 };
	SCOPED(strbuf) negative = { 0 };

	notes_append(notes, &plan->notes);
	metric_results_compute(&results, plan, counts, counts_total(counts));
	vector_for_each(const struct metric_result, result, &results) {
		/* Metrics with one reason give the same note, which is kept once. */
		if (!result->value.is_available)
			explain_missing(&results, result->value.reason, notes);
		else if (result->value.is_negative)
			strbuf_add_item(&negative, ", ", result->chosen->metric->name);
	}
	if (negative.len)
		notes_add(notes, "%s came out below 0, so the counts behind it disagree",
			  negative.at);
}

void metric_add_record_event(const struct chosen_metric *chosen, struct strbuf *out)
{
	if (chosen->pmu)
		strbuf_printf(out, "%s/%s/", chosen->pmu, chosen->metric->record);
	else
		strbuf_add_text(out, chosen->metric->record);
}

struct counter_source {
	const struct event_list *events;
	const struct counter *counters;
	const struct counter **refusal;
};

/* Any count will do, since only what a formula reads is of interest. */
static struct metric_count read_counters(const void *context, size_t index)
{
	const struct counter_source *source = context;
	const struct event_name *name = &source->events->names.at[index];

	name_events_for_each(i, name)
		if (source->counters[i].state == COUNTER_OPEN)
			return (struct metric_count){ .count = 1 };
	if (!*source->refusal)
		*source->refusal = &source->counters[name->first];
	return (struct metric_count){ .missing = source->counters[name->first].reason };
}

bool metrics_check_counters(const struct metric_plan *plan, const struct event_list *events,
			    const struct counter *counters, struct error *err)
{
	const struct counter *refusal = NULL;
	struct metric_source source = { read_counters,
					&(struct counter_source){ events, counters, &refusal }, 1 };

	/* Backwards, so that the error is about the first. */
	for (size_t i = plan->chosen.len; i-- > 0;) {
		refusal = NULL;
		metric_evaluate(plan, &plan->chosen.at[i], &source);
		if (!refusal)
			return true;
	}
	if (!refusal)
		return true;
	counter_error(refusal, err);
	return error_prefix(err, "cannot measure %s",
			    plan->chosen.at[0].in_tree ? "TopDown" :
							 plan->chosen.at[0].metric->name);
}
