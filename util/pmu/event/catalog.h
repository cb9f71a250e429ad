/*
 * The events and metrics that 'pmt list' shows, selected by word or glob. A catalog's strings are
 * its own, constant, or the host's. One thread.
 */
#pragma once

#include "arch/metric.h"
#include "base/notes.h"
#include "pmu/host/host.h"

struct catalog_load {
	struct catalog *catalog;
	struct host *host;
	struct error err; /* set if the entries cannot be listed */
};

struct event_kind {
	const char *name, *short_name; /* either selects the kind */
	const char *title;
	void (*load)(struct catalog_load *load); /* appends every entry of the kind */
	bool tried_once; /* too many to probe each, so only one is opened */
	bool folded; /* an overview shows only its topics */
	bool in_tables; /* it comes from the built-in tables, so --model changes it */
	bool on_request; /* listed only if it is named, or if nothing else matches */
};

/* Every pointer but `kind` and `name` may be NULL. */
struct catalog_entry {
	const struct event_kind *kind;
	const char *name; /* as typed after -e, or after -M */
	const char *alias;
	const char *only_on; /* the kinds of core where it opened, if not all; set by a listing */
	const char *defect; /* why a metric can have no value here; set by a listing */
	const char *description;
	const char *pmu;
	const char *topic; /* or a tracepoint's subsystem */
	const char *definition; /* a preset's formula, or the terms of a PMU's alias */
	const char *mask; /* of a unit mask, which follows its event: the end of `name` */
	bool is_default; /* of a unit mask */
	bool has_code; /* `type` and `config` are known without resolving the name */
	uint32_t type;
	uint64_t config, config1;
	const struct table_event *vendor_event; /* or NULL */
	const struct metric *metric; /* NULL for an event */
	const struct metric_set *metric_set;
	const char *source; /* of an imported table */
};

/* Entries of one kind are adjacent. It starts as { 0 }. */
struct catalog {
	VECTOR(struct catalog_entry) entries;
	struct arena arena;
};

struct catalog_query {
	/*
	 * An entry must match one pattern, if there are any. A pattern is a kind, a PMU, a topic, a
	 * glob, part of a name, a word of a description, or any spelling of a generic event.
	 */
	char *const *patterns;
	size_t pattern_count;
	const char *pmu, *topic; /* words or globs that it must match as well; or NULL */
	bool with_deprecated; /* otherwise such an event matches only its whole name */
};

/*
 * An event that matches brings all its unit masks, and a mask brings its event. A pattern that
 * matches nothing gets a note, or the error if no other matches either.
 */
bool catalog_search(struct catalog *catalog, const struct catalog_query *query, struct host *host,
		    struct notes *notes, struct error *err);
void catalog_release(struct catalog *catalog);

static inline bool catalog_query_is_empty(const struct catalog_query *query)
{
	return !query->pattern_count && !query->pmu && !query->topic;
}

/* The kinds, in the order of a listing. The array ends in a NULL name. */
extern const struct event_kind event_kinds[];

#define event_kinds_for_each(kind) \
	for (const struct event_kind *kind = event_kinds; (kind)->name; (kind)++)
