/*
 * Notices a raw code that is unlikely to be what was meant. The kernel would count it all the same.
 * One thread.
 */
#pragma once

#include "pmu/event/provider.h"

/* Sets the `meaning` of the code just added to `resolution`. Adds a note if it looks wrong. */
void raw_code_check(struct host *host, const char *typed, uint64_t config,
		    struct resolution *resolution);
