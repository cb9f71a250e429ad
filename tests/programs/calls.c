/* calls libc|vdso|kernel: spends its time there. */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void call_libc(void)
{
	void *volatile memory = malloc(5000);

	free(memory);
}

static void call_vdso(void)
{
	struct timespec now;

	time(NULL);
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

static void call_kernel(void)
{
	getppid();
}

int main(int argc, char **argv)
{
	const char *place = argc > 1 ? argv[1] : "libc";
	void (*call)(void) = call_libc;

	if (strcmp(place, "vdso") == 0)
		call = call_vdso;
	if (strcmp(place, "kernel") == 0)
		call = call_kernel;
	while (clock() < CLOCKS_PER_SEC / 5) {
		for (int i = 0; i < 10000; i++)
			call();
	}
	return 0;
}
