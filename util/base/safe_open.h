/*
 * Opens an output path so that another user's symbolic link cannot redirect the write. Links of
 * this user, of root and of the user who ran sudo are followed. Another user's link is never
 * followed to a file, and by root only to a directory of that user's. Any thread.
 */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

struct safe_path {
	int folder_fd; /* O_PATH */
	char *path; /* with the links followed, for messages */
	const char *name; /* the end of `path`, in the folder */
	struct stat status; /* of what is there; all zero if there is nothing */
	bool is_descriptor; /* `name` is one of the links in /proc/PID/fd, and must be followed */
};

enum descriptor_links {
	KEEP_DESCRIPTOR_LINKS,
	NAME_DESCRIPTOR_FILES, /* one to a regular file leads to that file's own name */
};

/* Call safe_path_release() even if this fails. The cause is 0 if a link was refused. */
bool safe_path_resolve(struct safe_path *dest, const char *path, enum descriptor_links links,
		       struct error *err);
/*
 * Opens what was found, or creates it with `mode`. As root, it refuses another user's FIFO,
 * and a hard link that another user could have made. Returns -1 on failure.
 */
int safe_path_open(const struct safe_path *dest, int flags, mode_t mode, struct error *err);
void safe_path_release(struct safe_path *dest);
