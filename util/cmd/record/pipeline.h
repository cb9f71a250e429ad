/*
 * A sampler's records as they should be kept: in time order, of the chosen programs, and with plain
 * call chains, as the codec given to sampler_open() describes them. It knows nothing of files. It
 * borrows all that it is given, and is for the main thread; a thread of its own empties the rings.
 */
#pragma once

#include "cmd/record/stats.h"
#include "pmu/target/exec_pattern.h"

struct live;

struct live_request {
	struct sampler *sampler; /* started */
	struct modules *modules; /* gains those that are mapped */
	const struct pattern *pattern; /* of the programs whose samples are kept, or NULL */
	/* Sees each mapping ahead of its turn, while its process is likely to live. May be NULL. */
	void (*preview_mapping)(void *context, const struct record *mapping);
	void *context;
};

struct live *live_start(const struct live_request *request, struct error *err);
void live_free(struct live *live);
DEFINE_OWNED(live);

/*
 * A record comes out at most 200 ms after it was made, unless the reader is behind. SOURCE_EMPTY
 * comes often even then, so that the reader can attend to other things.
 */
struct source *live_source(struct live *live);
/* As target_wait(), where readable means that the source is worth another look. */
enum target_wake live_wait(struct live *live, uint64_t deadline_ns, struct error *err);
/* Stops sampling. The source then gives what is left, and SOURCE_END. */
void live_stop(struct live *live);

/* As they were at the time of the last record. */
struct tasks *live_tasks(const struct live *live);
/* Complete after SOURCE_END. */
const struct tallies *live_tallies(const struct live *live);
/* At any time: notes what has been throttled or cut short since the start. */
void live_explain_so_far(const struct live *live, struct notes *notes);
/* After SOURCE_END: notes what was lost, throttled or cut short, and why there are no samples. */
void live_explain(const struct live *live, struct notes *notes);
/* The part of that about waits and short tasks, which no record tells a reader. */
void live_explain_unrecorded(const struct live *live, struct notes *notes);
