/*
 * Collects what a recording stores about its code: the build-id table, and the names of what was
 * sampled.
 */
#pragma once

#include "code/symbol/preload.h"
#include "code/task/callchain_cursor.h"
#include "code/task/tasks.h"
#include "data/recording.h"

#define RECENT_ADDRESSES 4096

/* Starts as { dsos }, which it borrows. One thread. */
struct dso_hits {
	struct dsos *dsos;
	struct hashmap listed; /* ids of DSOs */
	struct interner paths;
	VECTOR(struct recorded_binary) by_path;

	VECTOR(struct hashmap) sampled; /* for each DSO, a set of offsets */
	struct preloader *preloader; /* NULL before the first sample */
	uint64_t flush_due_ns; /* by the times of the records */
	struct callchain_cursor chain;
	/* Most addresses were seen a moment ago, and need not be located again. */
	struct recent_address {
		uint64_t ip;
		uint32_t pid, generation;
	} recent[RECENT_ADDRESSES];
	uint32_t generation;
};

/* Call as soon as a mapping is known, while its process is likely to live: it opens the file. */
void dso_hits_add(struct dso_hits *hits, const struct record *record);
/* Call for each record in time order, with the tasks as they are then. */
void dso_hits_observe(struct dso_hits *hits, struct tasks *tasks, const struct evlist *evlist,
		      const struct record *record);
/* Reads the symbols of the DSOs that were sampled, and of no others. */
void dso_hits_list(struct dso_hits *hits, struct recording *recording);
void dso_hits_release(struct dso_hits *hits);
