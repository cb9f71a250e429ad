/* Pairs the rows of two queries, and tests each change against noise. */
#include "cmd/diff/diff.h"

#include <math.h>

#include "base/str.h"

static struct cost *new_costs(struct diff *diff, const struct diff_event *pair)
{
	return arena_alloc(&diff->arena, noise_runs(&pair->events.noise) * sizeof(struct cost));
}

/* Finds or adds the diff's row for `row`. `seen` gives the index of each in `pair`. */
static struct diff_row *find_row(struct diff *diff, struct diff_event *pair, struct interner *seen,
				 const struct query_row *row)
{
	struct sort_value paired[MAX_SORT_KEYS];
	struct sort_values values = { paired, row->values.len };
	SCOPED(strbuf) key = { 0 };

	for (size_t i = 0; i < values.len; i++) {
		paired[i] = row->values.at[i];
		if (diff->order.keys[i]->is_function)
			paired[i].text = event_pair_function_name(paired[i].text, &diff->arena);
	}
	sort_values_encode(values, &key);

	uint32_t id = intern_bytes(seen, key.at, key.len);

	if (id == pair->rows.len) {
		for (size_t i = 0; i < values.len; i++)
			paired[i].text = arena_strdup(&diff->arena, paired[i].text);
		values.at = arena_copy(&diff->arena, paired, values.len * sizeof(*paired));
		vector_push(&pair->rows, (struct diff_row){ values, new_costs(diff, pair) });
	}
	return &pair->rows.at[id];
}

static void add_run(struct diff *diff, struct diff_event *pair, struct interner *seen,
		    const struct query *query, size_t event, uint32_t run)
{
	vector_for_each(const struct query_row, row, &query->events.at[event])
		cost_add(&find_row(diff, pair, seen, row)->by_run[run],
			 query->request.totals == TOTALS_FIRST ? row->total : row->self);
}

static void add_side(struct diff *diff, struct diff_event *pair, struct interner *seen,
		     const struct query *query, size_t side)
{
	const struct profile *profile = query->profile;
	size_t event = event_pair_event(&pair->events, side);

	if (diff->is_sum || !profile->inputs.len) {
		add_run(diff, pair, seen, query, event, event_pair_run(&pair->events, side, NULL));
		return;
	}
	vector_for_each(const struct profile_input, input, &profile->inputs) {
		/* A shallow copy of the profile, with only the entries of this input. */
		struct profile part = *profile;
		SCOPED(query) of_part = { 0 };

		memset(&part.entries, 0, sizeof(part.entries));
		vector_for_each(const struct hist_entry, entry, &profile->entries) {
			const struct sample_key *key = &profile->keys.at[entry->key];

			if (key->input == input->path && key->event == event)
				vector_push(&part.entries, *entry);
		}
		query_run(&of_part, &part, &query->request);
		add_run(diff, pair, seen, &of_part, event,
			event_pair_run(&pair->events, side, input->path));
		vector_release(&part.entries);
	}
}

static void compare_sides(struct diff_row *row, const struct noise *noise)
{
	for (size_t side = 0; side < SIDES; side++)
		row->cost[side] = noise_mean(noise, row->by_run, side);
	row->is_noise = noise_explains(noise, row->by_run);
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;
	int order = COMPARE(fabs(diff_change(b)), fabs(diff_change(a)));

	if (!order)
		order = COMPARE(b->cost[NEW].period, a->cost[NEW].period);
	return order ? order : sort_values_compare(a->values, b->values);
}

static void add_pair(struct diff *diff, const struct query *const *queries,
		     const struct profile_event *old, const struct profile_event *new)
{
	struct diff_event *pair = vector_add(&diff->events);
	SCOPED(interner) seen = { 0 };

	pair->events = (struct event_pair){ { queries[OLD]->profile, queries[NEW]->profile },
					    { old, new },
					    diff->is_sum };
	event_pair_measure(&pair->events);
	event_pair_add_notes(&pair->events, &diff->notes);
	for (size_t side = 0; side < SIDES; side++)
		add_side(diff, pair, &seen, queries[side], side);
	pair->total.by_run = new_costs(diff, pair);
	event_pair_totals(&pair->events, pair->total.by_run);
	compare_sides(&pair->total, &pair->events.noise);
	vector_for_each(struct diff_row, row, &pair->rows)
		compare_sides(row, &pair->events.noise);
	vector_sort(&pair->rows, compare_rows);
}

static void add_notes(struct diff *diff, const struct query *const *queries, size_t side)
{
	const char *which = side == OLD ? "old" : "new", *prefix = side == OLD ? "old: " : "new: ";
	const struct profile *own = queries[side]->profile;

	vector_for_each(const struct note, note, &queries[side]->notes)
		notes_add_copy(&diff->notes, notes_have(&queries[!side]->notes, note) ? "" : prefix,
			       note);
	vector_for_each(const struct profile_event, event, &own->events)
		if (profile_event_is_shown(event) &&
		    !event_pair_find(queries[!side]->profile, own, event))
			notes_add(&diff->notes, NOTE_PARTIAL, "unpaired event",
				  "%s%s is only in the %s recording", event->name,
				  origin_suffix(event->origin), which);
}

bool diff_run(struct diff *diff, const struct query *old, const struct query *new,
	      struct error *err)
{
	const struct query *const queries[SIDES] = { old, new };
	SCOPED(strbuf) old_names = { 0 };
	SCOPED(strbuf) new_names = { 0 };

	diff->order = new->request.order;
	diff->of_totals = new->request.totals == TOTALS_FIRST;
	vector_for_each(const struct profile_event, event, &new->profile->events) {
		const struct profile_event *partner = event_pair_find(old->profile, new->profile,
								      event);

		if (partner && profile_event_is_shown(event))
			add_pair(diff, queries, partner, event);
	}
	add_notes(diff, queries, OLD);
	add_notes(diff, queries, NEW);
	if (diff->events.len)
		return true;
	event_pair_list_events(old->profile, &old_names);
	event_pair_list_events(new->profile, &new_names);
	error_set(err, 0, "the recordings have no event in common: the old has %s, and the new %s",
		  old_names.at, new_names.at);
	return error_hint(err, "record both in the same way, with the same -e");
}

void diff_release(struct diff *diff)
{
	vector_for_each(struct diff_event, pair, &diff->events)
		vector_release(&pair->rows);
	vector_release(&diff->events);
	notes_release(&diff->notes);
	arena_release(&diff->arena);
}
