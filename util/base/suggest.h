/* Finds the names nearest to a mistyped one, ignoring case. It borrows every string. */
#pragma once

#include "base/error.h"

struct suggestions {
	const char *typed; /* set this, and zero the rest */
	const char *names[3]; /* the nearest first */
	size_t distances[3];
	size_t len;
};

void suggestions_consider(struct suggestions *suggestions, const char *name);
#define ID_MISSPELLED "misspelled name" /* of an error that has such a hint */

/* Hints "did you mean 'PREFIXname'?" and returns true, unless no name was near. */
bool suggestions_hint(const struct suggestions *suggestions, const char *prefix, struct error *err);
