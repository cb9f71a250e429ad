/* Opens counters on each new task, for --ptrace and kernels without READ records at exit. */
#include "cmd/stat/per_task_fallback.h"

#include <sys/resource.h>

#include "base/file.h"
#include "pmu/host/perf_fd.h"
#include "pmu/host/privilege.h"

/* Kept free for /proc and the output. */
#define SPARE_DESCRIPTORS 8

struct task_fds {
	int *fds; /* one for each event; NULL while the task has no counters */
	uint64_t opened_ns;
};

struct task_counters {
	struct task_table *task_table;
	const struct counter *counters;
	VECTOR(struct task_fds) of_task;
	uint64_t descriptor_limit, paused_ns;
	bool is_paused, lacked_descriptors;
};

static struct task_fds *fds_of(struct task_counters *fallback, uint32_t task)
{
	while (fallback->of_task.len <= task)
		vector_push(&fallback->of_task, (struct task_fds){ 0 });
	return &fallback->of_task.at[task];
}

static void close_task(const struct task_counters *fallback, struct task_fds *own)
{
	for (size_t i = fallback->task_table->event_count; own->fds && i-- > 0;)
		fd_cleanup(&own->fds[i]);
	free(take(&own->fds));
}

static bool is_leader(const struct counter *counter)
{
	return counter->attr.disabled;
}

static void switch_task(const struct task_counters *fallback, const struct task_fds *own)
{
	for (size_t i = 0; own->fds && i < fallback->task_table->event_count; i++) {
		if (own->fds[i] < 0 || !is_leader(&fallback->counters[i]))
			continue;
		if (fallback->is_paused)
			perf_fd_disable(own->fds[i]);
		else
			perf_fd_enable(own->fds[i]);
	}
}

static int open_copy(struct task_counters *fallback, const struct counter *counter, uint32_t tid,
		     bool is_held, int leader_fd)
{
	struct perf_event_attr attr = counter->attr;
	const char *filter = counter->event->filter;

	/* A copy must not drive the original off the PMU. */
	attr.inherit = attr.inherit_stat = attr.pinned = attr.exclusive = 0;
	attr.enable_on_exec &= is_held;

	int fd = perf_fd_open(&attr, (pid_t)tid, -1, is_leader(counter) ? -1 : leader_fd);
	bool is_scarce = fd < 0 ? errno == EMFILE :
				  (uint64_t)fd + SPARE_DESCRIPTORS >= fallback->descriptor_limit;

	fallback->lacked_descriptors |= is_scarce;
	if (is_scarce || (fd >= 0 && filter && !perf_fd_filter(fd, filter)))
		fd_cleanup(&fd);
	return fd;
}

/* If an open fails, most often because the task has exited, its work stays unattributed. */
static void open_task(struct task_counters *fallback, uint32_t index, bool is_held)
{
	struct task_entry *task = &fallback->task_table->tasks.at[index];
	struct task_fds *own = fds_of(fallback, index);
	int leader_fd = -1;

	if (own->opened_ns || task->exit_ns)
		return;
	own->opened_ns = clock_now_ns();
	own->fds = xcalloc(fallback->task_table->event_count, sizeof(*own->fds));
	task->was_opened_late = !is_held;
	for (size_t i = 0; i < fallback->task_table->event_count; i++) {
		const struct counter *counter = &fallback->counters[i];

		own->fds[i] = -1;
		if (counter->state != COUNTER_OPEN || !counter->attr.inherit)
			continue;
		if (is_leader(counter) || leader_fd >= 0)
			own->fds[i] = open_copy(fallback, counter, task->tid, is_held, leader_fd);
		if (is_leader(counter))
			leader_fd = own->fds[i];
	}
	if (!is_held && !fallback->is_paused)
		switch_task(fallback, own);
}

static void read_task(const struct task_counters *fallback, uint32_t task)
{
	const int *fds = fallback->of_task.at[task].fds;
	struct task_count *counts = fallback->task_table->tasks.at[task].counts;
	struct counter_value raw;
	struct error unused;

	for (size_t i = 0; fds && i < fallback->task_table->event_count; i++)
		if (fds[i] >= 0 &&
		    counter_read_one(&fallback->counters[i], &(struct counter_fd){ fds[i] }, &raw,
				     &unused) &&
		    !raw.was_evicted)
			counts[i] = (struct task_count){ raw.value, raw.running_ns, raw.enabled_ns,
							 .cpu_count = 1 };
}

struct task_counters *task_counters_new(struct task_table *task_table,
					const struct counter *counters, const struct target *target)
{
	struct task_counters *fallback = xcalloc(1, sizeof(*fallback));

	*fallback = (struct task_counters){ task_table, counters,
					    .descriptor_limit = limit_read(RLIMIT_NOFILE).soft,
					    .is_paused = target_starts_paused(target) };
	/* An attached thread needs no counters of its own until it starts another task. */
	if (!target_is_attached(target)) {
		uint32_t pid = (uint32_t)target_pid(target);

		open_task(fallback, task_table_find_task(task_table, pid, pid), true);
	}
	return fallback;
}

void task_counters_free(struct task_counters *fallback)
{
	if (!fallback)
		return;
	vector_for_each(struct task_fds, own, &fallback->of_task)
		close_task(fallback, own);
	vector_release(&fallback->of_task);
	free(fallback);
}

void task_counters_follow(struct task_counters *fallback, const struct record *record)
{
	if (record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT)
		return;

	uint32_t task = task_table_find_task(fallback->task_table, record->pid, record->tid);

	if (record->type == PERF_RECORD_FORK) {
		open_task(fallback, task, false);
		/* A task that began in this pause has missed nothing. */
		if (fallback->is_paused && record->time_ns > fallback->paused_ns)
			task_counters_mark_unstarted(fallback, record->tid);
		open_task(fallback, fallback->task_table->tasks.at[task].parent, false);
		return;
	}

	struct task_fds *own = fds_of(fallback, task);

	/* Counters that were opened after the exit are on another task that reused the tid. */
	if (own->opened_ns <= record->time_ns)
		read_task(fallback, task);
	close_task(fallback, own);
}

void task_counters_mark_unstarted(struct task_counters *fallback, uint32_t tid)
{
	uint32_t task = hashmap_get(&fallback->task_table->task_by_tid, tid);

	if (task != NO_TASK && fds_of(fallback, task)->fds)
		fallback->task_table->tasks.at[task].was_opened_late = false;
}

void task_counters_set_paused(struct task_counters *fallback, bool is_paused)
{
	fallback->is_paused = is_paused;
	fallback->paused_ns = clock_now_ns();
	vector_for_each(const struct task_fds, own, &fallback->of_task)
		switch_task(fallback, own);
}

void task_counters_read(const struct task_counters *fallback)
{
	for (uint32_t task = 0; task < fallback->of_task.len; task++)
		read_task(fallback, task);
}

bool task_counters_lacked_descriptors(const struct task_counters *fallback)
{
	return fallback->lacked_descriptors;
}
