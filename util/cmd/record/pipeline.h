/*
 * A sampler's records as they should be kept: in time order, of the chosen programs, and with plain
 * call chains, as the codec given to sampler_open() describes them. It knows nothing of files. It
 * borrows all that it is given, and is for the main thread; a thread of its own empties the rings.
 */
#pragma once

#include "cmd/record/stats.h"
#include "code/task/tasks.h"
#include "pmu/target/exec_pattern.h"

struct pipeline;

struct pipeline_request {
	struct sampler *sampler; /* started */
	struct dsos *dsos; /* gains those that are mapped */
	const struct pattern *pattern; /* of the programs whose samples are kept, or NULL */
	/* Sees each mapping ahead of its turn, while its process is likely to live. May be NULL. */
	void (*preview_mapping)(void *context, const struct record *mapping);
	void *context;
};

struct pipeline *pipeline_start(const struct pipeline_request *request, struct error *err);
void pipeline_free(struct pipeline *pipeline);
DEFINE_OWNED(pipeline);

/*
 * A record comes out at most 200 ms after it was made, unless the reader is behind. SOURCE_EMPTY
 * comes often even then, so that the reader can attend to other things.
 */
struct record_source *pipeline_source(struct pipeline *pipeline);
/* As target_wait(), where readable means that the source is worth another look. */
enum target_wake pipeline_wait(struct pipeline *pipeline, uint64_t deadline_ns, struct error *err);
/* Stops sampling. The source then gives what is left, and SOURCE_END. */
void pipeline_stop(struct pipeline *pipeline);

/* As they were at the time of the last record. */
struct tasks *pipeline_tasks(const struct pipeline *pipeline);
/* Complete after SOURCE_END. */
const struct evlist_stats *pipeline_stats(const struct pipeline *pipeline);
/* At any time: notes what has been throttled or cut short since the start. */
void pipeline_add_notes_so_far(const struct pipeline *pipeline, struct notes *notes);
/* After SOURCE_END: notes what was lost, throttled or cut short, and why there are no samples. */
void pipeline_add_notes(const struct pipeline *pipeline, struct notes *notes);
/* The part of that about waits and short tasks, which no record tells a reader. */
void pipeline_note_unrecorded(const struct pipeline *pipeline, struct notes *notes);
