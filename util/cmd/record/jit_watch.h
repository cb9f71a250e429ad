/*
 * Reads JIT maps as they grow, and notes when each piece was written. A thread of its own, started
 * for the first map, waits for the writes, so that a busy main thread delays no date. Times are
 * on CLOCK_MONOTONIC. These calls are for the main thread.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/strbuf.h"
#include "base/vector.h"

struct jit_watch;

/* What was added to a map between two checks of it, in one write or in several. */
struct jit_piece {
	uint32_t map;
	int failure; /* an errno value if the map could not be read, and then there is no text */
	struct strbuf text;
	uint64_t offset; /* 0 if the map is new, or was rewritten */
	uint64_t first_ns; /* nothing was written before this */
	bool first_is_exact; /* the first write is dated exactly */
	uint64_t last_since_ns, last_by_ns; /* the last write was between these */
	uint64_t modified_ns; /* the time of the file, on the wall clock */
};

VECTOR_TYPE(jit_pieces, struct jit_piece);

/* Notes how long the maps in /tmp are, to tell their lines from those that are appended later. */
struct jit_watch *jit_watch_new(void);
void jit_watch_free(struct jit_watch *watch);

/* Adds a folder that holds maps, takes over its descriptor, and returns its index. */
uint32_t jit_watch_folder(struct jit_watch *watch, int fd);
/* Starts to read the map of that pid in that folder, and returns the map's index. */
uint32_t jit_watch_add(struct jit_watch *watch, uint32_t folder, uint32_t pid, uid_t owner);
/* A map whose process is gone is read only when the kernel says that it has changed. */
void jit_watch_set_idle(struct jit_watch *watch, uint32_t map, bool is_idle);
/* Ends the thread, and checks every map once more. */
void jit_watch_stop(struct jit_watch *watch);
/* Moves the pieces that have been read, oldest first, to the end of `pieces`. */
void jit_watch_take(struct jit_watch *watch, struct jit_pieces *pieces);
