/* Looks up the function at a location, and notes why samples have no name. */
#include "profile/symbolize.h"

#include "base/str.h"
#include "base/strbuf.h"
#include "code/symbol/shared_code.h"
#include "profile/unnamed.h"

/* More notes than this would bury the others. */
#define MOST_DSO_NOTES 3
/* Limits a note's list of folded functions. 'pmt annotate' lists them all. */
#define MOST_SHARER_BYTES 8192

struct location_name {
	const char *function;
	bool looked_up;
};

/* The share of one event that has no name in one module. */
struct unnamed {
	struct dso *dso;
	const struct profile_event *event;
	double percent;
};

VECTOR_TYPE(unnamed_list, struct unnamed);

const char *symbolizer_function(struct symbolizer *symbolizer, uint32_t location)
{
	while (symbolizer->locations.len <= location)
		vector_push(&symbolizer->locations, (struct location_name){ 0 });

	struct location_name *name = &symbolizer->locations.at[location];
	if (!name->looked_up) {
		const struct location *place = &symbolizer->profile->locations.at[location];
		struct dso *dso = dsos_get(symbolizer->profile->dsos, place->dso);
		const struct symbol *symbol = dso_find_symbol(dso, place->file_offset);

		name->function = symbol ? dso_symbol_name(dso, symbol) :
					  profile_location_mark(symbolizer->profile, location);
		name->looked_up = true;
	}
	return name->function;
}

/* Fills `list` with one element for each pair of event and module that has unnamed samples. */
static void sum_unnamed(struct symbolizer *symbolizer, struct unnamed_list *list)
{
	const struct profile *profile = symbolizer->profile;
	SCOPED(hashmap) indexes = { 0 };

	vector_for_each(const struct hist_entry, entry, &profile->entries) {
		uint32_t location = profile_leaf(profile, entry);
		const char *function = symbolizer_function(symbolizer, location);

		if ((function && !symbol_name_is_placeholder(function)) ||
		    profile_location_mark(profile, location))
			continue;

		uint32_t event = profile->keys.at[entry->key].event;
		uint32_t dso = profile->locations.at[location].dso;
		uint32_t index = hashmap_intern(&indexes, hashmap_key(event, dso), list->len);

		if (index == list->len)
			vector_push(list, (struct unnamed){ dsos_get(profile->dsos, dso),
							    &profile->events.at[event] });
		list->at[index].percent += percent_of(entry->period,
						      profile->events.at[event].period);
	}
}

static int compare_unnamed(const void *left, const void *right)
{
	const struct unnamed *a = left, *b = right;

	if (a->percent != b->percent)
		return COMPARE(b->percent, a->percent);
	if (a->event != b->event)
		return COMPARE(a->event, b->event);
	return COMPARE(dso_id(a->dso), dso_id(b->dso));
}

/* If several modules have unnamed code, gives the notes from `first` on one line for them all. */
static void merge_unnamed(const struct unnamed_list *list, struct notes *notes, size_t first)
{
	const struct unnamed *worst = list->at;
	size_t dsos = 0;
	double percent = 0;

	if (notes->len - first < 2)
		return;
	vector_for_each(const struct unnamed, unnamed, list) {
		dsos += unnamed->event == worst->event;
		percent += unnamed->event == worst->event ? unnamed->percent : 0;
	}
	for (struct note *note = notes->at + first; dsos > 1 && note < notes->at + notes->len;
	     note++) {
		free(note->brief);
		note->brief = xasprintf("%.1f%% of %s is unnamed, in %s and %zu more", percent,
					worst->event->name, dso_name(worst->dso), dsos - 1);
		note->rank = note_rank_of_share(percent);
		note->percent = percent;
	}
}

static void note_dso(const struct unnamed *unnamed, struct notes *notes)
{
	const struct note *problem = dso_problem(unnamed->dso);
	SCOPED(strbuf) cause = { 0 };

	if (problem)
		strbuf_add_text(&cause, problem->text);
	else if (dso_is_unknown(unnamed->dso))
		strbuf_add_text(&cause, "the recording has no mapping for its addresses");
	else
		strbuf_printf(&cause, "no symbol of %s covers it", dso_name(unnamed->dso));

	OWNED_MEMORY char *brief = unnamed_short_cause(unnamed->dso, cause.at);
	struct note *note = notes_add(notes, note_rank_of_share(unnamed->percent), "unnamed code",
				      "%.1f%% of %s is unnamed{ because %s|: %s}", unnamed->percent,
				      unnamed->event->name, cause.at, brief);

	note->percent = unnamed->percent;
	if (problem && problem->hint)
		note_hint(note, "%s", problem->hint);
}

/* Sums up the modules that have no note of their own. */
static void note_rest(const struct profile_event *event, const struct unnamed_list *list,
		      const struct hashmap *noted, struct notes *notes)
{
	size_t dsos = 0;
	double percent = 0;

	vector_for_each(const struct unnamed, unnamed, list) {
		if (unnamed->event == event &&
		    hashmap_get(noted, dso_id(unnamed->dso)) == HASHMAP_ABSENT) {
			dsos++;
			percent += unnamed->percent;
		}
	}
	if (percent >= NOTABLE_PERCENT)
		notes_add(notes, note_rank_of_share(percent), "unnamed code",
			  "%.1f%% of %s is unnamed in %zu %smodule%s", percent, event->name, dsos,
			  noted->len ? "other " : "", plural(dsos));
}

