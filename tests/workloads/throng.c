/* throng threads|processes COUNT MILLISECONDS: that many tasks spin at once, for that long. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_TASKS = 4096 };

static struct shared {
	pthread_barrier_t barrier;
	_Atomic int must_stop;
} * shared;

static __attribute__((noinline)) void *spin(void *unused)
{
	pthread_barrier_wait(&shared->barrier);
	while (!shared->must_stop)
		continue;
	return unused;
}

int main(int argc, char **argv)
{
	static pthread_t threads[MOST_TASKS];
	pthread_barrierattr_t attr;
	long count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	if (count < 1 || count > MOST_TASKS || shared == MAP_FAILED)
		return 2;

	int has_threads = strcmp(argv[1], "threads") == 0;

	pthread_barrierattr_init(&attr);
	pthread_barrierattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&shared->barrier, &attr, count + 1);
	for (long i = 0; i < count; i++) {
		if (has_threads && pthread_create(&threads[i], NULL, spin, NULL) != 0)
			abort();
		if (!has_threads && fork() == 0)
			_exit(spin(NULL) != NULL);
	}
	pthread_barrier_wait(&shared->barrier);
	usleep(1000 * strtol(argv[3], NULL, 10));
	shared->must_stop = 1;
	for (long i = 0; i < count; i++)
		if (has_threads)
			pthread_join(threads[i], NULL);
		else
			wait(NULL);
	return 0;
}
