/* From a perf.data file to a profile. */
#pragma once

#include "profile/filter.h"

struct load_request {
	const char *path; /* "-" is stdin */
	unsigned details; /* a set of enum profile_detail */
	struct filter *filter; /* or NULL; percentages of time in it become times */
	struct symbol_search search;
};

/* Damage gives notes, not an error. */
struct profile *profile_load(const struct load_request *request, struct error *err);
/* Turns the filter's percentages of time into times, by reading the file once more. */
bool filter_fit_to_file(struct filter *filter, const char *path, struct error *err);
