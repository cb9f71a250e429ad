/* Long names of functions, shortened to fit a column. All text is already escaped. */
#pragma once

#include <stdbool.h>

#include "base/strbuf.h"

/* The suffix of an inlined function. Shortening cuts the name and keeps the suffix. */
#define INLINED_MARK " (inlined)"

/*
 * Replaces a part of `name` with "...". Each `step`, counted from 0, takes more: template arguments
 * from the inside out, and at last the parameters. Returns false if there is no such step.
 */
bool function_name_fold(struct strbuf *name, size_t step);
