/* A catalog of events, and whether each opens here. It starts as { 0 }. For the main thread. */
#pragma once

#include "base/hashmap.h"
#include "pmu/counter/counter.h"
#include "pmu/event/catalog.h"
#include "pmu/metric/plan.h"

struct probed_catalog {
	struct catalog catalog;
	bool folded; /* an overview: the folded kinds are not tried */
	struct notes notes;
	/* The probes borrow their events from the lists. */
	VECTOR(struct counter) probes;
	VECTOR(struct event_list) lists;
	struct hashmap probe_by_entry;
	/* Every metric, once one is listed. Its names have the probes from `first_surveyed` on. */
	struct metric_plan survey;
	bool has_survey;
	size_t first_surveyed;
	struct strings surveyed_only_on; /* each name's `only_on` */
};

/* Opens each entry, or one for all of its kind, and adds a note for each cause of failure. */
void probed_catalog_probe(struct probed_catalog *probed, struct host *host);
/* The counter that was tried for this very entry, or NULL. */
const struct counter *probed_catalog_counter(const struct probed_catalog *probed, size_t entry);
void probed_catalog_release(struct probed_catalog *probed);
