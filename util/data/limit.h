/*
 * Limits on the parts of a recording that take far more memory or time than their size in the file.
 * A recording that exceeds one is refused. The manual lists them.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define MAX_RECORDED_EVENTS 16384 /* a kernel has a few thousand tracepoints */
#define MAX_RECORDED_IDS (1 << 21) /* each took a descriptor in the recorder */
#define MAX_RECORDED_NOTES 1024
#define MAX_FRAMES_AT_OFFSET 2048 /* pmt writes at most 1,025 */
/* Copies of an unchanging stack compress by up to 3,000, and one repeated record by 11,000. */
#define MAX_EXPANSION 8192
#define UNCHECKED_EXPANSION_BYTES ((uint64_t)128 << 20)

enum limit {
	LIMIT_NONE,
	LIMIT_EVENTS,
	LIMIT_IDS,
	LIMIT_NOTES,
	LIMIT_FRAMES,
	LIMIT_EXPANSION,
	LIMIT_MEMORY,
};

/* How much a reader may keep of records that it cannot leave in a mapped file. */
uint64_t limit_memory_bytes(void);
/* Sets the error for the input called `name`, and returns false. */
bool limit_refuse(enum limit limit, const char *name, struct error *err);
