/* Named events to browse, chosen by word or glob. All that a catalog points to is constant. */
#pragma once

#include "base/notes.h"
#include "event/generic.h"

struct event_kind {
	uint32_t type;
	const char *name, *short_name; /* either selects the kind */
	const char *title;
};

struct catalog_entry {
	const struct event_kind *kind;
	const struct generic_event *event;
};

/* Entries of one kind are adjacent. It starts as { 0 }. */
VECTOR_TYPE(catalog, struct catalog_entry);

/*
 * Adds the events that match any of the patterns, or all if there are none. A pattern is a kind,
 * a glob, part of a name, or any spelling of one event. One that matches nothing gets a note, or
 * the error if no other matches either.
 */
bool catalog_search(struct catalog *catalog, char *const *patterns, size_t count,
		    struct notes *notes, struct error *err);
void catalog_release(struct catalog *catalog);