static void note_unverified(const struct dsos *dsos, struct notes *notes)
{
	const char *first = NULL;
	size_t count = 0;

	for (uint32_t id = 0; id < dsos_count(dsos); id++) {
		if (dso_is_unverified(dsos_get(dsos, id)) && count++ == 0)
			first = dso_path(dsos_get(dsos, id));
	}
	if (count)
		notes_add(notes, NOTE_INFO, "unverified names",
			  "names in '%s'%s could not be verified{: the recording does not say "
			  "which build ran}",
			  first, count > 1 ? " and other modules" : "");
}

static void note_remapped(const struct dsos *dsos, struct notes *notes)
{
	for (uint32_t id = 0; id < dsos_count(dsos); id++) {
		if (dso_is_remapped(dsos_get(dsos, id)))
			notes_add(
				notes, NOTE_INFO, "inferred names",
				"names in '%s' are inferred{: it replaced its code with anonymous "
				"memory, which is taken to be a copy}",
				dso_path(dsos_get(dsos, id)));
	}
}

static void note_sharers(const struct shared_code *shared, const struct dso *dso,
			 struct notes *notes)
{
	SCOPED(strbuf) list = { 0 };
	size_t listed = 0;

	for (; listed < shared->names.len && list.len < MOST_SHARER_BYTES; listed++)
		strbuf_add_item(&list, " | ", shared->names.at[listed]);

	struct note *note =
		notes_add(notes, NOTE_PARTIAL, "folded functions",
			  "%zu identical functions{ of %s} were folded{ into one}: %s%s",
			  shared->names.len, dso_name(dso), list.at,
			  listed < shared->names.len ? " | ..." : "");

	note_hint(note, "to tell them apart, link without --icf and compile with -fno-ipa-icf");
}

/* Lists the folded functions of each hot symbol whose label leaves some out. */
static void note_shared_code(struct symbolizer *symbolizer, struct notes *notes)
{
	const struct profile *profile = symbolizer->profile;
	VECTOR(double) percents = { 0 };
	SCOPED(hashmap) indexes = { 0 };
	size_t noted = 0;

	vector_for_each(const struct hist_entry, entry, &profile->entries) {
		const struct location *place = &profile->locations.at[profile_leaf(profile, entry)];
		struct dso *dso = dsos_get(profile->dsos, place->dso);

		if (!dso_has_abridged_label(dso))
			continue;

		const struct shared_code *shared =
			dso_shared_code(dso, dso_find_symbol(dso, place->file_offset));
		uint32_t event = profile->keys.at[entry->key].event;

		if (!shared || !shared->is_abridged)
			continue;

		uint32_t index = hashmap_intern(&indexes, (uintptr_t)shared, percents.len);

		if (index == percents.len)
			vector_push(&percents, 0);
		if (percents.at[index] >= NOTABLE_PERCENT)
			continue;
		percents.at[index] += percent_of(entry->period, profile->events.at[event].period);
		if (percents.at[index] >= NOTABLE_PERCENT && noted++ < MOST_DSO_NOTES)
			note_sharers(shared, dso, notes);
	}
	vector_release(&percents);
}

static bool is_ambiguous(const struct profile *profile, uint32_t location)
{
	const struct location *place = &profile->locations.at[location];
	struct dso *dso = dsos_get(profile->dsos, place->dso);

	return jit_is_ambiguous(dso, place->file_offset);
}

static void note_ambiguous(const struct profile *profile, struct notes *notes)
{
	OWNED_MEMORY double *percents = xcalloc(profile->events.len + 1, sizeof(*percents));

	vector_for_each(const struct hist_entry, entry, &profile->entries) {
		uint32_t event = profile->keys.at[entry->key].event;

		if (is_ambiguous(profile, profile_leaf(profile, entry)))
			percents[event] += percent_of(entry->period,
						      profile->events.at[event].period);
	}
	for (size_t i = 0; i < profile->events.len; i++) {
		if (percents[i] >= NOTABLE_PERCENT)
			notes_add(notes, NOTE_PARTIAL, "ambiguous names",
				  "%.1f%% of %s is named 'A or B': a JIT map gives {its address to "
				  "several functions, and it is not known which was there at the "
				  "time|both one address}",
				  percents[i], profile->events.at[i].name);
	}
}

void symbolizer_add_notes(struct symbolizer *symbolizer, struct notes *notes)
{
	struct unnamed_list list = { 0 };
	SCOPED(hashmap) noted = { 0 };
	size_t first = notes->len;

	sum_unnamed(symbolizer, &list);
	vector_sort(&list, compare_unnamed);
	vector_for_each(const struct unnamed, unnamed, &list) {
		if (unnamed->percent < NOTABLE_PERCENT || noted.len == MOST_DSO_NOTES)
			break;
		if (hashmap_get(&noted, dso_id(unnamed->dso)) == HASHMAP_ABSENT)
			note_dso(unnamed, notes);
		hashmap_put(&noted, dso_id(unnamed->dso), 0);
	}
	vector_for_each(const struct profile_event, event, &symbolizer->profile->events)
		note_rest(event, &list, &noted, notes);
	merge_unnamed(&list, notes, first);
	note_shared_code(symbolizer, notes);
	note_ambiguous(symbolizer->profile, notes);
	note_unverified(symbolizer->profile->dsos, notes);
	note_remapped(symbolizer->profile->dsos, notes);
	vector_release(&list);
}

void symbolizer_release(struct symbolizer *symbolizer)
{
	vector_release(&symbolizer->locations);
}
