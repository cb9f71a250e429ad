/*
 * Linked into the pmt that `make coverage` builds. gcov writes its counts as the process exits,
 * and must neither show in what a test observes nor damage them under the test's limits.
 *
 * A forked child that ends in exec or _exit() writes nothing, so its few lines read as missed:
 * writing there would add to the times and the faults that pmt measures.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Whether the limit is gone, or is at least `needed`. */
static bool lift_limit(int resource, rlim_t needed)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) != 0)
		return false;
	if (limit.rlim_cur >= needed)
		return true;
	limit.rlim_cur = needed;
	if (limit.rlim_max < needed)
		limit.rlim_max = needed;
	return setrlimit(resource, &limit) == 0;
}

/* Some tests fail pmt's system calls through seccomp, and spare those of its children. */
static void go_on_in_a_child(int status)
{
	pid_t child = fork();

	if (child == 0)
		return;
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	_exit(status);
}

static void before_counts_are_written(int status, void *unused)
{
	(void)unused;
	fflush(NULL);
	if (!lift_limit(RLIMIT_FSIZE, 1 << 20))
		_exit(status);
	lift_limit(RLIMIT_NOFILE, 64);
	setenv("GCOV_ERROR_FILE", "/dev/null", 1);
	if (prctl(PR_GET_SECCOMP) > 0)
		go_on_in_a_child(status);
}

__attribute__((constructor)) static void watch_exit(void)
{
	on_exit(before_counts_are_written, NULL);
}
