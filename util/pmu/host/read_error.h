/*
 * The first read of /sys or /proc that failed for want of memory or descriptors, or with an I/O
 * error. Such a file looks absent, so pmt must warn that what it says of the host may be wrong. It
 * starts as { 0 } and owns no memory.
 */
#pragma once

#include "base/notes.h"

struct read_error {
	int cause; /* an errno value, or 0 if there has been none */
	char path[256];
};

/* Records errno if `was_read` is false and the error is transient. Returns `was_read`. */
bool read_error_check(struct read_error *read_error, bool was_read, const char *path);
/* Adds a note if a read failed. */
void read_error_add_notes(const struct read_error *read_error, struct notes *notes);
/* If a read failed, adds a hint to an error that has no errno, such as "unknown event". */
void read_error_hint(const struct read_error *read_error, struct error *err);
