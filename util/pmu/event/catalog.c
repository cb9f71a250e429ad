/* Searches the catalog of events for 'pmt list', and says why nothing matched. */
#include "pmu/event/catalog.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "arch/model.h"
#include "base/hashmap.h"
#include "base/str.h"
#include "base/suggest.h"
#include "pmu/event/event.h"
#include "pmu/event/generic.h"
#include "pmu/event/parse_events.h"
#include "pmu/host/host_tables.h"

struct pattern {
	const char *text;
	const char *as_mask; /* with EVENT.MASK spelled EVENT:MASK */
	const char *generic_name; /* of the generic event that `text` names, or NULL */
	const struct event_kind *kind; /* that `text` names, or NULL */
	bool kind_only;
	bool matched;
};

struct search {
	const struct catalog_query *query;
	VECTOR(struct pattern) patterns;
	struct catalog loaded; /* every entry of the kinds that could match */
	struct notes unlisted; /* why some of those kinds are missing */
	bool includes_on_request; /* the kinds on request are searched too */
};

static void search_release(struct search *search)
{
	vector_release(&search->patterns);
	catalog_release(&search->loaded);
	notes_release(&search->unlisted);
}

static bool is_glob(const char *text)
{
	return strpbrk(text, "*?[") != NULL;
}

static bool matches_whole(const char *text, const char *pattern)
{
	if (!text)
		return false;
	return is_glob(pattern) ? fnmatch(pattern, text, FNM_CASEFOLD) == 0 :
				  str_equal_nocase(text, pattern);
}

static bool matches_part(const char *name, const char *pattern)
{
	return is_glob(pattern) ? matches_whole(name, pattern) : name && strcasestr(name, pattern);
}

/* Matches only at the start of a word, or "ret" would find every "interpret". */
static bool matches_word(const char *prose, const char *pattern)
{
	if (!prose || is_glob(pattern))
		return matches_whole(prose, pattern);
	for (const char *at = prose; (at = strcasestr(at, pattern)) && *at; at++)
		if (at == prose || !isalnum((unsigned char)at[-1]))
			return true;
	return false;
}

/* By the names that -M takes: a group, a level, or a name with perf's prefix. */
static bool matches_metric(const struct metric *metric, const char *pattern)
{
	const char *name = strncasecmp(pattern, "tma_", strlen("tma_")) ? NULL :
									  pattern + strlen("tma_");
	char level[sizeof("TopdownL255")];

	snprintf(level, sizeof(level), "TopdownL%u", metric->level);
	return metric_is_in_group(metric, name ? name : pattern) ||
	       (metric->level && str_equal_nocase(level, pattern)) ||
	       (name && (matches_part(metric->name, name) || matches_part(metric->alias, name)));
}

static bool pattern_matches(const struct pattern *pattern, const struct catalog_entry *entry)
{
	const char *text = pattern->text;

	if (pattern->kind == entry->kind)
		return true;
	if (pattern->kind_only)
		return false;
	return matches_part(entry->name, text) || matches_part(entry->alias, text) ||
	       (entry->mask && (matches_part(entry->name, pattern->as_mask) ||
				matches_whole(entry->mask, text))) ||
	       (pattern->generic_name && str_equal(pattern->generic_name, entry->name)) ||
	       (!is_glob(text) &&
		(matches_whole(entry->pmu, text) || matches_whole(entry->topic, text))) ||
	       matches_word(entry->description, text) ||
	       (entry->metric && matches_metric(entry->metric, text));
}

static bool is_hidden(const struct search *search, const struct catalog_entry *entry)
{
	if (search->query->with_deprecated || !entry->vendor_event ||
	    !(entry->vendor_event->flags & ENTRY_DEPRECATED))
		return false;
	vector_for_each(const struct pattern, pattern, &search->patterns)
		if (str_equal_nocase(pattern->text, entry->name))
			return false;
	return true;
}

/* As in -e, "imc" will do for "uncore_imc". */
static bool matches_pmu(const char *pmu, const char *pattern)
{
	return matches_whole(pmu, pattern) ||
	       (pmu && matches_whole(str_after(pmu, "uncore_"), pattern));
}

