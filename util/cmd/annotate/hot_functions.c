/* Sums samples by function, and finds the functions that the user named. */
#include "cmd/annotate/hot_functions.h"

#include <fnmatch.h>

#include "base/str.h"
#include "base/suggest.h"
#include "code/symbol/shared_code.h"

#define HOTTEST_SUGGESTED 3

typedef bool name_test(const char *name, const char *typed);

static int by_offset(const void *left, const void *right)
{
	const struct hot_spot *a = left, *b = right;

	return COMPARE(a->file_offset, b->file_offset);
}

static int by_heat(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;

	if (a->cost.period != b->cost.period)
		return COMPARE(b->cost.period, a->cost.period);
	return strcmp(a->name, b->name);
}

static const char *name_of(struct dso *dso, const struct symbol *symbol, struct arena *arena)
{
	if (symbol)
		return dso_symbol_name(dso, symbol);
	if (dso_is_unknown(dso))
		return UNKNOWN_NAME;
	return arena_printf(arena, UNKNOWN_IN_FORMAT, dso_name(dso));
}

void hot_functions_collect(struct hot_functions *functions, const struct profile *profile,
			   size_t event, const char *only_dso)
{
	SCOPED(hashmap) ids = { 0 };

	functions->event = &profile->events.at[event];
	vector_for_each(const struct hist_entry, entry, &profile->entries) {
		const struct location *place = &profile->locations.at[profile_leaf(profile, entry)];
		struct dso *dso = dsos_get(profile->dsos, place->dso);

		if (profile->keys.at[entry->key].event != event ||
		    profile_location_mark(profile, profile_leaf(profile, entry)) ||
		    (only_dso && !str_equal(dso_name(dso), only_dso)))
			continue;

		const struct symbol *symbol = dso_find_symbol(dso, place->file_offset);
		uint32_t id = hashmap_intern(&ids, symbol ? (uintptr_t)symbol : (uintptr_t)dso,
					     (uint32_t)functions->all.len);

		if (id == functions->all.len)
			vector_push(&functions->all,
				    (struct hot_function){
					    dso, symbol, name_of(dso, symbol, &functions->arena) });

		struct hot_function *function = &functions->all.at[id];
		struct hot_spot spot = { place->file_offset, { entry->samples, entry->period } };

		cost_add(&function->cost, spot.cost);
		vector_push(&function->spots, spot);
	}
	vector_for_each(struct hot_function, function, &functions->all)
		vector_sort(&function->spots, by_offset);
	vector_sort(&functions->all, by_heat);
}

/* Parameters may be left out, and so may a compiler's suffix such as .cold or .isra.0. */
static bool is_whole(const char *name, const char *typed)
{
	const char *rest = str_after(name, typed);

	return rest && (!*rest || *rest == '(' || *rest == '.');
}

static bool is_part(const char *name, const char *typed)
{
	SCOPED(name_list) printed = { 0 };

	name_list_parse(&printed, typed);
	return strstr(name, typed) || fnmatch(typed, name, 0) == 0 ||
	       (printed.patterns.len == 1 && name_list_matches(&printed, name));
}

static bool has_name(struct hot_function *function, name_test *test, const char *typed)
{
	const struct shared_code *shared = dso_shared_code(function->dso, function->symbol);

	for (size_t i = 0; shared && i < shared->names.len; i++) {
		if (test(shared->names.at[i], typed) ||
		    str_equal(shared->linker_names.at[i], typed))
			return true;
	}
	return test(function->name, typed) ||
	       (function->symbol && str_equal(function->symbol->name, typed));
}

static bool has_inlined(struct hot_function *function, name_test *test, const char *typed)
{
	vector_for_each(const struct hot_spot, spot, &function->spots) {
		struct source_frames frames = dso_find_source(function->dso, spot->file_offset,
							      false);

		for (size_t i = 0; i < frames.len; i++) {
			if (frames.at[i].function && test(frames.at[i].function, typed)) {
				function->inlined = frames.at[i].function;
				return true;
			}
		}
	}
	return false;
}

