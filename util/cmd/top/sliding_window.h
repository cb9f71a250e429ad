/*
 * A profile of the last few seconds of a live stream. Records go into slices, each a small profile
 * of its own, and a slice that has left the window is freed with its stacks, contexts and
 * locations. It borrows the DSOs and the recording. Times are the caller's. One thread.
 */
#pragma once

#include "profile/builder.h"

struct sliding_window;

/* `details` is a set of enum profile_detail. */
struct sliding_window *sliding_window_new(struct dsos *dsos, const struct recording *recording,
					  unsigned details, uint64_t length_ns, uint64_t now_ns);
void sliding_window_free(struct sliding_window *window);
DEFINE_OWNED(sliding_window);

/* Takes records in time order. */
void sliding_window_add(struct sliding_window *window, const struct record *record);
/* Closes and drops slices; call it several times a second. The last sum stays valid. */
void sliding_window_advance(struct sliding_window *window, uint64_t now_ns);
/*
 * All that is in the window, with no notes, and the time that it covers. It lasts until the next
 * call, and so do the names of code that was made at run time.
 */
struct profile *sliding_window_sum(struct sliding_window *window, uint64_t now_ns,
				   uint64_t *span_ns);
