/*
 * A query of the part of a profile that the user has zoomed into. Shares stay those of the whole.
 * It starts as { 0 }, stays where it is, and borrows the profile. One thread.
 */
#pragma once

#include "profile/query.h"

struct zoom {
	bool has_thread;
	uint32_t tid;
	char *comm; /* of the thread */
	char *dso; /* or NULL */
};

struct zoomed_query {
	struct query query;
	struct profile part; /* it owns only its entries and notes */
	struct filter filter; /* borrows all its lists */
	struct name_list dso;
};

/* Replaces the query. `zoom` is borrowed until the next call. */
void zoomed_query_run(struct zoomed_query *zoomed, const struct profile *profile,
		      const struct query_request *request, const struct zoom *zoom);
void zoomed_query_release(struct zoomed_query *zoomed);

void zoom_release(struct zoom *zoom);