static void keep_first(struct hot_functions *functions, size_t count)
{
	for (; functions->all.len > count; functions->all.len--)
		vector_release(&vector_last(&functions->all)->spots);
}

/* Suggests app::crunch(int) also for a misspelling of crunch. */
static void consider(struct suggestions *near, const char *name, struct arena *arena)
{
	const char *bare = arena_strndup(arena, name, strcspn(name, "(<"));
	const char *colon = strrchr(bare, ':');

	suggestions_consider(near, colon && !strchr(near->typed, ':') ? colon + 1 : bare);
}

static bool explain_no_match(struct hot_functions *functions, const char *typed, struct error *err)
{
	struct suggestions near = { .typed = typed };
	SCOPED(strbuf) hottest = { 0 };

	error_set(err, 0, "no function with samples of %s matches '%s'", functions->event->name,
		  typed);
	vector_for_each(const struct hot_function, function, &functions->all)
		consider(&near, function->name, &functions->arena);
	if (suggestions_hint(&near, "", err))
		return false;
	for (size_t i = 0; i < MIN(functions->all.len, HOTTEST_SUGGESTED); i++)
		strbuf_add_item(&hottest, ", ", functions->all.at[i].name);
	return error_hint(err, "the hottest: %s", hottest.at);
}

static void move_forward(struct hot_functions *functions, struct hot_function *function, size_t to)
{
	struct hot_function moved = *function;

	*function = functions->all.at[to];
	functions->all.at[to] = moved;
}

/*
 * Keeps the functions that match `typed`, or else those into which a match is inlined. If there is
 * neither, keeps all and returns false.
 */
static bool keep_matches(struct hot_functions *functions, name_test *test, const char *typed)
{
	size_t kept = 0;

	for (int inlined = 0; inlined <= 1 && !kept; inlined++) {
		vector_for_each(struct hot_function, function, &functions->all) {
			if ((inlined ? has_inlined : has_name)(function, test, typed))
				move_forward(functions, function, kept++);
		}
	}
	if (kept)
		keep_first(functions, kept);
	return kept;
}

bool check_is_code(const char *name, struct error *err)
{
	if (str_equal(name, wait_mark_name(WAIT_BLOCKED)) ||
	    str_equal(name, wait_mark_name(WAIT_PREEMPTED)))
		return error_set(err, 0, "'%s' is time spent waiting, and has no code", name);
	if (str_equal(name, UNSAMPLED_NAME))
		return error_set(err, 0, "'%s' is what no sample covers, and has no code", name);
	return true;
}

bool hot_functions_keep_named(struct hot_functions *functions, const char *name)
{
	return keep_matches(functions, str_equal, name);
}

bool hot_functions_choose(struct hot_functions *functions, const char *name, struct error *err)
{
	if (!check_is_code(name, err))
		return false;
	return keep_matches(functions, is_whole, name) || keep_matches(functions, is_part, name) ||
	       explain_no_match(functions, name, err);
}

void hot_functions_prefer_dsos(struct hot_functions *functions, const struct name_list *dsos)
{
	size_t kept = 0;

	vector_for_each(struct hot_function, function, &functions->all) {
		if (name_list_matches(dsos, dso_name(function->dso)) ||
		    name_list_matches(dsos, dso_path(function->dso)))
			move_forward(functions, function, kept++);
	}
	if (kept)
		keep_first(functions, kept);
}

size_t hot_functions_limit(struct hot_functions *functions, double percent)
{
	size_t count = functions->all.len, kept = MIN(count, 1);

	while (kept < count &&
	       profile_share(functions->event, functions->all.at[kept].cost.period) >= percent)
		kept++;
	keep_first(functions, kept);
	return count - kept;
}

void hot_functions_release(struct hot_functions *functions)
{
	keep_first(functions, 0);
	vector_release(&functions->all);
	arena_release(&functions->arena);
}
