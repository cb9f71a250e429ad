/* Joins the rows of a query's events, and works out each row's metrics or why it has none. */
#include "cmd/report/group.h"

#include <math.h>

#include "base/clock.h"
#include "base/str.h"
#include "pmu/metric/evaluate.h"

static void list_events(struct report_group *group, size_t first)
{
	const struct profile *profile = group->query->profile;

	for (size_t i = 0; i < profile->events.len; i++) {
		size_t index = (first + i) % profile->events.len;
		const struct profile_event *event = &profile->events.at[index];
		struct group_event added = { index, event, event->name,
					     profile_event_is_unseen(event) };
		unsigned same = 1;

		if (!profile_event_is_shown(event))
			continue;
		for (size_t k = 0; k < index; k++)
			same += str_equal(profile->events.at[k].name, event->name);
		if (same > 1)
			added.name = arena_printf(&group->formulas.arena, "%s#%u", event->name,
						  same);
		vector_push(&group->events, added);
	}
}

static void join_rows(struct report_group *group, struct query *query)
{
	size_t width = query->events.len;
	struct query_rows joined = { 0 };
	SCOPED(interner) seen = { 0 };
	SCOPED(strbuf) key = { 0 };

	vector_for_each(const struct group_event, event, &group->events) {
		struct query_rows *rows = &query->events.at[event->index];

		vector_for_each(const struct query_row, row, rows) {
			strbuf_truncate(&key, 0);
			sort_values_encode(row->values, &key);

			uint32_t id = intern_bytes(&seen, key.at, key.len);
			struct query_row empty = { row->values, .unnamed = row->unnamed,
						   .inlined = row->inlined, .sample = row->sample,
						   .first_node = row->first_node };

			if (id == joined.len)
				vector_push(&joined, event == group->events.at ? *row : empty);
			while (group->costs.len < joined.len * width)
				vector_push(&group->costs, (struct row_costs){ 0 });
			/* NOLINTNEXTLINE(*NullDereference): ids count up from 0 */
			joined.at[id].inlined &= row->inlined;
			group->costs.at[id * width + event->index] =
				(struct row_costs){ row->self, row->total };
		}
		rows->len = 0;
	}
	vector_release(&query->events.at[group->events.at->index]);
	query->events.at[group->events.at->index] = joined;
}

/* The event whose samples this one's periods were read in. A group's leader comes before it. */
static size_t sampled_event(const struct profile *profile, size_t event)
{
	while (event && profile->events.at[event].is_read_by_leader)
		event--;
	return event;
}

static bool is_in_input(const struct profile_input *input, uint32_t event)
{
	for (size_t i = 0; i < input->event_count; i++)
		if (input->events[i].event == event)
			return true;
	return false;
}

static bool share_inputs(const struct profile *profile, uint32_t a, uint32_t b)
{
	vector_for_each(const struct profile_input, input, &profile->inputs)
		if (is_in_input(input, a) != is_in_input(input, b))
			return false;
	return true;
}

/* Notes what keeps two events from being compared. Returns false if no row can have a value. */
static bool check_pair(struct query *query, const char *name, struct formula_event first,
		       struct formula_event second)
{
	const struct profile *profile = query->profile;
	const struct profile_event *a = &profile->events.at[first.event];
	const struct profile_event *b = &profile->events.at[second.event];

	if (sampled_event(profile, first.event) != sampled_event(profile, second.event) &&
	    (a->is_hardware || b->is_hardware) && notes_find(&profile->notes, "multiplexing")) {
		note_hint(notes_add(&query->notes, NOTE_WRONG, "blank metric",
				    "%s is blank: {%s and %s|its events} were sampled apart, and "
				    "counters took turns",
				    name, a->name, b->name),
			  "record only this metric, with 'pmt record -M'");
		return false;
	}
	if (first.limits && second.limits && !str_equal(first.limits, second.limits))
		notes_add(&query->notes, NOTE_WRONG, "unlike events",
			  "%s mixes {%s and %s, which cover|events of} different modes or cores",
			  name, a->name, b->name);
	if (!share_inputs(profile, first.event, second.event))
		notes_add(&query->notes, NOTE_WRONG, "unlike events",
			  "%s mixes {%s and %s, which come|events} from different recordings", name,
			  a->name, b->name);
	return true;
}

