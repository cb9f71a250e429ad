/*
 * Groups a profile's entries into rows. Sort keys that read the sample key split the entries into
 * groups, each with a root in the call tree. Those that read a frame split the frames into classes.
 * A row is one class within one group.
 */
#include "profile/query.h"

struct group {
	const struct sample_key *sample; /* the one that has the latest comms */
	struct ids entries;
};

struct frame_class {
	uint32_t root, row; /* its row under the last root that had one */
	uint32_t open; /* how many of its nodes the walk is inside */
};

struct grouping {
	struct query *query;
	VECTOR(struct group) groups;
	VECTOR(struct frame_class) classes;
	struct ids class_of_frame;
	VECTOR(bool) matching_frames;
};

static void group_entries(struct grouping *grouping)
{
	const struct profile *profile = grouping->query->profile;
	const struct sort_order *order = &grouping->query->request.order;
	SCOPED(interner) texts = { 0 };
	SCOPED(interner) seen = { 0 };
	SCOPED(ids) group_of_key = { 0 };
	uint64_t values[MAX_SORT_KEYS + 1];

	vector_for_each(const struct sample_key, sample, &profile->keys) {
		size_t count = 0;

		values[count++] = sample->event;
		for (size_t i = 0; i < order->len; i++) {
			if (!order->keys[i]->get_sample)
				continue;

			struct sort_value value = order->keys[i]->get_sample(sample);

			values[count++] = value.text ? intern_string(&texts, value.text) :
						       value.number;
		}

		uint32_t id = intern_bytes(&seen, values, count * sizeof(*values));
		if (id == grouping->groups.len)
			vector_push(&grouping->groups, (struct group){ sample });
		/* NOLINTNEXTLINE(*NullDereference): ids count up from 0 */
		if (sample->last.seen_ns >= grouping->groups.at[id].sample->last.seen_ns)
			grouping->groups.at[id].sample = sample;
		vector_push(&group_of_key, id);
	}
	for (uint32_t i = 0; i < profile->entries.len; i++) {
		/* NOLINTNEXTLINE(*NullDereference): every entry has a key */
		uint32_t id = group_of_key.at[profile->entries.at[i].key];

		vector_push(&grouping->groups.at[id].entries, i);
	}
}

/* The root of each group is the node with the group's index. */
static void build_tree(struct grouping *grouping)
{
	struct query *query = grouping->query;

	for (size_t i = 0; i < grouping->groups.len; i++)
		call_tree_add_root(&query->tree);
	for (uint32_t root = 0; root < grouping->groups.len; root++) {
		struct ids *entries = &grouping->groups.at[root].entries;

		vector_for_each(const uint32_t, index, entries)
			call_tree_add(&query->tree, root, &query->profile->entries.at[*index]);
		ids_release(entries);
	}
	call_tree_finish(&query->tree);
}

bool query_chooses_frames(const struct query *query)
{
	const struct query_request *request = &query->request;

	return filter_names_code(request->filter) && profile_has_stacks(query->profile) &&
	       (request->graphs || request->order.details & DETAIL_CODE);
}

static void match_frames(struct grouping *grouping)
{
	const struct query *query = grouping->query;
	const struct filter *filter = query->request.filter;
	bool matches_all = !query_chooses_frames(query);

	while (grouping->matching_frames.len < query->frames.all.len)
		vector_push(&grouping->matching_frames, matches_all);
	for (size_t i = 0; !matches_all && i < query->frames.lists.len; i++) {
		struct frame_list list = query->frames.lists.at[i];
		struct location place = query->profile->locations.at[i];
		struct dso *dso = dsos_get(query->profile->dsos, place.dso);
		size_t depth = list.len ? filter_match_code(filter, dso, place.file_offset) :
					  NO_MATCH;

		if (depth != NO_MATCH)
			grouping->matching_frames.at[list.at[MIN(depth, list.len - 1)]] = true;
	}
}

