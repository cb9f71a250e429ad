/*
 * family HOW: does three units of work, hands one unit on, and does one more. A unit is the same
 * number of instructions wherever it runs, so the total is five units if each is counted once.
 * HOW is fork, vfork, spawn, exec, thread, threads (two halves in turn), thread-fork (a thread
 * forks while the first has costs pending), or self. "family unit" does one unit, "family none" 0.
 */
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNIT 500000

static __attribute__((noinline)) void work(long steps)
{
	for (volatile long i = 0; i < steps; i++)
		continue;
}

static void *whole(void *unused)
{
	work(UNIT);
	return unused;
}

static void *half(void *unused)
{
	work(UNIT / 2);
	return unused;
}

static void *fork_whole(void *unused)
{
	if (fork() == 0) {
		work(UNIT);
		_exit(0);
	}
	wait(NULL);
	return unused;
}

static pthread_barrier_t barrier;

static void *fork_later(void *unused)
{
	pthread_barrier_wait(&barrier);
	return fork_whole(unused);
}

static pthread_t start(void *(*function)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, NULL) != 0)
		exit(1);
	return thread;
}

static void hand_on(const char *how, char **unit)
{
	pid_t pid;

	if (strcmp(how, "fork") == 0) {
		fork_whole(NULL);
	} else if (strcmp(how, "vfork") == 0) {
		if (vfork() == 0) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
			execv(unit[0], unit);
			_exit(1);
		}
	} else if (strcmp(how, "spawn") == 0) {
		posix_spawn(&pid, unit[0], NULL, NULL, unit, environ);
	} else if (strcmp(how, "thread") == 0) {
		pthread_join(start(whole), NULL);
	} else if (strcmp(how, "threads") == 0) {
		pthread_join(start(half), NULL);
		pthread_join(start(half), NULL);
	} else {
		work(UNIT);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	char *unit[] = { argv[0], (char *)"unit", NULL };
	const char *how = argc > 1 ? argv[1] : "none";

	if (strcmp(how, "unit") == 0) {
		work(UNIT);
	} else if (strcmp(how, "exec") == 0) {
		work(4L * UNIT);
		execv(unit[0], unit);
	} else if (strcmp(how, "thread-fork") == 0) {
		pthread_barrier_init(&barrier, NULL, 2);

		pthread_t thread = start(fork_later);

		work(4L * UNIT);
		pthread_barrier_wait(&barrier);
		pthread_join(thread, NULL);
	} else if (strcmp(how, "none") != 0) {
		work(3L * UNIT);
		hand_on(how, unit);
		work(UNIT);
	}
	return 0;
}
