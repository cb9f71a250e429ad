#include "pmu/host/read_error.h"

#include <stdio.h>

#include "base/file.h"

#define DOUBT "what pmt says of this machine may be wrong: cannot read '%s': %s"

bool mishap_check(struct mishap *mishap, bool was_read, const char *path)
{
	if (!was_read && !mishap->cause && is_mishap(errno)) {
		mishap->cause = errno;
		snprintf(mishap->path, sizeof(mishap->path), "%s", path);
	}
	return was_read;
}

void mishap_explain(const struct mishap *mishap, struct notes *notes)
{
	if (mishap->cause)
		notes_add(notes, DOUBT, mishap->path, strerror(mishap->cause));
}

void mishap_hint(const struct mishap *mishap, struct error *err)
{
	if (mishap->cause && error_is_set(err) && !err->cause)
		error_hint(err, DOUBT, mishap->path, strerror(mishap->cause));
}