static void classify_frames(struct grouping *grouping)
{
	const struct sort_order *order = &grouping->query->request.order;
	SCOPED(interner) seen = { 0 };
	uint64_t values[MAX_SORT_KEYS];

	vector_for_each(const struct frame, frame, &grouping->query->frames.all) {
		size_t count = 0;

		for (size_t i = 0; i < order->len; i++) {
			if (!order->keys[i]->get_frame)
				continue;

			struct sort_value value = order->keys[i]->get_frame(frame, order);

			values[count++] = value.text ? (uintptr_t)value.text : value.number;
		}

		uint32_t id = intern_bytes(&seen, values, count * sizeof(*values));
		if (id == grouping->classes.len)
			vector_push(&grouping->classes, (struct frame_class){ NO_NODE });
		vector_push(&grouping->class_of_frame, id);
	}
}

static struct query_row new_row(struct query *query, const struct sample_key *sample,
				const struct frame *frame)
{
	const struct sort_order *order = &query->request.order;
	struct sort_value *values = arena_alloc(&query->arena, order->len * sizeof(*values));

	for (size_t i = 0; i < order->len; i++) {
		const struct sort_key *key = order->keys[i];

		values[i] = key->get_sample ? key->get_sample(sample) :
					      key->get_frame(frame, order);
	}
	return (struct query_row){ .values = { values, order->len },
				   .unnamed = order->has_function && frame->lacks_function,
				   .inlined = order->has_function,
				   .sample = sample,
				   .first_node = NO_NODE };
}

static void add_rows(struct grouping *grouping, uint32_t root)
{
	struct query *query = grouping->query;
	const struct sample_key *sample = grouping->groups.at[root].sample;
	struct query_rows *rows = &query->events.at[sample->event];

	for (struct call_walk walk = { root, root }; call_tree_step(&query->tree, &walk);) {
		const struct call_node *node = &query->tree.nodes.at[walk.node];
		const struct frame *frame = &query->frames.all.at[node->frame];
		struct frame_class *class =
			&grouping->classes.at[grouping->class_of_frame.at[node->frame]];

		/* Asking for a function also asks for what was inlined into it. */
		if (!grouping->matching_frames.at[node->frame] &&
		    !(frame->inlined && query->links[node->parent].matches))
			continue;
		if (walk.leaving) {
			class->open--;
			continue;
		}
		if (class->root != root) {
			*class = (struct frame_class){ root, rows->len };
			vector_push(rows, new_row(query, sample, frame));
		}

		struct query_row *row = &rows->at[class->row];
		bool outermost = class->open++ == 0;

		cost_add(&row->self, node->self);
		if (outermost)
			cost_add(&row->total, node->total);
		row->inlined &= frame->inlined;
		query->links[walk.node] = (struct row_link){ row->first_node, true, outermost };
		row->first_node = walk.node;
	}
}

static int compare_by_self(const void *left, const void *right)
{
	const struct query_row *a = left, *b = right;
	int order = cost_compare(a->self, b->self);

	if (!order)
		order = cost_compare(a->total, b->total);
	return order ? order : sort_values_compare(a->values, b->values);
}

/* Of two rows with one total, the one that spends less itself is the caller, and comes first. */
static int compare_by_total(const void *left, const void *right)
{
	const struct query_row *a = left, *b = right;
	int order = cost_compare(a->total, b->total);

	if (!order)
		order = cost_compare(b->self, a->self);
	/* Nodes are numbered from the outside in. */
	return order ? order : COMPARE(a->first_node, b->first_node);
}

static void order_rows(struct query *query, size_t event)
{
	struct query_rows *rows = &query->events.at[event];
	bool has_totals = query_has_totals(query, event);
	size_t kept = 0;

	vector_for_each(struct query_row, row, rows) {
		if (!has_totals)
			row->total = row->self;
		if (!cost_is_zero(row->total))
			rows->at[kept++] = *row;
	}
	rows->len = kept;
	vector_sort(rows, has_totals && query->request.totals == TOTALS_FIRST ? compare_by_total :
										compare_by_self);
}

static unsigned frame_details(const struct query *query)
{
	const struct query_request *request = &query->request;
	unsigned details = request->order.frame_details;

	if (request->graphs ||
	    (request->filter->symbols.patterns.len && profile_has_stacks(query->profile)))
		details |= FRAME_FUNCTION;
	if (request->graph_lines)
		details |= FRAME_LINE;
	if (!details || request->inlining == INLINE_NEVER)
		return details;
	if (request->inlining == INLINE_ALWAYS || (details & FRAME_LINE) ||
	    profile_has_stacks(query->profile))
		details |= FRAME_INLINED;
	return details;
}

