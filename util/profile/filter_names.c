#include "profile/filter_names.h"

#include "base/str.h"
#include "base/suggest.h"
#include "profile/code_names.h"
#include "profile/cputype.h"

static void intern_all(struct interner *known, const struct strings *names)
{
	for (size_t i = 0; i < names->len; i++)
		intern_string(known, names->at[i]);
}

static void resolve(struct name_list *list, const struct interner *known)
{
	for (uint32_t id = 0; id < known->items.len; id++)
		name_list_resolve(list, interner_get(known, id));
}

static bool matches_any(const struct name_list *list, const struct name_pattern *pattern,
			const struct interner *known)
{
	for (uint32_t id = 0; id < known->items.len; id++) {
		if (name_pattern_matches(list, pattern, interner_get(known, id)))
			return true;
	}
	return false;
}

static void note_unmatched(const char *typed, const char *place, const struct interner *known,
			   struct notes *notes)
{
	struct suggestions near = { .typed = typed };
	struct error err;

	for (uint32_t id = 0; id < known->items.len; id++) {
		const char *name = interner_get(known, id);

		if (*name != '/' || strchr(typed, '/'))
			suggestions_consider(&near, name);
	}
	error_set(&err, 0, "no sample is %s called '%s'", place, typed);
	if (!suggestions_hint(&near, "", &err))
		error_hint(&err, "a report without the filter shows the names");
	notes_add_error(notes, "no match", &err);
}

static void check(struct name_list *list, const char *place, const struct interner *known,
		  struct notes *notes)
{
	resolve(list, known);
	vector_for_each(const struct name_pattern, pattern, &list->patterns) {
		if (!matches_any(list, pattern, known))
			note_unmatched(pattern->text, place, known, notes);
	}
}

static void check_comms(struct filter *filter, struct profile *profile)
{
	SCOPED(interner) known = { 0 };

	vector_for_each(const struct sample_key, key, &profile->keys)
		intern_string(&known, key->comm);
	check(&filter->comms, "in a command", &known, &profile->notes);
}

static void check_cputypes(struct filter *filter, struct profile *profile)
{
	SCOPED(interner) known = { 0 };
	SCOPED(strings) names = { 0 };

	vector_for_each(const struct sample_key, key, &profile->keys)
		cputype_add_names(key->cputype, &names);
	intern_all(&known, &names);
	if (profile_has_cputypes(profile))
		check(&filter->cputypes, "on a kind of core", &known, &profile->notes);
	else
		notes_add(&profile->notes, NOTE_PARTIAL, "no core kinds", NO_CPUTYPES);
}

static void check_dsos(struct filter *filter, struct profile *profile)
{
	SCOPED(interner) known = { 0 };
	SCOPED(code_names) names = { 0 };

	vector_for_each(const struct location, place, &profile->locations) {
		code_names_of_dso(&names, dsos_get(profile->dsos, place->dso), place->file_offset);
		intern_all(&known, &names.all);
	}
	check(&filter->dsos, "in a module", &known, &profile->notes);
}

static void collect_functions(const struct profile *profile, bool inlined, struct interner *known)
{
	SCOPED(code_names) names = { 0 };

	vector_for_each(const struct location, place, &profile->locations) {
		struct dso *dso = dsos_get(profile->dsos, place->dso);
		size_t depth = 0;

		while ((inlined || !depth) &&
		       code_names_of_function(&names, dso, place->file_offset, depth++))
			intern_all(known, &names.all);
	}
}

static void check_functions(struct filter *filter, struct profile *profile)
{
	struct name_list *list = &filter->symbols;
	SCOPED(interner) known = { 0 };
	SCOPED(interner) with_inlined = { 0 };

	collect_functions(profile, !filter->ignores_inlined, &known);
	resolve(list, &known);
	vector_for_each(const struct name_pattern, pattern, &list->patterns) {
		if (matches_any(list, pattern, &known))
			continue;
		if (filter->ignores_inlined && !with_inlined.items.len)
			collect_functions(profile, true, &with_inlined);
		if (matches_any(list, pattern, &with_inlined))
			note_hint(notes_add(&profile->notes, NOTE_PARTIAL, "no match",
					    "'%s' was only seen inlined", pattern->text),
				  "leave out --no-inline, or name the function that holds it");
		else
			note_unmatched(pattern->text, "in a function", &known, &profile->notes);
	}
}

void filter_resolve_names(struct filter *filter, struct profile *profile)
{
	if (filter->comms.patterns.len)
		check_comms(filter, profile);
	if (filter->cputypes.patterns.len)
		check_cputypes(filter, profile);
	if (filter->dsos.patterns.len)
		check_dsos(filter, profile);
	if (filter->symbols.patterns.len)
		check_functions(filter, profile);
}

bool filter_is_ambiguous(const struct filter *filter)
{
	return name_list_is_ambiguous(&filter->comms) || name_list_is_ambiguous(&filter->dsos) ||
	       name_list_is_ambiguous(&filter->symbols);
}
