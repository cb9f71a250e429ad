/* Finds the processes that a command left running, by searching /proc for its orphans. */
#include "pmu/target/descendants.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hashmap.h"
#include "base/str.h"
#include "pmu/host/perf_fd.h"
#include "pmu/host/process.h"

#define INIT_PID 1

struct descendants {
	uint32_t command;
	uint64_t started_ticks;
	int fd, failure;
	void *ring; /* NULL if `fd` is borrowed; an event with no ring always gives POLLHUP */
	uint32_t reaper; /* the process that adopts orphans, or 0 until it is needed */
};

static bool open_event(struct descendants *descendants)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = 1,
					.inherit = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1 };
	/* An inherited event can be mapped only if it is per CPU. Any CPU will do. */
	OWNED_FD int fd = perf_fd_open(&attr, (pid_t)descendants->command, sched_getcpu(), -1);

	if (fd < 0)
		return false;

	void *ring = mmap(NULL, page_bytes(), PROT_READ, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED) {
		errno = ENOMEM; /* EPERM too means that no more can be locked */
		return false;
	}
	descendants->ring = ring;
	descendants->fd = take_fd(&fd);
	return true;
}

struct descendants *descendants_new(pid_t command, int event_fd)
{
	OWNED(descendants) *descendants = xcalloc(1, sizeof(*descendants));

	descendants->command = (uint32_t)command;
	descendants->started_ticks = clock_read_ns(CLOCK_BOOTTIME) /
				     (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
	descendants->fd = event_fd;
	return event_fd >= 0 || open_event(descendants) ? take(&descendants) : NULL;
}

void descendants_free(struct descendants *descendants)
{
	if (descendants && descendants->ring) {
		close(descendants->fd);
		munmap(descendants->ring, page_bytes());
	}
	free(descendants);
}

/* poll() gives POLLHUP once no task has the event. */
bool descendants_await(struct descendants *descendants, int timeout_ms)
{
	struct pollfd event = { descendants->fd, 0, 0 };
	int ready = (int)TEMP_FAILURE_RETRY(poll(&event, 1, timeout_ms));

	if (ready < 0)
		descendants->failure = errno;
	return ready != 0;
}

int descendants_failure(const struct descendants *descendants)
{
	return descendants->failure;
}

static _Noreturn void run_orphan_maker(int fd)
{
	pid_t maker = getpid(), parent;

	if (fork() != 0)
		_exit(0);
	while ((parent = getppid()) == maker)
		sched_yield();
	_exit(write(fd, &parent, sizeof(parent)) < 0);
}

/* /proc does not show which ancestor is a subreaper, so this makes an orphan and asks it. */
static uint32_t find_reaper(void)
{
	pid_t reaper = INIT_PID;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return INIT_PID;

	pid_t maker = fork();

	if (maker == 0)
		run_orphan_maker(ends[1]);
	close(ends[1]);
	if (read(ends[0], &reaper, sizeof(reaper)) != sizeof(reaper))
		reaper = INIT_PID;
	close(ends[0]);
	if (maker > 0)
		TEMP_FAILURE_RETRY(waitpid(maker, NULL, 0));
	return (uint32_t)reaper;
}

/* The processes that are younger than the command. */
struct search {
	uint32_t reaper;
	struct ids pids;
	struct hashmap parents;
};

static void search_release(struct search *search)
{
	vector_release(&search->pids);
	hashmap_release(&search->parents);
}

static void list_younger(const struct descendants *descendants, struct search *search)
{
	SCOPED(ids) all = { 0 };
	struct task_stat info;

	process_list_all(&all);
	vector_for_each(const uint32_t, pid, &all) {
		if (!task_read_stat(*pid, &info) ||
		    info.started_ticks < descendants->started_ticks + (*pid < descendants->command))
			continue;
		vector_push(&search->pids, *pid);
		hashmap_put(&search->parents, *pid, info.parent_pid);
	}
}

/* `pid` or its ancestor, whichever is a listed child of the reaper; or 0. */
static uint32_t find_orphan(const struct search *search, uint32_t pid)
{
	for (size_t depth = 0; depth < search->pids.len; depth++) {
		uint32_t parent = hashmap_get(&search->parents, pid);

		if (parent == search->reaper)
			return pid;
		pid = parent;
	}
	return 0;
}

/* Whether a process group or session is neither pmt's nor one that the command's tasks began. */
static bool is_unrelated_leader(const struct search *search, pid_t leader, pid_t own)
{
	struct task_stat info;

	return leader != own && !find_orphan(search, (uint32_t)leader) &&
	       task_read_stat((uint32_t)leader, &info);
}

static bool has_other_cgroup(uint32_t pid)
{
	OWNED_MEMORY char *path = xasprintf("/proc/%u/cgroup", pid);
	SCOPED(strbuf) own = { 0 };
	SCOPED(strbuf) other = { 0 };

	return file_read("/proc/self/cgroup", &own) && file_read(path, &other) &&
	       !str_equal(strbuf_text(&own), strbuf_text(&other));
}

static bool may_descend_from_command(const struct search *search, uint32_t orphan)
{
	return !is_unrelated_leader(search, getpgid((pid_t)orphan), getpgrp()) &&
	       !is_unrelated_leader(search, getsid((pid_t)orphan), getsid(0)) &&
	       !has_other_cgroup(orphan);
}

void descendants_list(struct descendants *descendants, struct survivors *survivors)
{
	if (!descendants->reaper)
		descendants->reaper = find_reaper();

	SCOPED(search) search = { descendants->reaper };
	size_t orphans = 0;
	bool all_in_job = true;

	survivors_release(survivors);
	list_younger(descendants, &search);
	vector_for_each(const uint32_t, pid, &search.pids) {
		uint32_t orphan = find_orphan(&search, *pid);

		if (!orphan || !may_descend_from_command(&search, orphan) ||
		    !survivors_add_process(survivors, *pid) || orphan != *pid)
			continue;
		orphans++;
		all_in_job &= getpgid((pid_t)orphan) == getpid();
	}
	if (descendants_await(descendants, 0)) {
		survivors_release(survivors);
	} else if (!survivors->count && !survivors->exiting) {
		survivors->count = 1;
		survivors->doubt = "at least ";
		survivors->any_runnable = true;
	} else if (orphans > 1 && !all_in_job) {
		/* Another program may have left some of them in the same time. */
		survivors->doubt = "about ";
	}
}
