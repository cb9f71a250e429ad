/* Evaluates metrics over counts, and finds the bottleneck of a TopDown tree. */
#include "cmd/stat/metrics.h"

#include <stdio.h>

#include "base/str.h"
#include "cmd/stat/bottleneck.h"
#include "cmd/stat/hybrid.h"
#include "pmu/metric/plan_private.h"

/* Counters are started and read one after another, so their times differ a little. */
#define ALL_OF_THE_TIME 0.99

struct row_source {
	const struct counts *counts;
	const struct aggr_row *row;
	uint32_t pmu_mask; /* the core PMUs whose counts are read */
	const struct event_name *on_pmus; /* an event on those PMUs; NULL if all are read */
};

/* The fraction of an event's time that was spent on the source's core PMUs. */
static double part_on_pmus(const struct row_source *source, const struct stat_value *whole)
{
	struct stat_value there = counts_value_on(source->counts, source->row, source->on_pmus,
						  source->pmu_mask);

	if (there.enabled_ns >= whole->enabled_ns)
		return 1;
	return (double)there.enabled_ns / (double)whole->enabled_ns;
}

static struct metric_count read_row(const void *context, size_t index)
{
	const struct row_source *source = context;
	const struct event_list *list = source->counts->events;
	const struct event_name *name = &list->names.at[index];
	struct stat_value value = counts_value_on(source->counts, source->row, name,
						  source->pmu_mask);

	if (value.status != COUNT_COUNTED)
		return (struct metric_count){ .missing = value.facts.reason ? value.facts.reason :
									      "not counted" };

	double count = value.spread ? value.spread->mean : (double)value.count;

	if (source->on_pmus && event_is_clock(&list->events.at[name->first]))
		count *= part_on_pmus(source, &value);
	return (struct metric_count){ count, .scaled = value.scaled,
				      .user_only = value.facts.user_only,
				      .covers = value.facts.pmu_mask ? NULL : value.facts.covers };
}

static uint32_t pmu_mask_of(const struct counts *counts, const struct event_name *name)
{
	uint32_t pmu_mask = 0;

	name_events_for_each(i, name)
		pmu_mask |= counts->facts[i].pmu_mask;
	return pmu_mask;
}

/* Whether `part` picks one PMU's event out of `whole`, as cpu_core/cycles/ does out of cycles. */
static bool is_part_of(const struct event_list *list, const struct event_name *part,
		       const struct event_name *whole)
{
	const struct perf_event_attr *attr = &list->events.at[part->first].attr;

	name_events_for_each(i, whole)
		if (part->count < whole->count && list->events.at[i].attr.type == attr->type &&
		    list->events.at[i].attr.config == attr->config)
			return true;
	return false;
}

/* Whether the formula compares one core PMU with the others on purpose. */
static bool compares_pmus(const struct counts *counts, const struct ids *inputs)
{
	const struct event_name *names = counts->events->names.at;

	vector_for_each(const uint32_t, a, inputs) {
		vector_for_each(const uint32_t, b, inputs) {
			uint32_t ours = pmu_mask_of(counts, &names[*a]);
			uint32_t theirs = pmu_mask_of(counts, &names[*b]);

			if (is_part_of(counts->events, &names[*a], &names[*b]) ||
			    (names[*a].count == 1 && names[*b].count == 1 && ours != theirs))
				return true;
		}
	}
	return false;
}

/* A formula uses the core PMUs that have all its events. */
static struct row_source choose_pmus(const struct metric_plan *plan, size_t owner,
				     const struct counts *counts, const struct aggr_row *row)
{
	struct row_source whole = { counts, row, ALL_CORE_PMUS }, source = whole;
	SCOPED(ids) inputs = { 0 };

	vector_for_each(const struct metric_input, input, &plan->inputs) {
		const struct event_name *name = &counts->events->names.at[input->name];

		if (input->owner != owner || !pmu_mask_of(counts, name))
			continue;
		vector_push(&inputs, input->name);
		source.pmu_mask &= pmu_mask_of(counts, name);
		name_events_for_each(i, name)
			if (counts->facts[i].covers)
				source.on_pmus = name;
	}
	return source.on_pmus && !compares_pmus(counts, &inputs) ? source : whole;
}

