/* A known number of page faults: one for each fresh page. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static inline void touch(size_t pages)
{
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE), size = pages * page_size;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	/* A huge page would take one fault for hundreds of pages. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page_size)
		((volatile char *)memory)[offset] = 1;
	munmap(memory, size);
}
