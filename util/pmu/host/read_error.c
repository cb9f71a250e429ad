/* Records and reports the first transient failure to read /sys or /proc. */
#include "pmu/host/read_error.h"

#include <stdio.h>

#include "base/file.h"

#define MESSAGE "what pmt says of this machine may be wrong: cannot read '%s': %s"

bool read_error_check(struct read_error *read_error, bool was_read, const char *path)
{
	if (!was_read && !read_error->cause && errno_is_transient(errno)) {
		read_error->cause = errno;
		snprintf(read_error->path, sizeof(read_error->path), "%s", path);
	}
	return was_read;
}

void read_error_add_notes(const struct read_error *read_error, struct notes *notes)
{
	if (read_error->cause)
		notes_add(notes, NOTE_WRONG, "unread machine", MESSAGE, read_error->path,
			  strerror(read_error->cause));
}

void read_error_hint(const struct read_error *read_error, struct error *err)
{
	if (read_error->cause && error_is_set(err) && !err->cause)
		error_hint(err, MESSAGE, read_error->path, strerror(read_error->cause));
}
