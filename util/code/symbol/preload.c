/* A pool of threads that prepare DSOs for look-ups, one job for each DSO. */
#include "code/symbol/preload.h"

#include <pthread.h>

#include "base/parallel.h"
#include "code/symbol/dso_private.h"

/* Waking a thread costs as much as preparing dozens of offsets. */
#define OFFSETS_PER_WAKEUP 512

VECTOR_TYPE(offsets, uint64_t);

struct job {
	struct dso *dso;
	struct offsets waiting;
	bool queued; /* or being worked on */
};

struct preloader {
	unsigned parts, width;
	VECTOR(pthread_t) threads;

	pthread_mutex_t lock; /* of all that follows */
	pthread_cond_t changed;
	VECTOR(struct job) jobs; /* by DSO id */
	struct ids queue;
	size_t queue_done, idle;
	bool ending;
};

struct preloader *preloader_new(unsigned parts)
{
	if (!parts)
		return NULL;

	struct preloader *preloader = xcalloc(1, sizeof(*preloader));

	preloader->parts = parts;
	preloader->width = parallel_width();
	pthread_mutex_init(&preloader->lock, NULL);
	pthread_cond_init(&preloader->changed, NULL);
	return preloader;
}

/* Called with the lock held. The jobs may move while it is not. */
static void do_job(struct preloader *preloader, uint32_t id)
{
	while (preloader->jobs.at[id].waiting.len) {
		struct job job = preloader->jobs.at[id];

		preloader->jobs.at[id].waiting = (struct offsets){ 0 };
		pthread_mutex_unlock(&preloader->lock);
		job.dso->ops->preload(job.dso, preloader->parts, job.waiting.at, job.waiting.len);
		vector_release(&job.waiting);
		pthread_mutex_lock(&preloader->lock);
	}
	preloader->jobs.at[id].queued = false;
}

static void *work(void *argument)
{
	struct preloader *preloader = argument;

	pthread_mutex_lock(&preloader->lock);
	for (;;) {
		while (preloader->queue_done < preloader->queue.len)
			do_job(preloader, preloader->queue.at[preloader->queue_done++]);
		if (preloader->ending)
			break;
		preloader->idle++;
		pthread_cond_wait(&preloader->changed, &preloader->lock);
		preloader->idle--;
	}
	pthread_mutex_unlock(&preloader->lock);
	return NULL;
}

static void enqueue(struct preloader *preloader, uint32_t id)
{
	pthread_t thread;

	preloader->jobs.at[id].queued = true;
	vector_push(&preloader->queue, id);
	if (preloader->idle)
		pthread_cond_signal(&preloader->changed);
	else if (preloader->threads.len + 1 < preloader->width &&
		 pthread_create(&thread, NULL, work, preloader) == 0)
		vector_push(&preloader->threads, thread);
}

void preloader_add(struct preloader *preloader, struct dso *dso, uint64_t file_offset)
{
	if (!dso->ops->preload)
		return;
	pthread_mutex_lock(&preloader->lock);
	while (preloader->jobs.len <= dso->id)
		vector_push(&preloader->jobs, (struct job){ 0 });

	struct job *job = &preloader->jobs.at[dso->id];
	bool is_new = !job->dso;

	job->dso = dso;
	if (dso->ops->wants_preload(dso, preloader->parts, is_new))
		vector_push(&job->waiting, file_offset);
	if (!job->queued && job->waiting.len >= (is_new ? 1 : OFFSETS_PER_WAKEUP))
		enqueue(preloader, dso->id);
	pthread_mutex_unlock(&preloader->lock);
}

void preloader_flush(struct preloader *preloader)
{
	pthread_mutex_lock(&preloader->lock);
	for (uint32_t id = 0; id < preloader->jobs.len; id++) {
		if (!preloader->jobs.at[id].queued && preloader->jobs.at[id].waiting.len)
			enqueue(preloader, id);
	}
	pthread_mutex_unlock(&preloader->lock);
}

void preloader_free(struct preloader *preloader)
{
	if (!preloader)
		return;
	preloader_flush(preloader);
	pthread_mutex_lock(&preloader->lock);
	preloader->ending = true;
	pthread_cond_broadcast(&preloader->changed);
	pthread_mutex_unlock(&preloader->lock);

	work(preloader);
	vector_for_each(const pthread_t, thread, &preloader->threads)
		pthread_join(*thread, NULL);
	pthread_cond_destroy(&preloader->changed);
	pthread_mutex_destroy(&preloader->lock);
	vector_release(&preloader->threads);
	vector_release(&preloader->jobs);
	ids_release(&preloader->queue);
	free(preloader);
}
