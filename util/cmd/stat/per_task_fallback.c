#include "cmd/stat/per_task_fallback.h"

#include <sys/resource.h>

#include "base/file.h"
#include "pmu/host/perf_fd.h"
#include "pmu/host/privilege.h"

/* For /proc and the output. */
#define SPARE_DESCRIPTORS 8

struct shadow {
	int *fds; /* one for each event, or NULL while it is closed */
	uint64_t opened_ns;
};

struct task_counters {
	struct task_table *task_table;
	const struct counter *counters;
	VECTOR(struct shadow) of_task;
	uint64_t descriptor_limit;
	bool is_paused, lacked_descriptors;
};

static struct shadow *shadow_of(struct task_counters *task_counters, uint32_t task)
{
	while (task_counters->of_task.len <= task)
		vector_push(&task_counters->of_task, (struct shadow){ 0 });
	return &task_counters->of_task.at[task];
}

static void close_shadow(const struct task_counters *task_counters, struct shadow *shadow)
{
	for (size_t i = task_counters->task_table->event_count; shadow->fds && i-- > 0;)
		fd_cleanup(&shadow->fds[i]);
	free(take(&shadow->fds));
}

static bool is_leader(const struct counter *counter)
{
	return counter->attr.disabled;
}

static void switch_shadow(const struct task_counters *task_counters, const struct shadow *shadow)
{
	for (size_t i = 0; shadow->fds && i < task_counters->task_table->event_count; i++) {
		if (shadow->fds[i] < 0 || !is_leader(&task_counters->counters[i]))
			continue;
		if (task_counters->is_paused)
			perf_fd_disable(shadow->fds[i]);
		else
			perf_fd_enable(shadow->fds[i]);
	}
}

static int open_copy(struct task_counters *task_counters, const struct counter *counter,
		     uint32_t tid, bool is_held, int leader_fd)
{
	struct perf_event_attr attr = counter->attr;
	const char *filter = counter->event->filter;

	/* A copy must not drive the original off the PMU. */
	attr.inherit = attr.inherit_stat = attr.pinned = attr.exclusive = 0;
	attr.enable_on_exec &= is_held;

	int fd = perf_fd_open(&attr, (pid_t)tid, -1, is_leader(counter) ? -1 : leader_fd);
	bool is_scarce = fd < 0 ? errno == EMFILE :
				  (uint64_t)fd + SPARE_DESCRIPTORS >=
					  task_counters->descriptor_limit;

	task_counters->lacked_descriptors |= is_scarce;
	if (is_scarce || (fd >= 0 && filter && !perf_fd_filter(fd, filter)))
		fd_cleanup(&fd);
	return fd;
}

/* What does not open, most often because the task has gone, is left unattributed. */
static void open_shadow(struct task_counters *task_counters, uint32_t index, bool is_held)
{
	struct task_entry *task = &task_counters->task_table->tasks.at[index];
	struct shadow *shadow = shadow_of(task_counters, index);
	int leader_fd = -1;

	if (shadow->opened_ns || task->exit_ns)
		return;
	shadow->opened_ns = clock_now_ns();
	shadow->fds = xcalloc(task_counters->task_table->event_count, sizeof(*shadow->fds));
	task->was_reached_late = !is_held;
	for (size_t i = 0; i < task_counters->task_table->event_count; i++) {
		const struct counter *counter = &task_counters->counters[i];

		shadow->fds[i] = -1;
		if (counter->state != COUNTER_OPEN || !counter->attr.inherit)
			continue;
		if (is_leader(counter) || leader_fd >= 0)
			shadow->fds[i] = open_copy(task_counters, counter, task->tid, is_held,
						   leader_fd);
		if (is_leader(counter))
			leader_fd = shadow->fds[i];
	}
	if (!is_held && !task_counters->is_paused)
		switch_shadow(task_counters, shadow);
}

static void read_shadow(const struct task_counters *task_counters, uint32_t task)
{
	const int *fds = task_counters->of_task.at[task].fds;
	struct task_count *shares = task_counters->task_table->tasks.at[task].shares;
	struct counter_value reading;
	struct error unused;

	for (size_t i = 0; fds && i < task_counters->task_table->event_count; i++)
		if (fds[i] >= 0 &&
		    counter_read_one(&task_counters->counters[i], &(struct counter_fd){ fds[i] },
				     &reading, &unused) &&
		    !reading.was_evicted)
			shares[i] = (struct task_count){ reading.value, reading.running_ns,
							 reading.enabled_ns, .cpu_count = 1 };
}

struct task_counters *task_counters_new(struct task_table *task_table,
					const struct counter *counters, const struct target *target)
{
	struct task_counters *task_counters = xcalloc(1, sizeof(*task_counters));

	*task_counters = (struct task_counters){ task_table, counters,
						 .descriptor_limit = limit_read(RLIMIT_NOFILE).soft,
						 .is_paused = target_starts_paused(target) };
	/* An attached thread needs none until it starts another. */
	if (!target_is_attached(target)) {
		uint32_t pid = (uint32_t)target_pid(target);

		open_shadow(task_counters, task_table_find_task(task_table, pid, pid), true);
	}
	return task_counters;
}

void task_counters_free(struct task_counters *task_counters)
{
	if (!task_counters)
		return;
	vector_for_each(struct shadow, shadow, &task_counters->of_task)
		close_shadow(task_counters, shadow);
	vector_release(&task_counters->of_task);
	free(task_counters);
}

void task_counters_follow(struct task_counters *task_counters, const struct record *record)
{
	if (record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT)
		return;

	uint32_t task = task_table_find_task(task_counters->task_table, record->pid, record->tid);

	if (record->type == PERF_RECORD_FORK) {
		open_shadow(task_counters, task, false);
		open_shadow(task_counters, task_counters->task_table->tasks.at[task].parent, false);
		return;
	}

	struct shadow *shadow = shadow_of(task_counters, task);

	/* If the task had gone by then, its id was another's. */
	if (shadow->opened_ns <= record->time_ns)
		read_shadow(task_counters, task);
	close_shadow(task_counters, shadow);
}

void task_counters_mark_unstarted(struct task_counters *task_counters, uint32_t tid)
{
	uint32_t task = hashmap_get(&task_counters->task_table->task_by_tid, tid);

	if (task != NO_TASK && shadow_of(task_counters, task)->fds)
		task_counters->task_table->tasks.at[task].was_reached_late = false;
}

void task_counters_set_paused(struct task_counters *task_counters, bool is_paused)
{
	task_counters->is_paused = is_paused;
	vector_for_each(const struct shadow, shadow, &task_counters->of_task)
		switch_shadow(task_counters, shadow);
}

void task_counters_read(const struct task_counters *task_counters)
{
	for (uint32_t task = 0; task < task_counters->of_task.len; task++)
		read_shadow(task_counters, task);
}

bool task_counters_lacked_descriptors(const struct task_counters *task_counters)
{
	return task_counters->lacked_descriptors;
}
