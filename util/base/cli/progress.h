/*
 * A line on stderr that shows how far a long job has come. Nothing is written unless stderr is a
 * terminal and pmt is in its foreground. For the main thread.
 */
#pragma once

#include <stdint.h>

#include "base/table/text.h"

/* One that is { 0 } stays silent. */
struct progress {
	struct text_output out;
	const char *label; /* borrowed */
	uint64_t start_ns, next_draw_ns;
	bool is_drawn;
};

/* The line appears with the first update after `delay_ns`. */
void progress_init(struct progress *progress, const char *label, uint64_t delay_ns);
/* Cheap enough to call often: it draws at most ten times a second. */
void progress_update(struct progress *progress, uint64_t done, uint64_t total);
/* Erases the line. Call it before anything else is printed. */
void progress_release(struct progress *progress);
