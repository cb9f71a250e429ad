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
	struct governor *governor;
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
 * and then takes a busy CPU on waking, with no larger share of it. Older kernels ignore the wish.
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
 * Among hundreds of busy tasks, a fair share of a CPU is too little to unwind their stacks. pmt
 * takes no more time for being served first. Only a privileged user is granted this.
 */
static void ask_for_priority(struct reader_thread *drain)
{
	if (drain->has_asked_for_priority || !governor_is_crowded(drain->governor))
		return;
	drain->has_asked_for_priority = true;
	if (getpriority(PRIO_PROCESS, 0) > 0)
		return;
	setpriority(PRIO_PROCESS, 0, HIGHEST_PRIORITY);
	setpriority(PRIO_PROCESS, (id_t)drain->reader_tid, HIGHEST_PRIORITY);
}

static bool copy_pass(struct reader_thread *drain, bool is_last, bool *has_task_records)
{
	struct record_source *source = rings_source(drain->rings);
	uint64_t began_ns = clock_now_ns();
	enum record_source_result result;
	struct record record;

	governor_begin_pass(drain->governor);
	while ((result = record_source_next(source, &record, &drain->failure)) == SOURCE_RECORD) {
		*has_task_records |= record.type != PERF_RECORD_SAMPLE;
		governor_add(drain->governor, &record);
	}
	ask_for_priority(drain);
	governor_end_pass(drain->governor);
	backpressure_announce_losses(drain->governor->backpressure, is_last);
	queue_publish(drain->governor->backpressure->queue);
	drain->complete_ns = began_ns;
	return result != SOURCE_FAILED;
}

static void *run(void *argument)
{
	struct reader_thread *drain = argument;
	uint64_t wake_due_ns = 0;

	ask_for_prompt_wakeups();
	for (bool is_last = false; !is_last && !drain->has_failed;) {
		bool has_task_records = false;
		bool waited = rings_wait(drain->rings, drain->stop_fd, LONGEST_SLEEP_MS,
					 &drain->failure);

		is_last = drain->must_stop;
		drain->has_failed = !waited || !copy_pass(drain, is_last, &has_task_records);
		if (has_task_records || drain->has_failed || drain->complete_ns >= wake_due_ns) {
			wake_due_ns = drain->complete_ns + WAKE_INTERVAL_NS;
			eventfd_write(drain->wake_fd, 1);
		}
	}
	return NULL;
}

static int open_event_fd(int *fd)
{
	*fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return *fd < 0 ? errno : 0;
}

struct reader_thread *reader_thread_start(struct rings *rings, struct governor *governor,
					  struct error *err)
{
	struct reader_thread *drain = xcalloc(1, sizeof(*drain));
	int cause = open_event_fd(&drain->stop_fd);

	drain->rings = rings;
	drain->governor = governor;
	drain->reader_tid = gettid();
	drain->wake_fd = -1;
	if (!cause)
		cause = open_event_fd(&drain->wake_fd);
	if (!cause)
		cause = pthread_create(&drain->thread, NULL, run, drain);
	drain->is_running = !cause;
	if (drain->is_running)
		return drain;
	reader_thread_free(drain);
	error_set(err, cause, "cannot start the thread that reads samples");
	return NULL;
}

void reader_thread_stop(struct reader_thread *drain)
{
	if (!drain->is_running)
		return;
	drain->must_stop = true;
	eventfd_write(drain->stop_fd, 1);
	pthread_join(drain->thread, NULL);
	drain->is_running = false;
}

void reader_thread_free(struct reader_thread *drain)
{
	if (!drain)
		return;
	reader_thread_stop(drain);
	fd_cleanup(&drain->stop_fd);
	fd_cleanup(&drain->wake_fd);
	free(drain);
}

int reader_thread_fd(const struct reader_thread *drain)
{
	return drain->wake_fd;
}

void reader_thread_acknowledge(struct reader_thread *drain)
{
	eventfd_t count;

	eventfd_read(drain->wake_fd, &count);
}

uint64_t reader_thread_complete_ns(const struct reader_thread *drain)
{
	return drain->complete_ns;
}

bool reader_thread_check(const struct reader_thread *drain, struct error *err)
{
	if (!drain->has_failed)
		return true;
	*err = drain->failure;
	return false;
}