/*
 * Whether the formula has an event, other than a clock, that also counted on other cores. Only a
 * clock can be reduced to the time on some core PMUs.
 */
static bool takes_other_cores(const struct metric_plan *plan, size_t owner,
			      const struct row_source *source)
{
	const struct counts *counts = source->counts;

	if (!source->on_pmus)
		return false;
	vector_for_each(const struct metric_input, input, &plan->inputs) {
		const struct event_name *name = &counts->events->names.at[input->name];

		if (input->owner != owner || pmu_mask_of(counts, name) ||
		    event_is_clock(&counts->events->events.at[name->first]))
			continue;

		struct stat_value whole = counts_value(counts, source->row, name);

		if (whole.count && part_on_pmus(source, &whole) < ALL_OF_THE_TIME)
			return true;
	}
	return false;
}

/* System-wide time passes on idle CPUs too, so there the share is taken from cycles. */
static void find_share(struct metric_result *result, const struct metric_plan *plan,
		       const struct row_source *source, const struct stat_value *there)
{
	const struct counts *counts = source->counts;

	if (plan->has_cycles) {
		const struct event_name *name = &counts->events->names.at[plan->cycles];
		int64_t all = counts_value(counts, source->row, name).count;
		int64_t own = counts_value_on(counts, source->row, name, source->pmu_mask).count;

		result->share_of = all ? "cycles" : NULL;
		result->share = all ? 100 * (double)own / (double)all : 0;
	} else if (there->whole_ns) {
		result->share_of = "time";
		result->share = 100 * (double)there->enabled_ns / (double)there->whole_ns;
	}
}

/* Whether one row holds a count that its neighbours' CPUs have a part in. */
static bool is_wider_than_rows(const struct counts *counts, const struct event_name *name)
{
	vector_for_each(const struct aggr_row, row, &counts->rows)
		if (aggr_is_by_cpu(row->mode) && row->raw[name->first].status == COUNT_UNSUPPORTED)
			return true;
	return false;
}

/* Why a table's formula would set counts of different CPUs or tasks against each other, or NULL. */
static const char *find_scope_conflict(const struct metric_plan *plan, size_t owner,
				       const struct counts *counts, const struct aggr_row *row)
{
	bool has_shared = false, has_own = false;

	vector_for_each(const struct metric_input, input, &plan->inputs) {
		const struct event_name *name = &counts->events->names.at[input->name];
		const char *covers = counts->facts[name->first].covers;
		bool is_shared = id_is(covers, COVERS_SYSTEM) || id_is(covers, COVERS_NODE);

		if (input->owner != owner)
			continue;
		if (is_shared && aggr_is_by_cpu(row->mode) && is_wider_than_rows(counts, name))
			return "its counters are shared by several rows; use --per-socket";
		has_shared |= is_shared;
		has_own |= !is_shared && event_is_hardware(&counts->events->events.at[name->first]);
	}
	return has_shared && has_own && !plan->covers_machine ?
		       "it sets the whole system's counts against the cores', so it needs -a" :
		       NULL;
}

static struct metric_result compute_result(const struct metric_plan *plan, size_t index,
					   const struct counts *counts, const struct aggr_row *row)
{
	const struct chosen_metric *chosen = &plan->chosen.at[index];
	struct row_source chosen_pmus = choose_pmus(plan, index, counts, row);
	struct metric_source source = { read_row, &chosen_pmus,
					(double)counts->outcome.elapsed_ns / NS_PER_SECOND,
					aggr_is_by_cpu(row->mode) };
	struct metric_result result = { chosen, metric_evaluate(plan, chosen, &source) };
	const char *conflict = chosen->set && result.value.covers ?
				       find_scope_conflict(plan, index, counts, row) :
				       NULL;
	SCOPED(strbuf) cores = { 0 };

	if (conflict) {
		result.value = (struct metric_value){ 0 };
		snprintf(result.value.reason, sizeof(result.value.reason), "%s", conflict);
	}
	result.mixes_cores = takes_other_cores(plan, index, &chosen_pmus);
	if (chosen->pmu)
		strbuf_add_text(&cores, chosen->pmu);
	else if (chosen_pmus.on_pmus)
		hybrid_describe_pmus(chosen_pmus.pmu_mask, counts, &cores);
	snprintf(result.cores, sizeof(result.cores), "%s", strbuf_text(&cores));
	if (chosen->pmu && chosen_pmus.on_pmus) {
		struct stat_value there = counts_value(counts, row, chosen_pmus.on_pmus);

		result.is_idle = there.is_idle;
		if (chosen->in_tree)
			find_share(&result, plan, &chosen_pmus, &there);
	}
	return result;
}

