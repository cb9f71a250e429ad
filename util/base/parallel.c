/* Runs the iterations of a loop on a few threads. */
#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

/* Loading a profile's largest binary takes most of the time, so more threads would sit idle. */
#define MAX_THREADS 8

struct batch {
	void (*job)(void *context, size_t index);
	void *context;
	size_t count;
	atomic_size_t next;
};

unsigned parallel_width(void)
{
	cpu_set_t cpus;

	/* It fails only where there are more CPUs than the set holds. */
	if (sched_getaffinity(0, sizeof(cpus), &cpus) != 0)
		return MAX_THREADS;
	return MIN(CPU_COUNT(&cpus), MAX_THREADS);
}

static void *work(void *argument)
{
	struct batch *batch = argument;

	for (size_t index; (index = atomic_fetch_add(&batch->next, 1)) < batch->count;)
		batch->job(batch->context, index);
	return NULL;
}

void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context)
{
	struct batch batch = { job, context, count };
	size_t wanted = count > 1 ? MIN(count, parallel_width()) - 1 : 0, started = 0;
	pthread_t threads[MAX_THREADS];

	while (started < wanted && pthread_create(&threads[started], NULL, work, &batch) == 0)
		started++;
	work(&batch);
	while (started)
		pthread_join(threads[--started], NULL);
}
