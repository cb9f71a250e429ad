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

struct shadows {
	struct ledger *ledger;
	const struct counter *counters;
	VECTOR(struct shadow) of_task;
	uint64_t descriptor_limit;
	bool is_paused, lacked_descriptors;
};

static struct shadow *shadow_of(struct shadows *shadows, uint32_t task)
{
	while (shadows->of_task.len <= task)
		vector_push(&shadows->of_task, (struct shadow){ 0 });
	return &shadows->of_task.at[task];
}

static void close_shadow(const struct shadows *shadows, struct shadow *shadow)
{
	for (size_t i = shadows->ledger->event_count; shadow->fds && i-- > 0;)
		fd_cleanup(&shadow->fds[i]);
	free(take(&shadow->fds));
}

static bool is_leader(const struct counter *counter)
{
	return counter->attr.disabled;
}

static void switch_shadow(const struct shadows *shadows, const struct shadow *shadow)
{
	for (size_t i = 0; shadow->fds && i < shadows->ledger->event_count; i++) {
		if (shadow->fds[i] < 0 || !is_leader(&shadows->counters[i]))
			continue;
		if (shadows->is_paused)
			perf_fd_disable(shadow->fds[i]);
		else
			perf_fd_enable(shadow->fds[i]);
	}
}

static int open_copy(struct shadows *shadows, const struct counter *counter, uint32_t tid,
		     bool is_held, int leader_fd)
{
	struct perf_event_attr attr = counter->attr;
	const char *filter = counter->event->filter;

	/* A copy must not drive the original off the PMU. */
	attr.inherit = attr.inherit_stat = attr.pinned = attr.exclusive = 0;
	attr.enable_on_exec &= is_held;

	int fd = perf_fd_open(&attr, (pid_t)tid, -1, is_leader(counter) ? -1 : leader_fd);
	bool is_scarce = fd < 0 ? errno == EMFILE :
				  (uint64_t)fd + SPARE_DESCRIPTORS >= shadows->descriptor_limit;

	shadows->lacked_descriptors |= is_scarce;
	if (is_scarce || (fd >= 0 && filter && !perf_fd_filter(fd, filter)))
		fd_cleanup(&fd);
	return fd;
}

/* What does not open, most often because the task has gone, is left unattributed. */
static void open_shadow(struct shadows *shadows, uint32_t index, bool is_held)
{
	struct ledger_task *task = &shadows->ledger->tasks.at[index];
	struct shadow *shadow = shadow_of(shadows, index);
	int leader_fd = -1;

	if (shadow->opened_ns || task->exit_ns)
		return;
	shadow->opened_ns = clock_now_ns();
	shadow->fds = xcalloc(shadows->ledger->event_count, sizeof(*shadow->fds));
	task->was_reached_late = !is_held;
	for (size_t i = 0; i < shadows->ledger->event_count; i++) {
		const struct counter *counter = &shadows->counters[i];

		shadow->fds[i] = -1;
		if (counter->state != COUNTER_OPEN || !counter->attr.inherit)
			continue;
		if (is_leader(counter) || leader_fd >= 0)
			shadow->fds[i] = open_copy(shadows, counter, task->tid, is_held, leader_fd);
		if (is_leader(counter))
			leader_fd = shadow->fds[i];
	}
	if (!is_held && !shadows->is_paused)
		switch_shadow(shadows, shadow);
}

static void read_shadow(const struct shadows *shadows, uint32_t task)
{
	const int *fds = shadows->of_task.at[task].fds;
	struct share *shares = shadows->ledger->tasks.at[task].shares;
	struct reading reading;
	struct error unused;

	for (size_t i = 0; fds && i < shadows->ledger->event_count; i++)
		if (fds[i] >= 0 &&
		    reading_take_one(&shadows->counters[i], &(struct descriptor){ fds[i] },
				     &reading, &unused) &&
		    !reading.was_evicted)
			shares[i] = (struct share){ reading.value, reading.running_ns,
						    reading.enabled_ns, .cpu_count = 1 };
}

struct shadows *shadows_new(struct ledger *ledger, const struct counter *counters,
			    const struct target *target)
{
	struct shadows *shadows = xcalloc(1, sizeof(*shadows));

	*shadows = (struct shadows){ ledger, counters,
				     .descriptor_limit = limit_read(RLIMIT_NOFILE).soft,
				     .is_paused = target_starts_paused(target) };
	/* An attached thread needs none until it starts another. */
	if (!target_is_attached(target)) {
		uint32_t pid = (uint32_t)target_pid(target);

		open_shadow(shadows, ledger_find_task(ledger, pid, pid), true);
	}
	return shadows;
}

void shadows_free(struct shadows *shadows)
{
	if (!shadows)
		return;
	vector_for_each(struct shadow, shadow, &shadows->of_task)
		close_shadow(shadows, shadow);
	vector_release(&shadows->of_task);
	free(shadows);
}

void shadows_follow(struct shadows *shadows, const struct record *record)
{
	if (record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT)
		return;

	uint32_t task = ledger_find_task(shadows->ledger, record->pid, record->tid);

	if (record->type == PERF_RECORD_FORK) {
		open_shadow(shadows, task, false);
		open_shadow(shadows, shadows->ledger->tasks.at[task].parent, false);
		return;
	}

	struct shadow *shadow = shadow_of(shadows, task);

	/* If the task had gone by then, its id was another's. */
	if (shadow->opened_ns <= record->time_ns)
		read_shadow(shadows, task);
	close_shadow(shadows, shadow);
}

void shadows_mark_unstarted(struct shadows *shadows, uint32_t tid)
{
	uint32_t task = map_get(&shadows->ledger->task_by_tid, tid);

	if (task != NO_TASK && shadow_of(shadows, task)->fds)
		shadows->ledger->tasks.at[task].was_reached_late = false;
}

void shadows_set_paused(struct shadows *shadows, bool is_paused)
{
	shadows->is_paused = is_paused;
	vector_for_each(const struct shadow, shadow, &shadows->of_task)
		switch_shadow(shadows, shadow);
}

void shadows_read(const struct shadows *shadows)
{
	for (uint32_t task = 0; task < shadows->of_task.len; task++)
		read_shadow(shadows, task);
}

bool shadows_lacked_descriptors(const struct shadows *shadows)
{
	return shadows->lacked_descriptors;
}
