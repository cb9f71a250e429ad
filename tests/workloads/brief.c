/*
 * brief threads|processes MICROSECONDS COUNT [kernel]: runs COUNT tasks, one after another, that
 * each use that much CPU time, in user mode or in the kernel. Then the main thread uses as much in
 * user mode as they all did. It prints its total user and system time, in nanoseconds.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long task_ns;
static int zero_fd = -1;

static long thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static inline __attribute__((always_inline)) void burn(long ns)
{
	for (long end = thread_ns() + ns; thread_ns() < end;)
		for (volatile int i = 0; i < 10000; i++)
			continue;
}

static __attribute__((noinline)) void *in_task(void *unused)
{
	static char zeros[1 << 18];

	if (zero_fd < 0)
		burn(task_ns);
	while (zero_fd >= 0 && thread_ns() < task_ns)
		if (read(zero_fd, zeros, sizeof(zeros)) < 0)
			abort();
	return unused;
}

static __attribute__((noinline)) void in_main(long ns)
{
	burn(ns);
}

static void run_task(int is_thread)
{
	pthread_t thread;

	if (is_thread) {
		if (pthread_create(&thread, NULL, in_task, NULL) != 0)
			abort();
		pthread_join(thread, NULL);
	} else if (fork() == 0) {
		in_task(NULL);
		_exit(0);
	} else {
		wait(NULL);
	}
}

static long sum_ns(struct timeval a, struct timeval b)
{
	return (a.tv_sec + b.tv_sec) * 1000000000L + (a.tv_usec + b.tv_usec) * 1000L;
}

int main(int argc, char **argv)
{
	struct rusage own, children;

	if (argc < 4)
		return 2;

	long count = strtol(argv[3], NULL, 10);

	task_ns = 1000 * strtol(argv[2], NULL, 10);
	if (argc > 4)
		zero_fd = open("/dev/zero", O_RDONLY);
	for (long i = 0; i < count; i++)
		run_task(strcmp(argv[1], "threads") == 0);
	in_main(count * task_ns);
	getrusage(RUSAGE_SELF, &own);
	getrusage(RUSAGE_CHILDREN, &children);
	printf("%ld %ld\n", sum_ns(own.ru_utime, children.ru_utime),
	       sum_ns(own.ru_stime, children.ru_stime));
	return 0;
}
