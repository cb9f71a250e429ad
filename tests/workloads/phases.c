/*
 * phases PAGES [THREADS]: each thread makes PAGES page faults in faulting(), and then none in
 * spinning(). With 0 THREADS, the first thread does so itself.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define MAX_THREADS 16
#define TURNS_PER_PAGE 20000

static size_t pages;

NOINLINE static void faulting(volatile char *memory, size_t page_size)
{
	for (size_t i = 0; i < pages; i++) {
		memory[i * page_size] = 1;
		SPIN(TURNS_PER_PAGE)
	}
}

NOINLINE static void spinning(void){ SPIN(pages * TURNS_PER_PAGE) }

NOINLINE static void *both(void *unused)
{
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE), size = pages * page_size;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	madvise(memory, size, MADV_NOHUGEPAGE);
	faulting(memory, page_size);
	spinning();
	munmap(memory, size);
	return unused;
}

int main(int argc, char **argv)
{
	size_t count = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
	pthread_t threads[MAX_THREADS];

	pages = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
	if (!count)
		both(NULL);
	for (size_t i = 0; i < count; i++)
		if (i == MAX_THREADS || pthread_create(&threads[i], NULL, both, NULL))
			abort();
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
