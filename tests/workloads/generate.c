/* generate: spins in a copy of a function in anonymous memory, which its JIT map names. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define PAGE_BYTES 4096

extern char __start_model[], __stop_model[];

static NOINLINE __attribute__((section("model"), used)) void spin(void)
{
	SPIN(150000000);
}

int main(void)
{
	size_t size = __stop_model - __start_model;
	char *code = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	if (code == MAP_FAILED || !map)
		return 1;
	memcpy(code, __start_model, size);
	__builtin___clear_cache(code, code + size);
	fprintf(map, "%lx %zx generated\n", (unsigned long)code, size);
	fclose(map);
	((void (*)(void))code)();
	return 0;
}
