#include "profile/diff.h"

#include <math.h>

#include "base/str.h"
#include "profile/noise.h"

/* A compiler numbers its specialised copies of a function afresh in each build. */
static const char *lasting_name(const char *name, struct arena *arena)
{
	static const char *const marks[] = { " [clone .", ".constprop.", ".isra.",
					     ".part.",	  ".lto_priv.",	 ".llvm." };
	size_t length = strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		const char *mark = strstr(name, marks[i]);

		if (mark && mark > name)
			length = MIN(length, (size_t)(mark - name));
	}
	return name[length] ? arena_strndup(arena, name, length) : name;
}

static void add_side(struct diff *diff, struct diff_event *pair, struct interner *keys,
		     const struct query *query, size_t side)
{
	const struct query_rows *rows =
		&query->events.at[pair->event[side] - query->profile->events.at];
	SCOPED(strbuf) key = { 0 };

	vector_for_each(const struct query_row, row, rows) {
		struct diff_row fresh = { 0 };

		key.len = 0;
		for (size_t i = 0; i < diff->order.len; i++) {
			struct key_value *value = &fresh.values[i];

			*value = row->values[i];
			if (diff->order.keys[i] == SORT_SYMBOL)
				value->text = lasting_name(value->text, &diff->arena);
			key_value_encode(value, &key);
		}

		uint32_t id = intern_bytes(keys, key.at, key.len);

		if (id == pair->rows.len)
			vector_push(&pair->rows, fresh);
		cost_add(&pair->rows.at[id].cost[side],
			 query->request.totals == TOTALS_FIRST ? row->total : row->self);
	}
}

static void judge(struct diff_row *row, const struct diff_event *pair)
{
	row->is_noise = change_is_noise(row->cost[OLD], pair->event[OLD], row->cost[NEW],
					pair->event[NEW]);
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;
	int order = COMPARE(fabs(diff_change(b)), fabs(diff_change(a)));

	if (!order)
		order = cost_compare(a->cost[NEW], b->cost[NEW]);
	return order ? order : key_values_compare(a->values, b->values);
}

static void add_pair(struct diff *diff, const struct query *const *queries,
		     const struct profile_event *old, const struct profile_event *new)
{
	struct diff_event *pair = vector_add(&diff->events);
	SCOPED(interner) keys = { 0 };

	pair->event[OLD] = old;
	pair->event[NEW] = new;
	for (size_t side = 0; side < SIDES; side++) {
		add_side(diff, pair, &keys, queries[side], side);
		pair->total.cost[side] = (struct cost){ pair->event[side]->samples,
							pair->event[side]->period };
	}
	judge(&pair->total, pair);
	vector_for_each(struct diff_row, row, &pair->rows)
		judge(row, pair);
	vector_sort(&pair->rows, compare_rows);
	if (old->user_only != new->user_only)
		notes_add(&diff->notes, "only the %s recording of %s includes the kernel",
			  old->user_only ? "new" : "old", new->name);
}

static const struct profile_event *find_partner(const struct profile *profile,
						const struct profile_event *event)
{
	vector_for_each(const struct profile_event, other, &profile->events)
		if (profile_events_match(other, event))
			return other;
	return NULL;
}

static void add_notes(struct diff *diff, const struct query *const *queries, size_t side)
{
	const char *which = side == OLD ? "old" : "new", *prefix = side == OLD ? "old: " : "new: ";

	vector_for_each(const struct note, note, &queries[side]->notes)
		notes_add_copy(&diff->notes,
			       notes_have(&queries[!side]->notes, note->text) ? "" : prefix, note);
	vector_for_each(const struct profile_event, event, &queries[side]->profile->events)
		if (profile_event_is_shown(event) && !find_partner(queries[!side]->profile, event))
			notes_add(&diff->notes, "%s%s is only in the %s recording", event->name,
				  provenance_suffix(event->provenance), which);
}

bool diff_run(struct diff *diff, const struct query *old, const struct query *new,
	      struct error *err)
{
	const struct query *const queries[SIDES] = { old, new };

	diff->order = new->request.order;
	add_notes(diff, queries, OLD);
	add_notes(diff, queries, NEW);
	vector_for_each(const struct profile_event, event, &new->profile->events) {
		const struct profile_event *partner = find_partner(old->profile, event);

		if (partner && profile_event_is_shown(event))
			add_pair(diff, queries, partner, event);
	}
	if (diff->events.len)
		return true;
	error_set(err, 0, "the recordings have no event in common");
	return error_hint(
		err, "record both with the same -e; 'pmt report --header-only' shows the events");
}

void diff_release(struct diff *diff)
{
	vector_for_each(struct diff_event, pair, &diff->events)
		vector_release(&pair->rows);
	vector_release(&diff->events);
	notes_release(&diff->notes);
	arena_release(&diff->arena);
}
