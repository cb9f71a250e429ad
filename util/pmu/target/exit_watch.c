/* Waits for attached threads to exit, by polling a dummy event on one thread at a time. */
#include "pmu/target/exit_watch.h"

#include "base/clock.h"

#include <sys/mman.h>

/* How often to look in /proc when there is no descriptor or locked memory left to watch with. */
#define FALLBACK_INTERVAL_NS (100 * NS_PER_MS)

/* Returns false if the thread has exited. */
static bool watch_thread(struct exit_watch *watch, struct target_thread thread)
{
	OWNED_FD int fd = thread_open_dummy(thread.tid);

	if ((fd < 0 && errno == ESRCH) || thread_has_exited(thread))
		return false;

	void *page = fd < 0 ? MAP_FAILED : mmap(NULL, page_bytes(), PROT_READ, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED) {
		watch->due_ns = clock_now_ns() + FALLBACK_INTERVAL_NS;
		return true;
	}
	*watch = (struct exit_watch){ fd, page, NO_DEADLINE };
	fd = -1;
	return true;
}

bool exit_watch_renew(struct exit_watch *watch, struct attachment *attachment)
{
	exit_watch_release(watch);
	attachment_scan(attachment);
	/* The last thread may start another just before it exits. */
	do {
		vector_for_each(const struct target_thread, thread, &attachment->threads)
			if (watch_thread(watch, *thread))
				return true;
	} while (attachment_scan(attachment));
	return false;
}

void exit_watch_release(struct exit_watch *watch)
{
	if (watch->page)
		munmap(take(&watch->page), page_bytes());
	fd_cleanup(&watch->fd);
	watch->due_ns = NO_DEADLINE;
}
