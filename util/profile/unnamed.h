/* Words for the notes about code that has no names. */
#pragma once

#include "code/symbol/dso.h"

/* The short form of why `dso` has no names: `cause`, with the module's name for its path. */
char *unnamed_short_cause(const struct dso *dso, const char *cause);