/* Whether the query selects the entry. Sets `matched` in each pattern that does. */
static bool is_wanted(struct search *search, const struct catalog_entry *entry)
{
	const struct catalog_query *query = search->query;
	bool wanted = !search->patterns.len;

	if (is_hidden(search, entry) || (query->pmu && !matches_pmu(entry->pmu, query->pmu)) ||
	    (query->topic && !matches_whole(entry->topic, query->topic)))
		return false;
	vector_for_each(struct pattern, pattern, &search->patterns)
		if (pattern_matches(pattern, entry))
			wanted = pattern->matched = true;
	return wanted;
}

static void add_pattern(struct search *search, const char *text)
{
	const struct generic_event *generic = generic_event_named(text);
	char *as_mask = arena_strdup(&search->loaded.arena, text);
	struct pattern pattern = { text, as_mask, generic ? generic->name : NULL };

	for (char *dot = as_mask; (dot = strchr(dot, '.'));)
		*dot = ':';
	event_kinds_for_each(kind)
		if (str_equal_nocase(text, kind->name) || str_equal_nocase(text, kind->short_name))
			pattern.kind = kind;
	/* "sw" must not find "switches", but "cache" is a topic too. */
	pattern.kind_only = pattern.kind && !str_equal_nocase(text, topic_name(TOPIC_CACHE));
	vector_push(&search->patterns, pattern);
}

static void load_kind(struct search *search, const struct event_kind *kind, struct host *host,
		      struct notes *notes)
{
	bool named = catalog_query_is_empty(search->query) && !kind->on_request,
	     needed = !search->patterns.len;
	size_t first = search->loaded.entries.len;
	struct catalog_load load = { &search->loaded, host };

	vector_for_each(const struct pattern, pattern, &search->patterns) {
		named |= pattern->kind == kind;
		needed |= !pattern->kind_only;
	}
	if (!named && (!needed || (kind->on_request && !search->includes_on_request)))
		return;
	kind->load(&load);
	if (error_is_set(&load.err)) {
		notes_add_error(&search->unlisted, "unlisted events", &load.err);
		if (named)
			notes_add_error(notes, "unlisted events", &load.err);
	}
	for (size_t i = first; i < search->loaded.entries.len; i++)
		search->loaded.entries.at[i].kind = kind;
}

static void select_entries(struct search *search, struct catalog *catalog)
{
	const struct catalog_entry *unlisted_event = NULL;
	bool event_wanted = false;

	vector_for_each(const struct catalog_entry, entry, &search->loaded.entries) {
		bool wanted = is_wanted(search, entry);

		if (!entry->mask) {
			event_wanted = wanted;
			unlisted_event = wanted ? NULL : entry;
		} else if (wanted && unlisted_event) {
			vector_push(&catalog->entries, *unlisted_event);
			unlisted_event = NULL;
		}
		if (wanted || event_wanted)
			vector_push(&catalog->entries, *entry);
	}
}

/* If no entry has the --pmu or --topic `given`, sets an error with the values and returns true. */
static bool filter_error(const struct search *search, const char *what, const char *given,
			 size_t member, struct error *err)
{
	struct suggestions suggestions = { .typed = given };
	SCOPED(interner) values = { 0 };
	SCOPED(strbuf) all = { 0 };

	vector_for_each(const struct catalog_entry, entry, &search->loaded.entries) {
		const char *value;
		size_t known = values.items.len;

		memcpy(&value, (const char *)entry + member, sizeof(value));
		if (!value || intern_string(&values, value) < known)
			continue;
		if (matches_whole(value, given))
			return false;
		suggestions_consider(&suggestions, value);
		strbuf_add_item(&all, ", ", value);
	}
	error_set(err, 0, "no event has the %s '%s'", what, given);
	if (!suggestions_hint(&suggestions, "", err) && all.len)
		error_hint(err, "the %ss are %s", what, all.at);
	return true;
}

static bool model_has_match(const struct cpu_model *model, const char *pattern)
{
	for (const struct model_event *event = model->events; event->name; event++)
		if (cpu_model_has(model, event->variants) && matches_part(event->name, pattern))
			return true;
	return false;
}

