#include "profile/query.h"

#include "profile/names.h"

struct grouping {
	struct query *query;
	struct names names;
	struct map text_by_address; /* saves hashing the same name for each of its locations */
	struct interner groups; /* an event and an id for each key */
	struct ids row_of_group;
};

/* `text` must stay where it is while the query runs. */
static uint32_t text_id(struct grouping *grouping, const char *text)
{
	uint32_t id = map_get(&grouping->text_by_address, (uintptr_t)text);

	if (id == MAP_ABSENT) {
		id = intern_string(&grouping->query->texts, text);
		map_put(&grouping->text_by_address, (uintptr_t)text, id);
	}
	return id;
}

static struct module *module_at(const struct profile *profile, uint32_t location)
{
	return modules_get(profile->modules, profile->locations.at[location].module);
}

/* Unnamed code gets one row for each module, which says which unless another key does. */
static uint32_t symbol_id(struct grouping *grouping, uint32_t location)
{
	struct query *query = grouping->query;
	const char *function = names_function(&grouping->names, location);
	if (function)
		return text_id(grouping, function);

	const struct module *module = module_at(query->profile, location);
	if (module_kind(module) == MODULE_UNKNOWN || sort_order_has(&query->order, SORT_DSO))
		return text_id(grouping, "[unknown]");

	OWNED_MEMORY char *label = xasprintf("[unknown in %s]", module_name(module));
	return intern_string(&query->texts, label);
}

static bool is_text(enum sort_key key)
{
	return key != SORT_PID && key != SORT_TID && key != SORT_CPU;
}

/* A number, or an index into the query's texts. */
static uint32_t value_id(struct grouping *grouping, enum sort_key key,
			 const struct context *context, uint32_t location)
{
	switch (key) {
	case SORT_COMM:
		return text_id(grouping, context->comm);
	case SORT_PID:
		return context->pid;
	case SORT_TID:
		return context->tid;
	case SORT_CPU:
		return context->cpu;
	case SORT_DSO:
		return text_id(grouping,
			       module_name(module_at(grouping->query->profile, location)));
	default:
		return symbol_id(grouping, location);
	}
}

static struct query_row *find_row(struct grouping *grouping, const struct context *context,
				  uint32_t location)
{
	struct query *query = grouping->query;
	const struct sort_order *order = &query->order;
	struct query_rows *rows = &query->events.at[context->event];
	uint32_t ids[SORT_KEY_COUNT + 1] = { 0 };

	for (size_t i = 0; i < order->len; i++)
		ids[i] = value_id(grouping, order->keys[i], context, location);
	ids[order->len] = context->event;

	uint32_t group = intern_bytes(&grouping->groups, ids, (order->len + 1) * sizeof(*ids));
	if (group < grouping->row_of_group.len)
		return &rows->at[grouping->row_of_group.at[group]];

	vector_push(&grouping->row_of_group, rows->len);
	struct query_row *row = vector_add(rows);
	for (size_t i = 0; i < order->len; i++) {
		if (is_text(order->keys[i]))
			row->values[i].text = interner_get(&query->texts, ids[i]);
		else
			row->values[i].number = ids[i];
	}
	row->unnamed = sort_order_has(order, SORT_SYMBOL) &&
		       !names_function(&grouping->names, location);
	row->owner = context;
	return row;
}

static bool is_better_owner(const struct context *candidate, const struct context *owner)
{
	bool is_main = candidate->tid == candidate->pid;

	return is_main != (owner->tid == owner->pid) ? is_main : candidate > owner;
}

static int compare_rows(const void *left, const void *right)
{
	const struct query_row *a = left, *b = right;
	int order = COMPARE(b->period, a->period);

	if (!order)
		order = COMPARE(b->samples, a->samples);
	for (size_t i = 0; !order && i < SORT_KEY_COUNT; i++) {
		const struct key_value *x = &a->values[i], *y = &b->values[i];

		order = x->text ? strcmp(x->text, y->text) : COMPARE(x->number, y->number);
	}
	return order;
}

static void note_missing_cpus(struct query *query)
{
	vector_for_each(const struct context, context, &query->profile->contexts) {
		if (context->cpu == NO_ID) {
			note_hint(notes_add(&query->notes, "samples without a CPU are shown on -1"),
				  "record again with pmt record, or perf record --sample-cpu");
			return;
		}
	}
}

void query_run(struct query *query, const struct profile *profile, const struct sort_order *order)
{
	struct grouping grouping = { .query = query, .names.profile = profile };

	query->profile = profile;
	query->order = *order;
	while (query->events.len < profile->events.len)
		vector_push(&query->events, (struct query_rows){ 0 });

	vector_for_each(const struct weight, weight, &profile->weights) {
		const struct context *context = &profile->contexts.at[weight->context];
		struct query_row *row = find_row(&grouping, context, profile_leaf(profile, weight));

		row->samples += weight->samples;
		row->period = add_saturating(row->period, weight->period);
		if (is_better_owner(context, row->owner))
			row->owner = context;
	}
	vector_for_each(struct query_rows, rows, &query->events)
		vector_sort(rows, compare_rows);

	notes_append(&query->notes, &profile->notes);
	if (sort_order_has(order, SORT_SYMBOL))
		names_note_unnamed(&grouping.names, &query->notes);
	if (sort_order_has(order, SORT_CPU))
		note_missing_cpus(query);

	names_release(&grouping.names);
	map_release(&grouping.text_by_address);
	interner_release(&grouping.groups);
	ids_release(&grouping.row_of_group);
}

void query_release(struct query *query)
{
	vector_for_each(struct query_rows, rows, &query->events)
		vector_release(rows);
	vector_release(&query->events);
	notes_release(&query->notes);
	interner_release(&query->texts);
}
