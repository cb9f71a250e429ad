#include "profile/query.h"

#include "profile/cputype.h"

/*
 * The keys are of two kinds. Those of the context split the samples into groups, each with a root
 * in the tree, and those of the code sort frames into classes. A row is a class within a group.
 */
struct group {
	const struct sample_key *owner;
	struct ids entries;
};

struct class
{
	uint32_t root, row; /* its row under the last root that had one */
	uint32_t open; /* how many of its nodes the walk is inside */
};

struct grouping {
	struct query *query;
	VECTOR(struct group) groups;
	VECTOR(struct class) classes;
	struct ids class_of_frame;
	VECTOR(bool) matching_frames;
};

static struct key_value context_value(enum sort_key which, const struct sample_key *key)
{
	switch (which) {
	case SORT_COMM:
		return (struct key_value){ key->comm };
	case SORT_INPUT:
		return (struct key_value){ key->input };
	case SORT_CPUTYPE:
		return (struct key_value){ key->cputype ? key->cputype : UNKNOWN_NAME };
	case SORT_PID:
		return (struct key_value){ .number = key->pid };
	case SORT_TID:
		return (struct key_value){ .number = key->tid };
	case SORT_CPU:
		return (struct key_value){ .number = key->cpu };
	default:
		return (struct key_value){ 0 };
	}
}

/* What is unknown gets one row for each module, which says which unless another key does. */
static const char *code_value(const struct sort_order *order, enum sort_key which,
			      const struct frame *frame)
{
	static const char unknown[] = UNKNOWN_NAME;
	bool has_dso = sort_order_has(order, SORT_DSO);

	switch (which) {
	case SORT_DSO:
		return frame->dso;
	case SORT_SYMBOL:
		return frame->lacks_function && has_dso ? unknown : frame->function;
	case SORT_SRCLINE:
		return frame->lacks_line && has_dso ? unknown : frame->line;
	default:
		return NULL;
	}
}

/* Merged recordings may know different last names. */
static bool is_better_owner(const struct sample_key *candidate, const struct sample_key *owner)
{
	return candidate->last.seen_ns >= owner->last.seen_ns;
}

