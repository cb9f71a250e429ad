/*
 * A file in /sys or /proc that is absent says something about the machine. One that could not be
 * read for want of memory or descriptors does not, and must not pass for absent unremarked. This
 * keeps the first such failure. It starts as { 0 } and owns no memory.
 */
#pragma once

#include "base/notes.h"

struct mishap {
	int cause; /* an errno value, or 0 if there has been none */
	char path[256];
};

/* Returns `was_read`. If that is false, errno must say why, and is left alone. */
bool mishap_check(struct mishap *mishap, bool was_read, const char *path);
/* These do nothing if there has been none. */
void mishap_explain(const struct mishap *mishap, struct notes *notes);
/* Casts doubt on an error that blames no system call, such as "unknown event". */
void mishap_hint(const struct mishap *mishap, struct error *err);
