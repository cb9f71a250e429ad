/*
 * Where a path that is to be written leads, found a step at a time so that nobody else can steer
 * it. Links of this user, of root and of the user who ran sudo are followed. Another user's link is
 * never followed to a file, and by root only to a folder of that user's. Any thread.
 */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

struct output_place {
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

/* Call output_place_release() even if this fails. The cause is 0 if a link was refused. */
bool output_place_find(struct output_place *place, const char *path, enum descriptor_links links,
		       struct error *err);
/*
 * Opens what was found, or creates it with `mode`. As root, it refuses another user's FIFO,
 * and a hard link that another user could have made. Returns -1 on failure.
 */
int output_place_open(const struct output_place *place, int flags, mode_t mode, struct error *err);
void output_place_release(struct output_place *place);