/* The nodes of a tree are in several groups, whose times differ a little. */
static void unify_shares(struct metric_results *results)
{
	vector_for_each(struct metric_result, result, results) {
		if (result > results->at && metrics_share_tree(result[-1].chosen, result->chosen)) {
			result->share = result[-1].share;
			result->share_of = result[-1].share_of;
		}
	}
}

static int compare_results(const void *left, const void *right)
{
	const struct metric_result *a = left, *b = right;

	return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->chosen, b->chosen);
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

static void drop_unshown(struct metric_results *results)
{
	size_t kept = 0;

	vector_for_each(const struct metric_result, result, results)
		if (result->chosen->is_asked_for || result->is_under_bottleneck)
			results->at[kept++] = *result;
	results->len = kept;
}

void metric_results_compute(struct metric_results *results, const struct metric_plan *plan,
			    const struct counts *counts, const struct aggr_row *row)
{
	results->len = 0;
	for (size_t i = 0; i < plan->chosen.len; i++)
		vector_push(results, compute_result(plan, i, counts, row));
	unify_shares(results);
	vector_sort(results, compare_results);
	bottleneck_mark(results);
	drop_unshown(results);
	link_totals(results);
}

void metric_results_release(struct metric_results *results)
{
	vector_release(results);
}

static void note_missing(const struct metric_results *results, const char *reason,
			 struct notes *notes)
{
	SCOPED(strings) missing = { 0 };
	SCOPED(strbuf) names = { 0 };

	vector_for_each(const struct metric_result, result, results)
		if (!result->value.is_available && str_equal(result->value.reason, reason))
			vector_push(&missing, result->chosen->metric->name);
	note_join_names(&missing, &names);
	notes_add(notes, NOTE_PARTIAL, "no value", "no value for %s: %s", strbuf_text(&names),
		  reason);
}

static bool has_value_elsewhere(const struct metric_results *results,
				const struct metric_result *idle)
{
	vector_for_each(const struct metric_result, result, results)
		if (result->chosen->pmu && result->chosen->pmu != idle->chosen->pmu &&
		    result->value.is_available)
			return true;
	return false;
}

static void note_caveat(const struct metric_result *result, struct notes *notes)
{
	const struct metric_term *term = result->chosen->caveat;
	struct note *note =
		term ? notes_add(notes, NOTE_PARTIAL, "metric caveat", "%s", term->caveat) : NULL;

	if (note && term->hint)
		note_hint(note, "%s", term->hint);
}

/* The total has a value, so nothing else says why the rows have none. */
static void note_scope_conflicts(const struct metric_plan *plan, const struct counts *counts,
				 struct notes *notes)
{
	for (size_t i = 0; i < plan->chosen.len; i++) {
		const char *why = find_scope_conflict(plan, i, counts, &counts->rows.at[1]);

		if (why && plan->chosen.at[i].set && plan->chosen.at[i].is_asked_for)
			notes_add(notes, NOTE_PARTIAL, "no value", "no value for %s: %s",
				  plan->chosen.at[i].metric->name, why);
	}
}

static void note_trees(const struct metric_plan *plan, const struct metric_results *results,
		       struct notes *notes)
{
	vector_for_each(const struct metric_result, result, results) {
		if (result->is_tree_unsound)
			notes_add(
				notes, NOTE_WRONG, "unsound TopDown",
				"level 1 does not add up to 100%%, so no bottleneck is named{: the "
				"run may be too short or uneven for counters that take turns}");
		if (plan->descends && result->chosen->in_tree && result->value.scaled)
			notes_add(notes, NOTE_PARTIAL, "TopDown multiplexing",
				  "the levels took turns on the counters; --drill counts each "
				  "throughout a run of its own");
	}
}

