/*
 * Runs a copy of a loop from memory that has no file. `generated MODE MAP` describes it in
 * /tmp/perf-PID.map by the printf format MAP, which gets the address, and prints that path.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIZE 65536
#define ANY_USE (PROT_READ | PROT_WRITE | PROT_EXEC)

__attribute__((noinline, aligned(SIZE), section("own_pages"))) static void original(long turns)
{
	while (turns--)
		__asm__ volatile("");
}

__asm__(".pushsection own_pages, \"ax\"\n.subsection 1\n.balign 65536\n.popsection");

int main(int argc, char **argv)
{
	static char copy[256], path[64];
	int remap = !strcmp(argv[1], "remap"), fd = -1;
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | (remap ? MAP_FIXED : 0);

	if (!strcmp(argv[1], "memfd")) {
		fd = memfd_create("code", 0);
		flags = MAP_SHARED;
		if (ftruncate(fd, SIZE))
			return 1;
	}
	memcpy(copy, (void *)original, sizeof(copy));

	char *code = mmap(remap ? (void *)original : NULL, SIZE, ANY_USE, flags, fd, 0);

	if (code == MAP_FAILED)
		return 1;
	memcpy(code, copy, sizeof(copy));
	__builtin___clear_cache(code, code + SIZE);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	if (argc > 2) {
		FILE *map = fopen(path, "w");

		if (!map || fprintf(map, argv[2], code) < 0 || fclose(map))
			return 1;
		puts(path);
		fflush(stdout);
	}
	if (!strcmp(argv[1], "fork") && fork())
		return wait(NULL) < 0;
	((void (*)(long))code)(60000000);
	return 0;
}
