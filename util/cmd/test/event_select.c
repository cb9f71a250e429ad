/* Chooses the events of pmt test: names, globs, or the classic 50. */
#include "cmd/test/event_select.h"

#include <fnmatch.h>

#include "base/str.h"
#include "pmu/event/catalog.h"
#include "pmu/event/generic.h"
#include "pmu/event/parse_events.h"
#include "pmu/event/spec.h"

#define GLOB_CHARACTERS "*?["

struct expansion {
	struct event_list *events;
	struct host *host;
	const char *glob, *modifiers;
	size_t matches, incomplete;
	struct error first_failure;
};

static bool matches(const char *glob, const char *name)
{
	return name && fnmatch(glob, name, FNM_CASEFOLD) == 0;
}

static bool entry_matches(const char *glob, const struct catalog_entry *entry)
{
	if (matches(glob, entry->name) || matches(glob, entry->alias))
		return true;
	if (!entry->mask)
		return false;

	int length = (int)(strlen(entry->name) - strlen(entry->mask) - 1);
	OWNED_MEMORY char *event = xasprintf("%.*s", length, entry->name);
	OWNED_MEMORY char *dotted = xasprintf("%s.%s", event, entry->mask);

	return matches(glob, event) || matches(glob, dotted);
}

/* A failed parse leaves a list unusable, so each name is tried on a spare list first. */
static bool add_match(struct expansion *expansion, const char *name, struct error *err)
{
	OWNED_MEMORY char *spec = xasprintf("%s%s", name, expansion->modifiers);
	SCOPED(event_list) spare = { 0 };
	struct error failure = { 0 };

	expansion->matches++;
	if (event_list_parse(&spare, expansion->host, spec, &failure))
		return event_list_parse(expansion->events, expansion->host, spec, err);
	if (!expansion->incomplete++)
		expansion->first_failure = failure;
	return true;
}

static bool add_kind(struct expansion *expansion, const char *kind, struct error *err)
{
	OWNED_MEMORY char *pattern = xstrdup(kind);
	struct catalog_query query = { &pattern, 1 };
	SCOPED(catalog) catalog = { 0 };
	SCOPED(notes) unlisted = { 0 };
	struct error absent = { 0 };

	if (!catalog_search(&catalog, &query, expansion->host, &unlisted, &absent))
		return true;
	vector_for_each(const struct catalog_entry, entry, &catalog.entries) {
		/* An event that has unit masks is tested through them. */
		if (!entry->mask && entry != vector_last(&catalog.entries) && entry[1].mask)
			continue;
		if (entry_matches(expansion->glob, entry) &&
		    !add_match(expansion, entry->name, err))
			return false;
	}
	return true;
}

/* The other dialects mostly rename the CPU's table, so they serve only if nothing else matches. */
static bool expand(struct expansion *expansion, struct error *err)
{
	const char *table = host_model(expansion->host) ? "native" : "libpfm";
	const char *const kinds[] = { "hardware", "software", "hwcache", "pmu", table };
	static const char *const dialects[] = { "vendor", "papi", "oprofile", "libpfm" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!add_kind(expansion, kinds[i], err))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(dialects) && !expansion->matches; i++)
		if (!add_kind(expansion, dialects[i], err))
			return false;
	return true;
}

static bool add_glob(struct event_list *events, const char *text, struct host *host,
		     struct error *err)
{
	const char *colon = strrchr(text, ':');
	const char *modifiers = colon && spec_is_modifiers(colon + 1) ? colon : strchr(text, '\0');
	OWNED_MEMORY char *glob = xstrndup(text, (size_t)(modifiers - text));
	struct expansion expansion = { events, host, glob, modifiers };

	if (!expand(&expansion, err))
		return false;
	if (!expansion.matches && strchr(glob, ':'))
		return event_list_parse(events, host, text, err);
	if (!expansion.matches) {
		error_set(err, 0, "no event matches '%s'", glob);
		return error_hint(err, "'pmt list' shows the events; --model takes another CPU's");
	}
	if (expansion.incomplete == expansion.matches) {
		*err = expansion.first_failure;
		return false;
	}
	if (expansion.incomplete)
		notes_add(&events->notes, NOTE_INFO, "skipped names",
			  "'%s' leaves out %zu name%s that cannot be used alone", glob,
			  expansion.incomplete, plural(expansion.incomplete));
	return true;
}

/* The length up to the next comma outside a group and outside a PMU's terms. */
static size_t item_length(const char *list)
{
	bool in_group = false, in_terms = false;
	size_t length = 0;

	for (; list[length] && (list[length] != ',' || in_group || in_terms); length++) {
		in_group = list[length] == '{' || (in_group && list[length] != '}');
		in_terms ^= list[length] == '/';
	}
	return length;
}

static bool add_item(struct event_selection *selection, const char *item, struct host *host,
		     struct error *err)
{
	struct event_list *events = &selection->events;
	struct glob_span span = { item, events->names.len };

	/* What follows a quote is a label. */
	if (*item == '{' || strcspn(item, GLOB_CHARACTERS) >= strcspn(item, "'"))
		return event_list_parse(events, host, item, err);
	if (!add_glob(events, item, host, err))
		return false;
	span.end = events->names.len;
	vector_push(&selection->globs, span);
	return true;
}

bool event_selection_add(struct event_selection *selection, const char *list, struct host *host,
			 struct error *err)
{
	if (!strpbrk(list, GLOB_CHARACTERS))
		return event_list_parse(&selection->events, host, list, err);
	while (*list) {
		size_t length = item_length(list);
		char *item = str_trim(arena_strndup(&selection->events.arena, list, length));

		if (!add_item(selection, item, host, err))
			return false;
		list += length + (list[length] == ',');
	}
	return true;
}

static bool is_classic(const struct generic_event *event)
{
	if (event->type == PERF_TYPE_HW_CACHE)
		return (event->config & UINT8_MAX) <= PERF_COUNT_HW_CACHE_BPU;
	if (event->type == PERF_TYPE_SOFTWARE)
		return event->config <= PERF_COUNT_SW_PAGE_FAULTS_MAJ;
	return event->config <= PERF_COUNT_HW_BUS_CYCLES;
}

bool event_selection_add_classic(struct event_selection *selection, struct host *host,
				 struct error *err)
{
	generic_events_for_each(event)
		if (is_classic(event) &&
		    !event_list_parse(&selection->events, host, event->name, err))
			return false;
	return true;
}

static bool any_ticks(const struct selftest *selftest, size_t first, size_t end)
{
	while (first < end && selftest->results.at[first].status != TEST_ACTIVE)
		first++;
	return first < end;
}

bool event_selection_check_ticking(const struct event_selection *selection,
				   const struct selftest *selftest, struct error *err)
{
	const char *first_silent = NULL;
	size_t silent = 0, next_glob = 0;

	for (size_t i = 0; i < selftest->results.len;) {
		struct glob_span span = { selftest->results.at[i].name->text, i, i + 1 };

		if (next_glob < selection->globs.len && selection->globs.at[next_glob].first == i)
			span = selection->globs.at[next_glob++];
		if (!any_ticks(selftest, span.first, span.end) && !silent++)
			first_silent = span.glob;
		i = span.end;
	}
	if (silent > 1)
		return error_set(err, 0, "'%s' and %zu more do not tick", first_silent, silent - 1);
	return !silent || error_set(err, 0, "'%s' does not tick", first_silent);
}

void event_selection_release(struct event_selection *selection)
{
	event_list_release(&selection->events);
	vector_release(&selection->globs);
}
