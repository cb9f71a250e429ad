/* The thread that empties the rings into the queue. */
#include "cmd/record/reader_thread.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define LONGEST_SLEEP_MS 100
#define WAKE_INTERVAL_NS (10 * NS_PER_MS)
#define SLICE_NS (100 * NS_PER_US)
#define HIGHEST_PRIORITY (-20)

struct reader_thread {
	struct rings *rings;
	struct dispatcher *dispatcher;
	pid_t reader_tid;
	bool has_asked_for_priority;
	pthread_t thread;
	bool is_running;
	int stop_fd, wake_fd;
	atomic_bool must_stop, has_failed;
	_Atomic uint64_t complete_ns;
	struct error failure;
};

/*
 * A ring of stacks fills in milliseconds. Since Linux 6.12, anyone may ask for short time slices,
 * and then takes a busy CPU on waking, with no larger share of it. Older kernels ignore the
 * request.
 */
void ask_for_prompt_wakeups(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attr = { sizeof(attr), SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
		   .runtime_ns = SLICE_NS };

	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &attr, 0);
}

/*
 * Raises pmt's scheduling priority, which only a privileged user may. Among hundreds of busy tasks,
 * a fair share of a CPU is too little to unwind their stacks. pmt does no more work for it.
 */
static void ask_for_priority(struct reader_thread *reader)
{
	if (reader->has_asked_for_priority || !dispatcher_is_overloaded(reader->dispatcher))
		return;
	reader->has_asked_for_priority = true;
	if (getpriority(PRIO_PROCESS, 0) > 0)
		return;
	setpriority(PRIO_PROCESS, 0, HIGHEST_PRIORITY);
	setpriority(PRIO_PROCESS, (id_t)reader->reader_tid, HIGHEST_PRIORITY);
}

static bool copy_pass(struct reader_thread *reader, bool is_last, bool *has_task_records)
{
	struct record_source *source = rings_source(reader->rings);
	uint64_t began_ns = clock_now_ns();
	enum record_source_result result;
	struct record record;

	dispatcher_begin_pass(reader->dispatcher);
	while ((result = record_source_next(source, &record, &reader->failure)) == SOURCE_RECORD) {
		*has_task_records |= record.type != PERF_RECORD_SAMPLE;
		dispatcher_add(reader->dispatcher, &record);
	}
	ask_for_priority(reader);
	dispatcher_end_pass(reader->dispatcher);
	backpressure_announce_losses(reader->dispatcher->backpressure, is_last);
	queue_publish(reader->dispatcher->backpressure->queue);
	reader->complete_ns = began_ns;
	return result != SOURCE_FAILED;
}

static void *run(void *argument)
{
	struct reader_thread *reader = argument;
	uint64_t wake_due_ns = 0;

	ask_for_prompt_wakeups();
	for (bool is_last = false; !is_last && !reader->has_failed;) {
		bool has_task_records = false;
		bool waited = rings_wait(reader->rings, reader->stop_fd, LONGEST_SLEEP_MS,
					 &reader->failure);

		is_last = reader->must_stop;
		reader->has_failed = !waited || !copy_pass(reader, is_last, &has_task_records);
		if (has_task_records || reader->has_failed || reader->complete_ns >= wake_due_ns) {
			wake_due_ns = reader->complete_ns + WAKE_INTERVAL_NS;
			eventfd_write(reader->wake_fd, 1);
		}
	}
	return NULL;
}

static int open_event_fd(int *fd)
{
	*fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return *fd < 0 ? errno : 0;
}

struct reader_thread *reader_thread_start(struct rings *rings, struct dispatcher *dispatcher,
					  struct error *err)
{
	struct reader_thread *reader = xcalloc(1, sizeof(*reader));
	int cause = open_event_fd(&reader->stop_fd);

	reader->rings = rings;
	reader->dispatcher = dispatcher;
	reader->reader_tid = gettid();
	reader->wake_fd = -1;
	if (!cause)
		cause = open_event_fd(&reader->wake_fd);
	if (!cause)
		cause = pthread_create(&reader->thread, NULL, run, reader);
	reader->is_running = !cause;
	if (reader->is_running)
		return reader;
	reader_thread_free(reader);
	error_set(err, cause, "cannot start the thread that reads samples");
	return NULL;
}

void reader_thread_stop(struct reader_thread *reader)
{
	if (!reader->is_running)
		return;
	reader->must_stop = true;
	eventfd_write(reader->stop_fd, 1);
	pthread_join(reader->thread, NULL);
	reader->is_running = false;
}

void reader_thread_free(struct reader_thread *reader)
{
	if (!reader)
		return;
	reader_thread_stop(reader);
	fd_cleanup(&reader->stop_fd);
	fd_cleanup(&reader->wake_fd);
	free(reader);
}

int reader_thread_fd(const struct reader_thread *reader)
{
	return reader->wake_fd;
}

void reader_thread_acknowledge(struct reader_thread *reader)
{
	eventfd_t count;

	eventfd_read(reader->wake_fd, &count);
}

uint64_t reader_thread_complete_ns(const struct reader_thread *reader)
{
	return reader->complete_ns;
}

bool reader_thread_check(const struct reader_thread *reader, struct error *err)
{
	if (!reader->has_failed)
		return true;
	*err = reader->failure;
	return false;
}
