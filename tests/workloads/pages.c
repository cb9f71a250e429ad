/*
 * pages PAGES [THREADS [CHILDREN]]: the first task and each child process touch PAGES fresh pages
 * in their first thread, and as many in each of THREADS more. That makes
 * PAGES * (THREADS + 1) * (CHILDREN + 1) page faults, plus start-up.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_THREADS 64

static void *touch(void *pages)
{
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	size_t size = *(const size_t *)pages * page_size;
	char *memory = mmap(NULL, size + page_size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	/* A huge page would take one fault for hundreds of pages. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page_size)
		((volatile char *)memory)[offset] = 1;
	munmap(memory, size + page_size);
	return NULL;
}

static void touch_in_threads(size_t pages, size_t count)
{
	pthread_t threads[MAX_THREADS];

	for (size_t i = 0; i < count; i++)
		if (i == MAX_THREADS || pthread_create(&threads[i], NULL, touch, &pages))
			abort();
	touch(&pages);
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	size_t pages = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	size_t threads = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
	size_t children = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
	int status, failures = 0;

	for (size_t i = 0; i < children; i++) {
		pid_t pid = fork();

		if (pid < 0)
			abort();
		if (pid == 0)
			break;
	}
	touch_in_threads(pages, threads);
	while (wait(&status) > 0)
		failures += status != 0;
	return failures != 0;
}