static bool check_metric(const struct report_group *group, struct query *query,
			 const struct profile_metric *metric)
{
	const struct profile *profile = query->profile;
	const struct metric_step *previous = NULL;

	metric_inputs_for_each(step, metric)
	{
		const struct profile_event *event = &profile->events.at[step->input.event];

		if (profile_event_is_unseen(event)) {
			notes_add(&query->notes, NOTE_PARTIAL, "blank metric",
				  "%s is blank: %s happens only in the kernel{, which is excluded}",
				  metric->name, event->name);
			return false;
		}
		if (group->by_total && !event->has_stacks) {
			note_hint(notes_add(&query->notes, NOTE_PARTIAL, "blank metric",
					    "%s is blank: %s has no stacks, and so no totals",
					    metric->name, event->name),
				  "leave out --children");
			return false;
		}
		if (previous && !check_pair(query, metric->name, previous->input, step->input))
			return false;
		previous = step;
	}
	return true;
}

static struct cost shown_cost(const struct report_group *group, struct row_costs costs)
{
	return group->by_total ? costs.total : costs.self;
}

/* Whether the event's periods are counts, and not estimates. */
static bool is_exact(const struct profile_event *event)
{
	return profile_event_is_simulated(event) || (event->samples_every_event && !event->lost);
}

static bool has_enough_samples(const struct report_group *group,
			       const struct profile_metric *metric, const struct row_costs *costs)
{
	const struct profile *profile = group->query->profile;

	metric_inputs_for_each(step, metric)
	{
		size_t event = step->input.event;
		struct cost own = shown_cost(group, costs[event]);
		struct cost sampled = shown_cost(group, costs[sampled_event(profile, event)]);

		if (!is_exact(&profile->events.at[event]) &&
		    MAX(own.samples, sampled.samples) < METRIC_MIN_SAMPLES)
			return false;
	}
	return true;
}

static double evaluate(const struct report_group *group, const struct profile_metric *metric,
		       const struct row_costs *costs)
{
	OWNED_MEMORY double *counts = xcalloc(group->query->events.len, sizeof(*counts));

	vector_for_each(const struct group_event, event, &group->events)
		counts[event->index] = (double)shown_cost(group, costs[event->index]).period /
				       (event->event->counts_time ? NS_PER_MS : 1);
	return profile_metric_evaluate(metric, counts);
}

static double unless_mismeasured(struct query *query, const struct profile_metric *metric,
				 double value)
{
	if (!metric->is_topdown_share || !share_is_mismeasured(value))
		return value;
	notes_add(&query->notes, NOTE_WRONG, "mismeasured metric",
		  "%s is blank where it is far outside 0 to 100%%{: it is mismeasured, as the "
		  "counts or the vendor's estimate behind it do not hold there}",
		  metric->name);
	return NAN;
}

static double evaluate_overall(const struct report_group *group,
			       const struct profile_metric *metric)
{
	size_t width = group->query->events.len;
	OWNED_MEMORY struct row_costs *sums = xcalloc(width, sizeof(*sums));

	for (size_t i = 0; i < group->costs.len; i++) {
		cost_add(&sums[i % width].self, group->costs.at[i].self);
		sums[i % width].total = sums[i % width].self;
	}
	return has_enough_samples(group, metric, sums) ? evaluate(group, metric, sums) : NAN;
}

