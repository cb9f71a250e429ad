/* A catalog, and what came of opening its entries. It starts as { 0 }. For the main thread. */
#pragma once

#include "base/hashmap.h"
#include "pmu/counter/counter.h"
#include "pmu/event/catalog.h"

struct listing {
	struct catalog catalog;
	bool folded; /* set it to leave the folded kinds untried, for an overview */
	struct notes notes;
	/* The probes borrow their events from the lists. */
	VECTOR(struct counter) probes;
	VECTOR(struct event_list) lists;
	struct hashmap probe_by_entry;
};

/* Opens each entry, or one for all of its kind, and adds a note for each obstacle. */
void listing_probe(struct listing *listing, struct host *host);
/* What came of opening this very entry, or NULL if it was not tried. */
const struct counter *listing_probe_of(const struct listing *listing, size_t entry);
void listing_release(struct listing *listing);
