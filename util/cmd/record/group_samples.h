/*
 * Leader sampling, in the recorder. A sample that read its group becomes a plain sample of each
 * event that grew, so no stage and no reader of the file needs to know of groups. It starts as
 * { 0 }, and borrows the evlist. For the main thread.
 */
#pragma once

#include "data/leader_sampling.h"

struct group_samples {
	struct record_source source; /* gives the records of `from`, with such samples replaced */
	struct record_source *from;
	const struct evlist *raw_evlist;
	struct evlist plain_evlist; /* describes the new samples */
	struct leader_samples leader;
	bool has_lost;
	struct hashmap seen_since_loss; /* by counter and thread; a new thread has counter 0 */
	struct strbuf bytes; /* the samples that the last one became */
	size_t offset; /* of the next of them */
};

/* Returns the source to read: `from` itself if no event reads its group. */
struct record_source *group_samples_init(struct group_samples *samples, struct record_source *from,
					 const struct evlist *raw_evlist);
void group_samples_release(struct group_samples *samples);
