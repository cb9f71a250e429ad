/*
 * naps ROUNDS [busy|thread]: sleeps 30 ms in long_nap and 10 ms in short_nap each round, and prints
 * the nanoseconds that it measured. `busy` also spins for 40 ms a round; `thread` adds a thread
 * that blocks in wait_for_ever until the process ends.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

#define MS 1000000LL

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static NOINLINE long long long_nap(void)
{
	long long start_ns = now_ns();

	nanosleep(&(struct timespec){ 0, 30 * MS }, NULL);
	return now_ns() - start_ns;
}

static NOINLINE long long short_nap(void)
{
	long long start_ns = now_ns();

	nanosleep(&(struct timespec){ 0, 10 * MS }, NULL);
	return now_ns() - start_ns;
}

static NOINLINE void work(void)
{
	for (long long end_ns = now_ns() + 40 * MS; now_ns() < end_ns;)
		SPIN(10000);
}

static _Atomic long long blocked_since_ns;

static NOINLINE void *wait_for_ever(void *unused)
{
	blocked_since_ns = now_ns();
	while (pause())
		continue;
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	long long long_ns = 0, short_ns = 0, start_ns = now_ns();
	pthread_t thread;

	if (argc < 2 ||
	    (strcmp(mode, "thread") == 0 && pthread_create(&thread, NULL, wait_for_ever, NULL)))
		return 2;
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
		long_ns += long_nap();
		short_ns += short_nap();
		if (strcmp(mode, "busy") == 0)
			work();
	}
	printf("{\"long_nap\": %lld, \"short_nap\": %lld, \"wall\": %lld, \"blocked\": %lld}\n",
	       long_ns, short_ns, now_ns() - start_ns,
	       blocked_since_ns ? now_ns() - blocked_since_ns : 0);
	return 0;
}
