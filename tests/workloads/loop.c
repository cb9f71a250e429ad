/* loop INSTRUCTIONS...: runs that many instructions, to the nearest even number below, in one
 * thread for each argument. The first thread is the process's own. */
#include <pthread.h>
#include <stdlib.h>

#include "spin.h"

/* Each turn is two instructions: a subtraction and a branch. */
#if defined(__x86_64__) || defined(__i386__)
#define TURNS(left) __asm__ volatile("1: sub $1, %0\n jnz 1b" : "+r"(left) : : "cc")
#elif defined(__aarch64__)
#define TURNS(left) __asm__ volatile("1: subs %0, %0, 1\n b.ne 1b" : "+r"(left) : : "cc")
#elif defined(__powerpc__)
#define TURNS(left) __asm__ volatile("1: addic. %0, %0, -1\n bne 1b" : "+r"(left) : : "cr0", "xer")
#elif defined(__riscv)
#define TURNS(left) __asm__ volatile("1: addi %0, %0, -1\n bnez %0, 1b" : "+r"(left))
#else
#define TURNS(left) abort()
#endif

static NOINLINE void *run_loop(void *instructions)
{
	unsigned long turns = strtoul(instructions, NULL, 10) / 2;

	if (turns > 0)
		TURNS(turns);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[64];
	int others = argc - 2;

	if (others < 0 || others > 64)
		return 2;
	for (int i = 0; i < others; i++) {
		if (pthread_create(&threads[i], NULL, run_loop, argv[i + 2]) != 0)
			return 1;
	}
	run_loop(argv[1]);
	for (int i = 0; i < others; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
