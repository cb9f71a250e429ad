/* Memory by the megabyte. */
#pragma once

#include <stddef.h>

/*
 * As malloc(), NULL included, for a block that will be filled at once. A large one asks for huge
 * pages: in a VM, faulting it in by small ones costs as much as filling it.
 */
void *huge_alloc(size_t size);
/* The same, but running out of memory aborts. */
void *xhuge_alloc(size_t size);
