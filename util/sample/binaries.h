/* Gathers a recording's build-id table from the binaries that are mapped while it is made. */
#pragma once

#include "data/recording.h"
#include "symbol/module.h"

/* Starts as { modules }, which it borrows and to which nothing else may add. One thread. */
struct binaries {
	struct modules *modules;
	struct interner paths;
	VECTOR(struct recorded_binary) by_path;
};

/* Call as soon as a mapping is known: where the kernel gave no build id, it reads the file's. */
void binaries_add(struct binaries *binaries, const struct mapping *mapping, bool in_kernel);
void binaries_list(const struct binaries *binaries, struct recording *recording);
void binaries_release(struct binaries *binaries);
