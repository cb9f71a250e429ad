/* From a perf.data file to a profile. It may use other threads, which end before it returns. */
#pragma once

#include "data/recording.h"
#include "profile/filter.h"

/* Sees each record as it is loaded, and returns false to stop. */
struct load_observer {
	bool (*see)(struct load_observer *observer, const struct record *record);
	/* Set before the first record, and valid while records come. */
	const struct recording *recording;
	struct dsos *dsos;
};

/* Is told now and then how much of the file has been read. */
struct load_progress {
	void (*update)(struct load_progress *progress, uint64_t offset);
};

struct load_request {
	const char *path; /* "-" is stdin */
	unsigned details; /* a set of enum profile_detail */
	struct filter *filter; /* or NULL; percentages of time in it become times */
	struct symbol_search search;
	/* Or NULL. An observer must apply the filter's names and ids itself. */
	struct load_observer *observer;
	struct load_progress *progress; /* or NULL */
	const char *event; /* or NULL; if it names one part of a hybrid event, that is kept apart */
};

/* A damaged file gives a profile with notes, and not an error. */
struct profile *profile_load(const struct load_request *request, struct error *err);
