/* Finds each row's minimum and maximum over the inputs of a merged profile. */
#include "cmd/report/input_spread.h"

#include "profile/merge.h"

struct spread_state {
	struct query *query;
	struct interner keys; /* of the query's rows, event after event */
	VECTOR(uint64_t) periods; /* of each row in the input at hand */
	struct strbuf key;
};

static void spread_state_release(struct spread_state *state)
{
	interner_release(&state->keys);
	vector_release(&state->periods);
	strbuf_release(&state->key);
}

static const struct strbuf *key_of(struct spread_state *state, size_t event,
				   const struct query_row *row)
{
	struct strbuf *key = &state->key;

	key->len = 0;
	strbuf_add(key, &event, sizeof(event));
	sort_values_encode(row->values, key);
	return key;
}

static void widen(struct row_range *range, uint64_t period, const char *input)
{
	if (!range->min_input || period < range->min_period) {
		range->min_period = period;
		range->min_input = input;
	}
	if (!range->max_input || period > range->max_period) {
		range->max_period = period;
		range->max_input = input;
	}
}

static void add_input(struct spread_state *state, const struct query *part, const char *input)
{
	struct query *query = state->query;
	uint64_t *periods = state->periods.at;

	memset(periods, 0, state->keys.items.len * sizeof(*periods));
	for (size_t event = 0, first = 0; event < query->events.len; event++) {
		struct query_rows *rows = &query->events.at[event];

		vector_for_each(const struct query_row, row, &part->events.at[event]) {
			const struct strbuf *key = key_of(state, event, row);
			uint32_t id = interner_find(&state->keys, key->at, key->len);

			if (id != HASHMAP_ABSENT)
				periods[id] = query->request.totals == TOTALS_FIRST ?
						      row->total.period :
						      row->self.period;
		}
		for (size_t i = 0; i < rows->len && part->events.at[event].len; i++)
			widen(&rows->at[i].range, periods[first + i], input);
		first += rows->len;
	}
}

void query_find_ranges(struct query *query)
{
	const struct profile *merged = query->profile;
	SCOPED(spread_state) state = { query };

	if (merged->inputs.len < 2 || query->request.order.details & DETAIL_INPUT)
		return;
	for (size_t event = 0; event < query->events.len; event++) {
		vector_for_each(const struct query_row, row, &query->events.at[event]) {
			const struct strbuf *key = key_of(&state, event, row);

			intern_bytes(&state.keys, key->at, key->len);
			vector_push(&state.periods, 0);
		}
	}
	for (uint32_t input = 0; input < merged->inputs.len && state.periods.len; input++) {
		SCOPED(query) of_part = { 0 };
		struct profile part;
		bool was_kept = profile_part(merged, input, &part);

		if (was_kept) {
			query_run(&of_part, &part, &query->request);
			add_input(&state, &of_part, merged->inputs.at[input].path);
		}
		vector_release(&part.entries);
		if (!was_kept) {
			note_hint(notes_add(&query->notes, NOTE_PARTIAL, "no spread",
					    "the minimum and maximum over the inputs are missing{: "
					    "they take a temporary file}"),
				  "make room in /tmp");
			return;
		}
	}
	query->has_ranges = true;
}
