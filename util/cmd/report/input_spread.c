#include "cmd/report/input_spread.h"

#include "profile/merge.h"

struct ranging {
	struct query *query;
	struct interner keys; /* of the query's rows, event after event */
	VECTOR(uint64_t) periods; /* of each row in the input at hand */
	struct strbuf key;
};

static void ranging_release(struct ranging *ranging)
{
	interner_release(&ranging->keys);
	vector_release(&ranging->periods);
	strbuf_release(&ranging->key);
}

static const struct strbuf *key_of(struct ranging *ranging, size_t event,
				   const struct query_row *row)
{
	struct strbuf *key = &ranging->key;

	key->len = 0;
	strbuf_add(key, &event, sizeof(event));
	for (size_t i = 0; i < ranging->query->request.order.len; i++)
		key_value_encode(&row->values[i], key);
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

static void add_input(struct ranging *ranging, const struct query *part, const char *input)
{
	struct query *query = ranging->query;
	uint64_t *periods = ranging->periods.at;

	memset(periods, 0, ranging->keys.items.len * sizeof(*periods));
	for (size_t event = 0, first = 0; event < query->events.len; event++) {
		struct query_rows *rows = &query->events.at[event];

		vector_for_each(const struct query_row, row, &part->events.at[event]) {
			const struct strbuf *key = key_of(ranging, event, row);
			uint32_t id = interner_find(&ranging->keys, key->at, key->len);

			if (id != MAP_ABSENT)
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
	SCOPED(ranging) ranging = { query };

	if (merged->inputs.len < 2 || sort_order_has(&query->request.order, SORT_INPUT))
		return;
	for (size_t event = 0; event < query->events.len; event++) {
		vector_for_each(const struct query_row, row, &query->events.at[event]) {
			const struct strbuf *key = key_of(&ranging, event, row);

			intern_bytes(&ranging.keys, key->at, key->len);
			vector_push(&ranging.periods, 0);
		}
	}
	for (uint32_t input = 0; input < merged->inputs.len && ranging.periods.len; input++) {
		SCOPED(query) of_part = { 0 };
		struct profile part;
		bool was_kept = profile_part(merged, input, &part);

		if (was_kept) {
			query_run(&of_part, &part, &query->request);
			add_input(&ranging, &of_part, merged->inputs.at[input].path);
		}
		vector_release(&part.weights);
		if (!was_kept) {
			note_hint(notes_add(&query->notes,
					    "the minimum and maximum over the inputs "
					    "are missing: they take a temporary file"),
				  "make room in /tmp");
			return;
		}
	}
	query->has_ranges = true;
}
