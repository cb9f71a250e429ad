/*
 * Tasks with known page faults, beside a few for start-up.
 *   crowd named NAME...     threads with these names touch 1000, 2000, 3000... fresh pages
 *   crowd threads N         N threads each touch 10 pages, and then all exit at once
 *   crowd processes N       N children each touch 10 pages, up to 8 at a time
 *   crowd exec PROGRAM...   a second thread touches 1000 pages, and then executes the program
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "touch.h"

#define STACK_BYTES ((size_t)256 * 1024)

static char **words;
static pthread_barrier_t barrier;

static void *run_named(void *word)
{
	char **name = word;

	prctl(PR_SET_NAME, *name);
	touch(1000 * (size_t)(name - words + 1));
	return NULL;
}

static void *run_together(void *word)
{
	touch(10);
	pthread_barrier_wait(&barrier);
	return word;
}

static void *run_exec(void *word)
{
	touch(1000);
	execv(words[0], word);
	abort();
}

static void run_threads(size_t count, void *(*run)(void *))
{
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_barrier_init(&barrier, NULL, (unsigned)count);
	for (size_t i = 0; i < count; i++)
		if (pthread_create(&threads[i], &attributes, run,
				   run == run_named ? words + i : words))
			abort();
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void run_processes(size_t count)
{
	for (size_t i = 0; i < count; i++) {
		pid_t pid = fork();

		if (pid < 0)
			abort();
		if (pid == 0) {
			touch(10);
			_exit(0);
		}
		if (i >= 7)
			wait(NULL);
	}
	while (wait(NULL) > 0)
		continue;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	words = argv + 2;
	if (strcmp(argv[1], "named") == 0)
		run_threads((size_t)argc - 2, run_named);
	else if (strcmp(argv[1], "threads") == 0)
		run_threads(strtoul(words[0], NULL, 10), run_together);
	else if (strcmp(argv[1], "processes") == 0)
		run_processes(strtoul(words[0], NULL, 10));
	else
		run_threads(1, run_exec);
	return 0;
}
