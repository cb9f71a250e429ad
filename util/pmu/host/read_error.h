/*
 * A file in /sys or /proc that is absent says something about the machine. One that could not be
 * read for want of memory or descriptors does not, and must not pass for absent unremarked. This
 * keeps the first such failure. It starts as { 0 } and owns no memory.
 */
#pragma once

#include "base/notes.h"

struct read_error {
	int cause; /* an errno value, or 0 if there has been none */
	char path[256];
};

/* Returns `was_read`. If that is false, errno must say why, and is left alone. */
bool read_error_check(struct read_error *read_error, bool was_read, const char *path);
/* These do nothing if there has been none. */
void read_error_add_notes(const struct read_error *read_error, struct notes *notes);
/* Casts doubt on an error that blames no system call, such as "unknown event". */
void read_error_hint(const struct read_error *read_error, struct error *err);
