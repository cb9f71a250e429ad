/*
 * frames MODE MS [DEPTH [BYTES]]: burns MS of CPU time beneath a known stack.
 *
 *   plain    main, DEPTH times descend, leaf
 *   alloca   main, DEPTH times grow, each with BYTES of stack and so a frame pointer, leaf
 *   aligned  main, realign, leaf
 *   qsort    main, sort, the C library, compare
 *   vdso     main, ask_time, the C library, the vdso
 *   plt      main, call_out, a PLT stub and a very short function
 *   signal   main, interrupted, the trampoline, handler, leaf
 *   thread   worker, DEPTH times descend, leaf
 *   spawn    main, spawn, and threads that end at once
 */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#include "spin.h"

/* After a call, keeps it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

int depth, bytes;
static long duration_ms;
static volatile sig_atomic_t handled;

static int has_time(void)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): it is only a system call. */
	return clock() / (CLOCKS_PER_SEC / 1000) < duration_ms;
}

NOINLINE void leaf(void)
{
	while (has_time())
		SPIN(1000000);
}

NOINLINE void descend(int left)
{
	if (left > 1)
		descend(left - 1);
	else
		leaf();
	STAY();
}

NOINLINE void grow(int left)
{
	char *room = alloca(bytes + 1);

	/* The kernel's copy of a stack ends at the first page that was never touched. */
	memset(room, 1, bytes);
	if (left > 1)
		grow(left - 1);
	else
		leaf();
	__asm__ volatile("" : : "r"(room) : "memory");
}

NOINLINE void realign(void)
{
	_Alignas(256) char fixed[256];
	char *room = alloca(bytes + 1);

	leaf();
	__asm__ volatile("" : : "r"(room), "r"(fixed) : "memory");
}

NOINLINE int compare(const void *a, const void *b)
{
	SPIN(20);
	return *(const int *)a - *(const int *)b;
}

NOINLINE void sort(void)
{
	static int numbers[4096];

	while (has_time()) {
		for (unsigned i = 0; i < 4096; i++)
			numbers[i] = (int)(i * 2654435761u >> 16);
		qsort(numbers, 4096, sizeof(*numbers), compare);
	}
}

NOINLINE void ask_time(void)
{
	struct timespec now;

	while (has_time()) {
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	}
}

NOINLINE void call_out(void)
{
	while (has_time()) {
		for (int i = 0; i < 100000; i++)
			handled = pthread_getconcurrency();
	}
}

NOINLINE void handler(int number)
{
	leaf();
	handled = number;
}

NOINLINE void interrupted(void)
{
	signal(SIGVTALRM, handler);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 1 }, NULL);
	while (!handled)
		;
}

NOINLINE void *worker(void *result)
{
	descend(depth);
	STAY();
	return result;
}

NOINLINE void *idler(void *result)
{
	return result;
}

NOINLINE void spawn(void *(*start)(void *))
{
	pthread_t thread;

	while (has_time() && !pthread_create(&thread, NULL, start, NULL))
		pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	duration_ms = atol(argv[2]);
	depth = argc > 3 ? atoi(argv[3]) : 1;
	bytes = argc > 4 ? atoi(argv[4]) : 0;
	if (!strcmp(argv[1], "plain"))
		descend(depth);
	else if (!strcmp(argv[1], "alloca"))
		grow(depth);
	else if (!strcmp(argv[1], "aligned"))
		realign();
	else if (!strcmp(argv[1], "qsort"))
		sort();
	else if (!strcmp(argv[1], "vdso"))
		ask_time();
	else if (!strcmp(argv[1], "plt"))
		call_out();
	else if (!strcmp(argv[1], "signal"))
		interrupted();
	else if (!strcmp(argv[1], "thread"))
		spawn(worker);
	else if (!strcmp(argv[1], "spawn"))
		spawn(idler);
	else
		return 2;
	return 0;
}
