/* Allocates large blocks on transparent huge pages. */
#include "base/hugealloc.h"

#include <sys/mman.h>

#include "base/memory.h"

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

void *huge_alloc(size_t size)
{
	size_t rounded = (size + HUGE_PAGE_BYTES / 2) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
	void *memory;

	if (!rounded)
		return malloc(size);
	if (posix_memalign(&memory, HUGE_PAGE_BYTES, MAX(size, rounded)) != 0)
		return NULL;
	madvise(memory, rounded, MADV_HUGEPAGE);
	return memory;
}

void *xhuge_alloc(size_t size)
{
	void *memory = huge_alloc(size);

	return memory ? memory : xmalloc(size);
}