void metrics_note_path(const struct metric_plan *plan, struct counts *counts)
{
	SCOPED(metric_results) results = { 0 };
	SCOPED(strbuf) path = { 0 };

	metric_results_compute(&results, plan, counts, counts_total(counts));
	vector_for_each(const struct metric_result, result, &results)
		if (result->is_bottleneck)
			strbuf_add_item(&path, result->chosen->metric->parent ? " > " : "; ",
					result->chosen->metric->name);
	if (path.len)
		notes_add(&counts->notes, NOTE_INFO, "bottleneck",
			  "the path to the bottleneck is %s", path.at);
}

void metrics_add_notes(const struct metric_plan *plan, const struct counts *counts,
		       struct notes *notes)
{
	SCOPED(metric_results) results = { 0 };
	SCOPED(strbuf) negative = { 0 };
	SCOPED(strings) mismeasured = { 0 };
	SCOPED(strbuf) names = { 0 };

	notes_append(notes, &plan->notes);
	metric_results_compute(&results, plan, counts, counts_total(counts));
	note_trees(plan, &results, notes);
	vector_for_each(const struct metric_result, result, &results) {
		/* Metrics with one reason give the same note, which is kept once. */
		if (result->is_idle && has_value_elsewhere(&results, result))
			continue;
		if (result->value.is_available && result->mixes_cores)
			notes_add(notes, NOTE_PARTIAL, "approximate metric",
				  "%s is approximate{: its hardware events count on %s alone, and "
				  "its other events on every core}",
				  result->chosen->metric->name, result->cores);
		note_caveat(result, notes);
		if (!result->value.is_available)
			note_missing(&results, result->value.reason, notes);
		else if (result->value.is_mismeasured && !result->value.is_negative)
			vector_push(&mismeasured, result->chosen->metric->name);
		else if (result->value.is_negative)
			strbuf_add_item(&negative, ", ", result->chosen->metric->name);
	}
	if (counts->rows.len > 1)
		note_scope_conflicts(plan, counts, notes);
	if (mismeasured.len) {
		note_join_names(&mismeasured, &names);
		notes_add(notes, NOTE_WRONG, "mismeasured metric",
			  "%s came out far above 100%%{, so the counts or the vendor's estimate "
			  "behind it do not hold for this run}",
			  names.at);
	}
	if (negative.len)
		notes_add(notes, NOTE_WRONG, "negative metric",
			  "%s came out below 0, so the counts behind it disagree", negative.at);
}

void metric_add_record_event(const struct chosen_metric *chosen, struct strbuf *out)
{
	const char *event = chosen->metric->record;
	/* A vendor's event may ask for precise samples. */
	bool is_precise = str_ends_with(event, ":P");

	if (chosen->pmu)
		strbuf_printf(out, "%s/%.*s/%s", chosen->pmu, (int)strlen(event) - 2 * is_precise,
			      event, is_precise ? "P" : "");
	else
		strbuf_add_text(out, event);
}

struct counter_source {
	const struct event_list *events;
	const struct counter *counters;
	const struct counter **failed;
};

/* Returns a dummy count, to find out which counters a formula reads. */
static struct metric_count read_counters(const void *context, size_t index)
{
	const struct counter_source *source = context;
	const struct event_name *name = &source->events->names.at[index];

	name_events_for_each(i, name)
		if (source->counters[i].state == COUNTER_OPEN)
			return (struct metric_count){ .count = 1 };
	if (!*source->failed)
		*source->failed = &source->counters[name->first];
	return (struct metric_count){ .missing = source->counters[name->first].reason };
}

bool metrics_check_counters(const struct metric_plan *plan, const struct event_list *events,
			    const struct counter *counters, struct error *err)
{
	const struct counter *failed = NULL;
	struct metric_source source = { read_counters,
					&(struct counter_source){ events, counters, &failed }, 1 };

	/* Backwards, so that the error is about the first metric. */
	for (size_t i = plan->chosen.len; i-- > 0;) {
		if (chosen_metric_defect(&plan->chosen.at[i]))
			continue;
		failed = NULL;
		metric_evaluate(plan, &plan->chosen.at[i], &source);
		if (!failed)
			return true;
	}
	if (!failed)
		return true;
	counter_error(failed, err);
	return error_prefix(err, "cannot measure %s",
			    plan->chosen.at[0].in_tree ? "TopDown" :
							 plan->chosen.at[0].metric->name);
}