/* Without totals, what the filter's functions call is in no row, so this notes its share. */
static void note_hidden_callees(struct query *query)
{
	const struct profile *profile = query->profile;
	OWNED_MEMORY uint64_t *hidden = xcalloc(profile->events.len, sizeof(*hidden));

	vector_for_each(const struct hist_entry, entry, &profile->entries)
		hidden[profile->keys.at[entry->key].event] += entry->period;
	for (size_t i = 0; i < query->events.len; i++) {
		vector_for_each(const struct query_row, row, &query->events.at[i])
			hidden[i] -= row->self.period;

		double percent = profile_share(&profile->events.at[i], hidden[i]);

		if (percent >= NOTABLE_PERCENT)
			note_hint(notes_add(&query->notes, NOTE_INFO, "hidden callees",
					    "%.1f%% of %s is in {code that the chosen code "
					    "calls|callees}, and has no row",
					    percent, profile->events.at[i].name),
				  "use --children to see totals");
	}
}

static void add_notes(struct query *query)
{
	const struct query_request *request = &query->request;

	notes_append(&query->notes, &query->profile->notes);
	if ((request->graphs || request->totals == TOTALS_FIRST) &&
	    !profile_has_stacks(query->profile))
		note_hint(notes_add(&query->notes, NOTE_PARTIAL, "no stacks",
				    "the recording has no stacks, so there are no %s",
				    request->graphs ? "call graphs" : "totals"),
			  "record again with pmt record -g%s",
			  profile_is_simulated(query->profile) ? ", and without --simulate" : "");
	frames_add_notes(&query->frames, &query->notes);
	if (request->totals == TOTALS_NONE && query_chooses_frames(query))
		note_hidden_callees(query);
	for (size_t i = 0; i < request->order.len; i++) {
		if (request->order.keys[i]->add_notes)
			request->order.keys[i]->add_notes(query->profile, &query->notes);
	}
}

unsigned query_details(const struct query_request *request)
{
	unsigned details = request->order.details;

	if (request->graphs || ((details & DETAIL_CODE) && request->totals != TOTALS_NONE))
		details |= DETAIL_CODE | DETAIL_STACKS;
	if (request->graphs || request->order.frame_details & FRAME_FUNCTION)
		details |= DETAIL_SOON_FUNCTIONS |
			   (request->inlining == INLINE_NEVER ? 0 : DETAIL_SOON_INLINED);
	if (request->graph_lines || request->order.frame_details & FRAME_LINE)
		details |= DETAIL_SOON_LINES;
	return details;
}

void query_run(struct query *query, const struct profile *profile,
	       const struct query_request *request)
{
	struct grouping grouping = { .query = query };

	query->profile = profile;
	query->request = *request;
	query->frames.symbolizer.profile = profile;
	query->frames.details = frame_details(query);
	query->tree.frames = &query->frames;
	while (query->events.len < profile->events.len)
		vector_push(&query->events, (struct query_rows){ 0 });

	group_entries(&grouping);
	build_tree(&grouping);
	classify_frames(&grouping);
	match_frames(&grouping);
	query->links = xcalloc(query->tree.nodes.len, sizeof(*query->links));
	for (uint32_t root = 0; root < grouping.groups.len; root++)
		add_rows(&grouping, root);
	for (size_t event = 0; event < query->events.len; event++)
		order_rows(query, event);
	add_notes(query);

	vector_release(&grouping.groups);
	vector_release(&grouping.classes);
	ids_release(&grouping.class_of_frame);
	vector_release(&grouping.matching_frames);
}

void query_release(struct query *query)
{
	vector_for_each(struct query_rows, rows, &query->events)
		vector_release(rows);
	vector_release(&query->events);
	notes_release(&query->notes);
	frames_release(&query->frames);
	call_tree_release(&query->tree);
	free(query->links);
	arena_release(&query->arena);
}
