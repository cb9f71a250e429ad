/*
 * A sampler's records as they are recorded: sorted by time, and then run through the stages of
 * stage.h. The evlist given to sampler_open() describes them. It knows nothing of files. It borrows
 * all that it is given, and is for the main thread; it starts a reader thread to empty the rings.
 */
#pragma once

#include "cmd/record/stage.h"

struct pipeline;

struct pipeline_request {
	struct sampler *sampler; /* started */
	struct dsos *dsos; /* gains those that are mapped */
	const struct pattern *pattern; /* of the programs whose samples are kept, or NULL */
	/* Sees each mapping before it is sorted, while its process is likely to live. */
	void (*preview_mapping)(void *context, const struct record *mapping);
	void *context;
};

struct pipeline *pipeline_start(const struct pipeline_request *request, struct error *err);
void pipeline_free(struct pipeline *pipeline);
DEFINE_OWNED(pipeline);

/*
 * A record comes out at most 200 ms after it was made, unless the caller is behind. SOURCE_EMPTY
 * comes often even then, so that the caller can attend to other things.
 */
struct record_source *pipeline_source(struct pipeline *pipeline);
/* As target_wait(), where TARGET_READABLE means that the source may have records. */
enum target_wake pipeline_wait(struct pipeline *pipeline, uint64_t deadline_ns, struct error *err);
/* Stops sampling. The source then gives what is left, and SOURCE_END. */
void pipeline_stop(struct pipeline *pipeline);

/* The tasks as they were at the time of the last record. */
struct tasks *pipeline_tasks(const struct pipeline *pipeline);
/* The counts are complete after SOURCE_END. */
const struct evlist_stats *pipeline_stats(const struct pipeline *pipeline);
/* Notes what was lost, throttled or cut short. Before SOURCE_END, only NOTES_SO_FAR is allowed. */
void pipeline_add_notes(const struct pipeline *pipeline, enum note_scope scope,
			struct notes *notes);
