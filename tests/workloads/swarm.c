/*
 * swarm THREADS PAGES [GAP_US]: prints a line, then starts THREADS threads, GAP_US apart. Without
 * a gap, the line comes after them. Once standard input ends, each thread touches PAGES fresh
 * pages, which makes THREADS * PAGES page faults and a few for the exit.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define STACK_BYTES ((size_t)256 * 1024)

static void *touch_when_told(void *pages)
{
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	size_t size = *(const size_t *)pages * page_size;
	char *memory = mmap(NULL, size + page_size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char byte;

	if (memory == MAP_FAILED || read(STDIN_FILENO, &byte, 1) != 0)
		abort();
	/* A huge page would take one fault for hundreds of pages. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page_size)
		((volatile char *)memory)[offset] = 1;
	munmap(memory, size + page_size);
	return NULL;
}

static void announce(void)
{
	puts("ready");
	fflush(stdout);
}

int main(int argc, char **argv)
{
	static size_t pages;
	size_t threads = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	useconds_t gap_us = argc > 3 ? (useconds_t)strtoul(argv[3], NULL, 10) : 0;
	pthread_attr_t attributes;
	pthread_t thread;

	pages = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	if (gap_us)
		announce();
	for (size_t i = 0; i < threads; i++) {
		if (pthread_create(&thread, &attributes, touch_when_told, &pages))
			abort();
		usleep(gap_us);
	}
	if (!gap_us)
		announce();
	/* The first thread stays behind as a zombie, which a profiler has to step over. */
	pthread_exit(NULL);
}
