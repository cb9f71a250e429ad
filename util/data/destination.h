/*
 * Where a recording goes. It starts as a private temporary file beside its path, so that what is at
 * the path is never opened, and is not disturbed until there is something to replace it with. It
 * owns its descriptor and paths. One thread.
 */
#pragma once

#include "base/output_place.h"

struct destination {
	int fd;
	struct output_place place;
	char *temporary; /* its name in that folder; NULL once installed, and for a device */
	bool is_device;
};

/* Call destination_release() even if this fails. */
bool destination_open(struct destination *destination, const char *path, struct error *err);
/* Moves an earlier file that is not empty to PATH.old, and the new one to PATH. */
bool destination_install(struct destination *destination, struct error *err);
/* Removes a file that was never installed. */
void destination_release(struct destination *destination);
