/* The progress line of a long load, over all of its files. For the main thread. */
#pragma once

#include "base/cli/progress.h"
#include "profile/load.h"

struct load_progress_line {
	struct load_progress hook; /* for each load_request, in the order of the paths */
	struct progress line;
	uint64_t done, total; /* in bytes */
	uint64_t last_offset;
};

/* A stream has no size, and shows no progress. */
void load_progress_line_init(struct load_progress_line *reading, const struct strings *paths);
void load_progress_line_release(struct load_progress_line *reading);