static bool hint_other_model(const char *pattern, struct host *host, struct error *err)
{
	host_models_for_each(model, host) {
		if (model != host_model(host) && model_has_match(model, pattern)) {
			error_hint(err, "the table of the %s has it: add --model %s", model->title,
				   model->name);
			return true;
		}
	}
	return false;
}

static void hint_for_word(const struct search *search, const char *word, struct host *host,
			  struct error *err)
{
	struct suggestions suggestions = { .typed = word };
	SCOPED(event_list) events = { 0 };
	SCOPED(strbuf) text = { 0 };
	struct error ignored = { 0 };

	if (event_list_parse(&events, host, word, &ignored)) {
		strbuf_add_shell_word(&text, word);
		error_hint(err, "'pmt list --explain %s' shows what it opens", text.at);
		return;
	}
	if (hint_other_model(word, host, err))
		return;
	event_kinds_for_each(kind) {
		suggestions_consider(&suggestions, kind->name);
		strbuf_add_item(&text, ", ", kind->name);
	}
	vector_for_each(const struct catalog_entry, entry, &search->loaded.entries) {
		suggestions_consider(&suggestions, entry->name);
		if (entry->alias)
			suggestions_consider(&suggestions, entry->alias);
	}
	if (!suggestions_hint(&suggestions, "", err))
		error_hint(err, "give a word, a glob, or a kind: %s", text.at);
}

static bool no_match_error(const struct search *search, struct host *host, struct error *err)
{
	const struct catalog_query *query = search->query;
	const struct pattern *pattern = search->patterns.at;

	if ((query->pmu &&
	     filter_error(search, "PMU", query->pmu, offsetof(struct catalog_entry, pmu), err)) ||
	    (query->topic && filter_error(search, "topic", query->topic,
					  offsetof(struct catalog_entry, topic), err))) {
		/* filter_error() has set the error. */
	} else if (!pattern || query->pmu || query->topic) {
		error_set(err, 0, "no event matches all of that");
		error_hint(err, "try without %s", query->topic ? "--topic" : "--pmu");
	} else if (pattern->kind) {
		error_set(err, 0, "no events of the kind '%s' here", pattern->kind->name);
		if (!search->unlisted.len && pattern->kind->in_tables)
			error_hint(err, "try 'pmt list libpfm', or --model for another CPU");
	} else {
		error_set(err, 0, "no event matches '%s'", pattern->text);
		hint_for_word(search, pattern->text, host, err);
	}
	if (!pattern || !pattern->kind || pattern->kind->in_tables)
		host_hint_tables(host, TABLE_CORE, err);
	vector_for_each(const struct note, note, &search->unlisted) {
		bool asked_for = pattern && pattern->kind;

		error_hint(err, "%s%s", asked_for ? "" : "some were not searched: ", note->text);
		if (note->hint && asked_for)
			error_hint(err, "%s", note->hint);
	}
	return false;
}

bool catalog_search(struct catalog *catalog, const struct catalog_query *query, struct host *host,
		    struct notes *notes, struct error *err)
{
	SCOPED(search) search = { .query = query };

	for (size_t i = 0; i < query->pattern_count; i++)
		add_pattern(&search, query->patterns[i]);
	event_kinds_for_each(kind)
		load_kind(&search, kind, host, notes);
	select_entries(&search, catalog);
	if (!catalog->entries.len) {
		search.includes_on_request = true;
		event_kinds_for_each(kind)
			if (kind->on_request)
				load_kind(&search, kind, host, notes);
		select_entries(&search, catalog);
	}
	if (!catalog->entries.len)
		return no_match_error(&search, host, err);
	vector_for_each(const struct pattern, pattern, &search.patterns)
		if (!pattern->matched)
			notes_add(notes, NOTE_PARTIAL, "no match", "no event matches '%s'",
				  pattern->text);
	catalog->arena = search.loaded.arena;
	search.loaded.arena = (struct arena){ 0 };
	return true;
}

void catalog_release(struct catalog *catalog)
{
	vector_release(&catalog->entries);
	arena_release(&catalog->arena);
}
