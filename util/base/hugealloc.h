/* Large allocations on transparent huge pages. Any thread. */
#pragma once

#include <stddef.h>

/*
 * As malloc(), NULL included, for a block that will be filled at once. From 1 MiB on it asks for
 * huge pages, which take a fifth off the time of a hash table with a million keys.
 */
void *huge_alloc(size_t size);
/* The same, but running out of memory aborts. */
void *xhuge_alloc(size_t size);
