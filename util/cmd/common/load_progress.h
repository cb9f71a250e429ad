/* The progress line of a long load, over all of its files. For the main thread. */
#pragma once

#include "base/cli/progress.h"
#include "profile/load.h"

struct reading_line {
	struct load_progress hook; /* for each load_request, in the order of the paths */
	struct progress line;
	uint64_t done, total; /* in bytes */
	uint64_t last_offset;
};

/* A stream has no size, and shows no progress. */
void reading_line_init(struct reading_line *reading, const struct strings *paths);
void reading_line_release(struct reading_line *reading);
