#include "event/catalog.h"

#include <fnmatch.h>

#include "base/str.h"
#include "base/suggest.h"

static const struct event_kind kinds[] = {
	{ PERF_TYPE_HARDWARE, "hardware", "hw", "Hardware events" },
	{ PERF_TYPE_SOFTWARE, "software", "sw", "Software events" },
	{ PERF_TYPE_HW_CACHE, "cache", "hwcache", "Cache events" },
};

static bool name_matches(const char *name, const char *pattern)
{
	if (!name)
		return false;
	if (strpbrk(pattern, "*?["))
		return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
	return strcasestr(name, pattern) != NULL;
}

static bool entry_matches(const struct catalog_entry *entry, const char *pattern)
{
	return str_equal_nocase(pattern, entry->kind->name) ||
	       str_equal_nocase(pattern, entry->kind->short_name) ||
	       name_matches(entry->event->name, pattern) ||
	       name_matches(entry->event->alias, pattern) ||
	       generic_event_named(pattern) == entry->event;
}

/* Returns whether the entry is wanted, and marks every pattern that wants it. */
static bool mark_matches(const struct catalog_entry *entry, char *const *patterns, size_t count,
			 bool *matched)
{
	bool wanted = count == 0;

	for (size_t i = 0; i < count; i++)
		if (entry_matches(entry, patterns[i]))
			wanted = matched[i] = true;
	return wanted;
}

static bool refuse(const char *pattern, struct error *err)
{
	struct suggestions suggestions = { .typed = pattern };

	error_set(err, 0, "no event matches '%s'", pattern);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		suggestions_consider(&suggestions, kinds[i].name);
	generic_events_suggest(&suggestions);
	if (!suggestions_hint(&suggestions, "", err))
		error_hint(err,
			   "give part of a name, a glob, or one of hardware, software and cache");
	return false;
}

bool catalog_search(struct catalog *catalog, char *const *patterns, size_t count,
		    struct notes *notes, struct error *err)
{
	OWNED_MEMORY bool *matched = xcalloc(count + 1, sizeof(*matched));

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		generic_events_for_each(event) {
			struct catalog_entry entry = { &kinds[i], event };

			if (event->type == kinds[i].type &&
			    mark_matches(&entry, patterns, count, matched))
				vector_push(catalog, entry);
		}
	}
	for (size_t i = 0; i < count; i++) {
		if (matched[i])
			continue;
		if (!catalog->len)
			return refuse(patterns[i], err);
		notes_add(notes, "no event matches '%s'", patterns[i]);
	}
	return true;
}

void catalog_release(struct catalog *catalog)
{
	vector_release(catalog);
}
