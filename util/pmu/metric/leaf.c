/* The events that formulas name: resolves each once, and finds it in an event list. */
#include "base/str.h"
#include "pmu/event/parse_events.h"
#include "pmu/metric/plan_private.h"

/* On a hybrid CPU, a table's formula means the events of its own kind of core. */
static const struct pmu *kind_of_core(const struct planner *planner, const struct metric_leaf *leaf)
{
	return leaf->from.pmu && host_is_hybrid(planner->host) ? leaf->from.pmu :
								 planner->events->core_pmu;
}

/* A name that the user gave with name= stands for that event. */
static const char *spec_of(const struct planner *planner, const struct metric_leaf *leaf)
{
	vector_for_each(const struct event_name, name, &planner->events->names)
		if (!leaf->from.set && str_equal(name->text, leaf->text) &&
		    strstr(name->spec, "name="))
			return name->spec;
	return leaf->text;
}

bool leaf_append(struct planner *planner, const struct metric_leaf *leaf, struct event_list *list,
		 struct error *err)
{
	const struct pmu *core_pmu = list->core_pmu, *own = kind_of_core(planner, leaf);
	const char *spec = arena_strdup(&list->arena, spec_of(planner, leaf));
	bool splits_boxes = list->splits_boxes;
	struct notes notes = list->notes;

	/* What a vendor's formula does with its events is not for the user to mend. */
	if (leaf->from.set)
		list->notes = (struct notes){ 0 };
	list->core_pmu = own;
	list->splits_boxes = false;

	bool is_parsed = event_list_parse(list, planner->host, spec, err);

	list->core_pmu = core_pmu;
	list->splits_boxes = splits_boxes;
	if (leaf->from.set) {
		vector_for_each(const struct note, note, &list->notes)
			if (id_is(note->id, ID_UNDEFINED_BITS))
				notes_add_copy(&notes, "", note);
		notes_release(&list->notes);
		list->notes = notes;
	}
	if (is_parsed && own && leaf->from.pmu && vector_last(&list->events)->pmu == own &&
	    !strpbrk(spec, "/="))
		vector_last(&list->names)->text = vector_last(&list->events)->name =
			arena_printf(&list->arena, "%s/%s/", own->name, spec);
	return is_parsed;
}

bool leaf_is_name(const struct metric_leaf *leaf, const struct event_list *list, size_t name)
{
	const struct event_name *theirs = &list->names.at[name];

	if (!leaf->from.set && str_equal(theirs->text, leaf->text))
		return true;
	if (theirs->count != leaf->parsed.events.len ||
	    theirs->scale != leaf->parsed.names.at->scale)
		return false;
	for (size_t i = 0; i < theirs->count; i++) {
		const struct event *a = &list->events.at[theirs->first + i];
		const struct event *b = &leaf->parsed.events.at[i];

		if (a->sign != b->sign || a->filter || a->levels_given != b->levels_given ||
		    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it has no padding */
		    memcmp(&a->attr, &b->attr, sizeof(a->attr)) != 0)
			return false;
	}
	return true;
}

static bool is_same_leaf(const struct metric_leaf *known, const struct metric_leaf *wanted)
{
	if (known->event || wanted->event)
		return known->event == wanted->event && known->from.pmu == wanted->from.pmu;
	/* Two labels of the user's may count the same event with different filters. */
	if (!str_equal(known->text, known->parsed.names.at->spec) ||
	    !str_equal(wanted->text, wanted->parsed.names.at->spec))
		return str_equal(known->text, wanted->text);
	return known->domain == wanted->domain &&
	       known->parsed.events.len == wanted->parsed.events.len &&
	       leaf_is_name(known, &wanted->parsed, 0);
}

static bool parse_leaf(struct planner *planner, struct metric_leaf *leaf, struct error *err)
{
	leaf->parsed.simulated = planner->events->simulated;
	leaf->parsed.is_quiet = leaf->from.set;
	if (!leaf_append(planner, leaf, &leaf->parsed, err))
		return false;
	return leaf->parsed.names.len == 1 ||
	       error_set(err, 0, "'%s' is several events, and a formula needs one", leaf->text);
}

bool leaf_find(struct planner *planner, struct metric_leaf wanted, uint32_t *leaf,
	       struct error *err)
{
	if (!wanted.event && !parse_leaf(planner, &wanted, err)) {
		event_list_release(&wanted.parsed);
		return false;
	}
	wanted.domain = leaf_domain(&wanted, planner->host);
	for (*leaf = 0; *leaf < planner->leaves.len; ++*leaf) {
		if (is_same_leaf(&planner->leaves.at[*leaf], &wanted)) {
			event_list_release(&wanted.parsed);
			return true;
		}
	}
	vector_push(&planner->leaves, wanted);
	return true;
}