static void evaluate_rows(struct report_group *group, struct query *query, size_t index)
{
	const struct profile_metric *metric = group->metrics.at[index].metric;
	size_t width = query->events.len;

	for (size_t row = 0; row < group->costs.len / width; row++) {
		const struct row_costs *costs = &group->costs.at[row * width];
		double *value = &group->values.at[row * group->metrics.len + index];

		if (!has_enough_samples(group, metric, costs)) {
			note_hint(notes_add(&query->notes, NOTE_INFO, "too few samples",
					    "a metric is blank where an event of it has fewer than "
					    "%d samples",
					    METRIC_MIN_SAMPLES),
				  "record for longer or with a higher -F, or --sort by fewer keys");
			continue;
		}
		*value = evaluate(group, metric, costs);
		if (isnan(*value))
			notes_add(&query->notes, NOTE_INFO, "blank metric",
				  "%s is blank where it divides by 0{, or overflows}",
				  metric->name);
		*value = unless_mismeasured(query, metric, *value);
	}
}

static void add_metrics(struct report_group *group, struct query *query)
{
	size_t rows = group->costs.len / query->events.len;

	vector_for_each(const struct profile_metric, metric, &group->formulas.all) {
		bool is_blank = !check_metric(group, query, metric);
		double overall = is_blank ? NAN : evaluate_overall(group, metric);

		overall = unless_mismeasured(query, metric, overall);
		vector_push(&group->metrics, (struct group_metric){ metric, overall, is_blank });
	}
	while (group->values.len < rows * group->metrics.len)
		vector_push(&group->values, NAN);
	for (size_t i = 0; i < group->metrics.len; i++)
		if (!group->metrics.at[i].is_blank)
			evaluate_rows(group, query, i);
}

static void add_notes(const struct report_group *group, struct query *query)
{
	notes_append(&query->notes, &group->formulas.notes);
	vector_for_each(const struct group_event, event, &group->events) {
		if (group->by_total && !event->event->has_stacks)
			notes_add(&query->notes, NOTE_PARTIAL, "no stacks",
				  "%s has no stacks, and so no totals", event->name);
	}
	if (query->request.graphs && group->events.len > 1 && group->events.at->event->has_stacks)
		notes_add(&query->notes, NOTE_INFO, "graph options", "call graphs are of %s alone",
			  group->events.at->name);
}

static bool hint_at_record(const struct profile *profile, const struct strings *lists,
			   struct error *err)
{
	SCOPED(strbuf) options = { 0 };

	if (!id_is(err->id, ID_NOT_RECORDED) && !id_is(err->id, ID_SMT_UNKNOWN))
		return false;
	metric_lists_quote(lists, &options);
	return error_hint(err, "to record what it needs: pmt record%s%s COMMAND",
			  profile_is_simulated(profile) ? " --simulate" : "", options.at);
}

bool report_group_init(struct report_group *group, struct query *query, size_t first,
		       const struct strings *lists, struct error *err)
{
	group->query = query;
	if (!profile_metrics_resolve(&group->formulas, lists, query->profile, err))
		return hint_at_record(query->profile, lists, err);
	list_events(group, first);
	if (!group->events.len)
		return error_set(err, 0, "the recording has no events to show side by side");
	group->by_total = query->request.totals == TOTALS_FIRST &&
			  query_has_totals(query, group->events.at->index);
	join_rows(group, query);
	add_metrics(group, query);
	add_notes(group, query);
	return true;
}

void report_group_release(struct report_group *group)
{
	profile_metrics_release(&group->formulas);
	vector_release(&group->events);
	vector_release(&group->metrics);
	vector_release(&group->costs);
	vector_release(&group->values);
	*group = (struct report_group){ 0 };
}

double report_group_share(const struct report_group *group, const struct query_row *row,
			  const struct group_event *event)
{
	if (event->is_unseen || (group->by_total && !event->event->has_stacks))
		return NAN;
	return profile_share(
		event->event,
		shown_cost(group, report_group_costs(group, row)[event->index]).period);
}
