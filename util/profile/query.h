/*
 * A profile's samples grouped by sort keys. No two rows of an event have the same values. It
 * starts as { 0 }, borrows the profile, and owns its text. One thread.
 */
#pragma once

#include "profile/sort.h"

/* Text, or else a number, which is NO_ID if it was not recorded. */
struct key_value {
	const char *text;
	uint32_t number;
};

struct query_row {
	struct key_value values[SORT_KEY_COUNT]; /* in the order of the keys; the rest are zero */
	uint64_t samples, period;
	bool unnamed; /* its symbol stands for all the code of a module that has no name */
	/* Names a pid or tid: the latest of the row's contexts, of a main thread if there is one.
	 */
	const struct context *owner;
};

VECTOR_TYPE(query_rows, struct query_row);

struct query {
	const struct profile *profile;
	struct sort_order order;
	/* For each event of the profile: by falling period, then samples, then by rising values. */
	VECTOR(struct query_rows) events;
	struct notes notes; /* the profile's, and then what these keys could not tell */
	struct interner texts;
};

/* The profile must have been built with sort_order_details(). */
void query_run(struct query *query, const struct profile *profile, const struct sort_order *order);
void query_release(struct query *query);
