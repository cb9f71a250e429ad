/* The difference between two reads of the same counters, for stat -I. One thread. */
#pragma once

#include "cmd/stat/counts.h"

/*
 * Replaces `delta`. `before` is { 0 } for the first interval. The elapsed time of each is how long
 * counting had been enabled by then. `delta` borrows text from `now`.
 */
void counts_subtract(struct counts *delta, const struct counts *now, const struct counts *before);
