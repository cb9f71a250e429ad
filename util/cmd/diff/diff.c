#include "cmd/diff/diff.h"

#include <math.h>

#include "base/str.h"

static struct cost *new_costs(struct diff *diff, const struct diff_event *pair)
{
	return arena_alloc(&diff->arena, noise_runs(&pair->pairing.noise) * sizeof(struct cost));
}

/* Adds the row on first sight. `keys` numbers the pair's rows. */
static struct diff_row *find_row(struct diff *diff, struct diff_event *pair, struct interner *keys,
				 const struct query_row *row)
{
	struct diff_row fresh = { 0 };
	SCOPED(strbuf) key = { 0 };

	for (size_t i = 0; i < diff->order.len; i++) {
		struct key_value *value = &fresh.values[i];

		*value = row->values[i];
		if (diff->order.keys[i] == SORT_SYMBOL)
			value->text = pairing_function_name(value->text, &diff->arena);
		key_value_encode(value, &key);
	}

	uint32_t id = intern_bytes(keys, key.at, key.len);

	if (id == pair->rows.len) {
		for (size_t i = 0; i < diff->order.len; i++)
			fresh.values[i].text = arena_strdup(&diff->arena, fresh.values[i].text);
		fresh.by_run = new_costs(diff, pair);
		vector_push(&pair->rows, fresh);
	}
	return &pair->rows.at[id];
}

static void add_run(struct diff *diff, struct diff_event *pair, struct interner *keys,
		    const struct query *query, size_t event, uint32_t run)
{
	vector_for_each(const struct query_row, row, &query->events.at[event])
		cost_add(&find_row(diff, pair, keys, row)->by_run[run],
			 query->request.totals == TOTALS_FIRST ? row->total : row->self);
}

static void add_side(struct diff *diff, struct diff_event *pair, struct interner *keys,
		     const struct query *query, size_t side)
{
	const struct profile *profile = query->profile;
	size_t event = pairing_event(&pair->pairing, side);

	if (diff->is_sum || !profile->inputs.len) {
		add_run(diff, pair, keys, query, event, pairing_run(&pair->pairing, side, NULL));
		return;
	}
	vector_for_each(const struct profile_input, input, &profile->inputs) {
		/* It borrows all but its weights. */
		struct profile part = *profile;
		SCOPED(query) of_part = { 0 };

		memset(&part.weights, 0, sizeof(part.weights));
		vector_for_each(const struct hist_entry, weight, &profile->weights) {
			const struct sample_key *context = &profile->contexts.at[weight->context];

			if (context->input == input->path && context->event == event)
				vector_push(&part.weights, *weight);
		}
		query_run(&of_part, &part, &query->request);
		add_run(diff, pair, keys, &of_part, event,
			pairing_run(&pair->pairing, side, input->path));
		vector_release(&part.weights);
	}
}

static void judge(struct diff_row *row, const struct noise *noise)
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
	return order ? order : key_values_compare(a->values, b->values);
}

static void add_pair(struct diff *diff, const struct query *const *queries,
		     const struct profile_event *old, const struct profile_event *new)
{
	struct diff_event *pair = vector_add(&diff->events);
	SCOPED(interner) keys = { 0 };

	pair->pairing = (struct pairing){ { queries[OLD]->profile, queries[NEW]->profile },
					  { old, new },
					  diff->is_sum };
	pairing_measure(&pair->pairing);
	pairing_add_notes(&pair->pairing, &diff->notes);
	for (size_t side = 0; side < SIDES; side++)
		add_side(diff, pair, &keys, queries[side], side);
	pair->total.by_run = new_costs(diff, pair);
	pairing_totals(&pair->pairing, pair->total.by_run);
	judge(&pair->total, &pair->pairing.noise);
	vector_for_each(struct diff_row, row, &pair->rows)
		judge(row, &pair->pairing.noise);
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
		    !pairing_find(queries[!side]->profile, own, event))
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
	vector_for_each(const struct profile_event, event, &new->profile->events) {
		const struct profile_event *partner = pairing_find(old->profile, new->profile,
								   event);

		if (partner && profile_event_is_shown(event))
			add_pair(diff, queries, partner, event);
	}
	add_notes(diff, queries, OLD);
	add_notes(diff, queries, NEW);
	if (diff->events.len)
		return true;
	pairing_list_events(old->profile, &old_names);
	pairing_list_events(new->profile, &new_names);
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
