/*
 * Keeps the end of a command's output while top's browser has the terminal. The command never waits
 * for a reader. It starts as { 0 }. For the main thread.
 */
#pragma once

#include "base/table/text.h"

struct capture {
	bool is_open;
	int null_fd, store_fd;
	int streams[3]; /* for the command; stderr is left alone unless it is a terminal */
	uint64_t dropped_bytes;
};

bool capture_open(struct capture *capture, struct error *err);
void capture_release(struct capture *capture);

/* Frees all but the last megabyte. Call it often. */
void capture_trim(struct capture *capture);
/* Writes what was kept as the command wrote it, and then a note if that is not all. */
void capture_replay(struct capture *capture, const struct text_output *out);