static void group_entries(struct grouping *grouping)
{
	const struct profile *profile = grouping->query->profile;
	const struct sort_order *order = &grouping->query->request.order;
	SCOPED(interner) texts = { 0 };
	SCOPED(interner) seen = { 0 };
	SCOPED(ids) group_of_key = { 0 };

	vector_for_each(const struct sample_key, key, &profile->keys) {
		uint32_t ids[SORT_KEY_COUNT + 1] = { [SORT_KEY_COUNT] = key->event };

		for (size_t i = 0; i < order->len; i++) {
			struct key_value value = context_value(order->keys[i], key);

			ids[i] = value.text ? intern_string(&texts, value.text) : value.number;
		}

		uint32_t id = intern_bytes(&seen, ids, sizeof(ids));
		if (id == grouping->groups.len)
			vector_push(&grouping->groups, (struct group){ key });
		/* NOLINTNEXTLINE(*NullDereference): ids count up from 0 */
		if (is_better_owner(key, grouping->groups.at[id].owner))
			grouping->groups.at[id].owner = key;
		vector_push(&group_of_key, id);
	}
	for (uint32_t i = 0; i < profile->entries.len; i++) {
		/* NOLINTNEXTLINE(*NullDereference): every weight has a context */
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

static bool has_stacks(const struct profile *profile)
{
	vector_for_each(const struct profile_event, event, &profile->events) {
		if (event->has_stacks && profile_event_is_shown(event))
			return true;
	}
	return false;
}

bool query_chooses_frames(const struct query *query)
{
	const struct query_request *request = &query->request;

	return filter_names_code(request->filter) && has_stacks(query->profile) &&
	       (request->graphs || sort_order_details(&request->order) & DETAIL_CODE);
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

	vector_for_each(const struct frame, frame, &grouping->query->frames.all) {
		const char *texts[SORT_KEY_COUNT] = { 0 };

		for (size_t i = 0; i < order->len; i++)
			texts[i] = code_value(order, order->keys[i], frame);

		uint32_t id = intern_bytes(&seen, texts, sizeof(texts));
		if (id == grouping->classes.len)
			vector_push(&grouping->classes, (struct class){ NO_NODE });
		vector_push(&grouping->class_of_frame, id);
	}
}

static struct query_row new_row(const struct sort_order *order, const struct sample_key *owner,
				const struct frame *frame)
{
	bool is_symbol = sort_order_has(order, SORT_SYMBOL);
	struct query_row row = { .unnamed = is_symbol && frame->lacks_function,
				 .inlined = is_symbol,
				 .owner = owner,
				 .first_node = NO_NODE };

	for (size_t i = 0; i < order->len; i++) {
		row.values[i] = context_value(order->keys[i], owner);
		if (!row.values[i].text)
			row.values[i].text = code_value(order, order->keys[i], frame);
	}
	return row;
}

static void add_rows(struct grouping *grouping, uint32_t root)
{
	struct query *query = grouping->query;
	const struct sample_key *owner = grouping->groups.at[root].owner;
	struct query_rows *rows = &query->events.at[owner->event];

	for (struct call_walk walk = { root, root }; call_tree_step(&query->tree, &walk);) {
		const struct call_node *node = &query->tree.nodes.at[walk.node];
		const struct frame *frame = &query->frames.all.at[node->frame];
		struct class *class =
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
			*class = (struct class){ root, rows->len };
			vector_push(rows, new_row(&query->request.order, owner, frame));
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

void key_value_encode(const struct key_value *value, struct strbuf *out)
{
	if (value->text)
		strbuf_add(out, value->text, strlen(value->text) + 1);
	else
		strbuf_add(out, &value->number, sizeof(value->number));
}

int key_values_compare(const struct key_value *a, const struct key_value *b)
{
	int order = 0;

	for (size_t i = 0; !order && i < SORT_KEY_COUNT; i++)
		order = a[i].text ? strcmp(a[i].text, b[i].text) :
				    COMPARE(a[i].number, b[i].number);
	return order;
}

static int compare_by_self(const void *left, const void *right)
{
	const struct query_row *a = left, *b = right;
	int order = cost_compare(a->self, b->self);

	if (!order)
		order = cost_compare(a->total, b->total);
	return order ? order : key_values_compare(a->values, b->values);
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
	unsigned details = 0;

	if (request->graphs ||
	    (request->filter->symbols.patterns.len && has_stacks(query->profile)) ||
	    sort_order_has(&request->order, SORT_SYMBOL))
		details |= FRAME_FUNCTION;
	if (request->graph_lines || sort_order_has(&request->order, SORT_SRCLINE))
		details |= FRAME_LINE;
	if (!details || request->inlining == INLINE_NEVER)
		return details;
	if (request->inlining == INLINE_ALWAYS || (details & FRAME_LINE) ||
	    has_stacks(query->profile))
		details |= FRAME_INLINED;
	return details;
}

static void note_missing_cpus(struct query *query)
{
	vector_for_each(const struct hist_entry, entry, &query->profile->entries) {
		if (query->profile->keys.at[entry->key].cpu != NO_ID)
			continue;
		if (!entry->samples) {
			notes_add(&query->notes, NOTE_INFO, "unknown CPU",
				  UNSAMPLED_NAME " has no CPU, and is shown on -1");
			continue;
		}

		struct note *note = notes_add(&query->notes, NOTE_INFO, "unknown CPU",
					      "samples without a CPU are shown on -1");

		if (!profile_is_simulated(query->profile))
			note_hint(note,
				  "record again with pmt record, or perf record --sample-cpu");
		return;
	}
}

/* With totals, a row shows what its function calls. Without them, that would pass unseen. */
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
	if ((request->graphs || request->totals == TOTALS_FIRST) && !has_stacks(query->profile))
		note_hint(notes_add(&query->notes, NOTE_PARTIAL, "no stacks",
				    "the recording has no stacks, so there are no %s",
				    request->graphs ? "call graphs" : "totals"),
			  "record again with pmt record -g%s",
			  profile_is_simulated(query->profile) ? ", and without --simulate" : "");
	frames_add_notes(&query->frames, &query->notes);
	if (request->totals == TOTALS_NONE && query_chooses_frames(query))
		note_hidden_callees(query);
	if (sort_order_has(&request->order, SORT_CPU))
		note_missing_cpus(query);
	if (sort_order_has(&request->order, SORT_CPUTYPE) && !profile_has_cputypes(query->profile))
		notes_add(&query->notes, NOTE_PARTIAL, "no core kinds", NO_CPUTYPES);
}

unsigned query_details(const struct query_request *request)
{
	unsigned details = sort_order_details(&request->order);

	if (request->graphs || ((details & DETAIL_CODE) && request->totals != TOTALS_NONE))
		details |= DETAIL_CODE | DETAIL_STACKS;
	if (request->graphs || sort_order_has(&request->order, SORT_SYMBOL))
		details |= DETAIL_SOON_FUNCTIONS |
			   (request->inlining == INLINE_NEVER ? 0 : DETAIL_SOON_INLINED);
	if (request->graph_lines || sort_order_has(&request->order, SORT_SRCLINE))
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
}
