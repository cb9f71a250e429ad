/* Notices a raw code that is unlikely to be what was meant. The kernel would count it all the same.
 */
#pragma once

#include "base/notes.h"
#include "host/machine.h"

/* Returns the name of the code in `arena`, or NULL. Adds a note about `typed` if it looks wrong. */
const char *raw_code_review(struct machine *machine, const char *typed, uint64_t config,
			    struct arena *arena, struct notes *notes);
