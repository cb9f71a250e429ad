/*
 * Reads symbols and debug information on other CPUs, while the caller is still finding out which
 * code was sampled. Each DSO is prepared by one thread at a time, in the order of its offsets,
 * so the result is the same for any number of threads.
 *
 * It borrows the DSOs. Until it is freed, its one caller may add DSOs to their set, but may
 * look nothing up in them and must leave their identities alone.
 */
#pragma once

#include "code/symbol/dso.h"

enum preload_part {
	PRELOAD_FUNCTIONS = 1 << 0,
	PRELOAD_INLINED = 1 << 1,
	PRELOAD_LINES = 1 << 2,
	/* Alone, for a recorder: what dso_embed() will need. The caller may use the DSOs. */
	PRELOAD_EMBED = 1 << 3,
};

struct preloader;

/* `parts` is a set of enum preload_part. An empty one gives NULL. */
struct preloader *preloader_new(unsigned parts);
/* Helps with what is left, and waits for it. */
void preloader_free(struct preloader *preloader);
DEFINE_OWNED(preloader);

/* Promises that the offset will be looked up. */
void preloader_add(struct preloader *preloader, struct dso *dso, uint64_t file_offset);
/* Starts on all that was added, however little. */
void preloader_flush(struct preloader *preloader);
