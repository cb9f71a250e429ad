/*
 * measure FILE COMMAND...: runs the command, and writes to FILE its wall time and CPU time in
 * nanoseconds and its peak memory in bytes. A child starts with the peak of its parent, and an
 * interpreter's would hide that of a small program.
 */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long to_ns(struct timeval time)
{
	return time.tv_sec * 1000000000LL + time.tv_usec * 1000LL;
}

int main(int count, char **words)
{
	long long start_ns = now_ns();
	struct rusage usage;
	int status;
	pid_t pid;

	if (count < 3 || posix_spawnp(&pid, words[2], NULL, NULL, words + 2, environ) != 0 ||
	    wait4(pid, &status, 0, &usage) != pid)
		return 127;

	long long wall_ns = now_ns() - start_ns;
	FILE *file = fopen(words[1], "w");

	if (!file)
		return 126;
	fprintf(file, "%lld %lld %lld\n", wall_ns, to_ns(usage.ru_utime) + to_ns(usage.ru_stime),
		usage.ru_maxrss * 1024LL);
	if (fclose(file) != 0)
		return 126;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
