/*
 * Joins deferred call chains. Since Linux 6.19 a sample's chain may end in a cookie, and its user
 * part follow in a record of its own when the task leaves the kernel. This source holds such
 * samples back, and gives them out with the whole chain. One thread.
 */
#pragma once

#include "data/evlist.h"

#define RECORD_CALLCHAIN_DEFERRED 22
/* Precedes the cookie in a chain. It stays in a sample whose user part never came. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

VECTOR_TYPE(held_samples, uint8_t); /* whole records, one after another */

struct deferred_callchains {
	struct record_source source;
	struct record_source *input;
	const struct evlist *evlist;
	struct hashmap by_tid;
	VECTOR(struct held_samples) held;
	struct held_samples ready;
	size_t ready_offset, flushed;
	bool has_ended;
	uint64_t cookie; /* of `user_part` */
	struct strbuf user_part, chain;
};

/* Borrows both. */
void deferred_callchains_init(struct deferred_callchains *deferred, struct record_source *input,
			      const struct evlist *evlist);
void deferred_callchains_release(struct deferred_callchains *deferred);
