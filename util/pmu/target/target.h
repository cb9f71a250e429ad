/*
 * What is measured, and for how long. A command is forked at once and held before its exec, so
 * that counters can be opened on it; target_start() lets it go. If tasks or CPUs are measured, the
 * command only sets the duration; without one, a signal ends the run, or the exit of every attached
 * task. While a target exists, SIGINT, SIGQUIT, SIGTERM and SIGHUP reach the workload, never an
 * attached task, and pmt lives on to print; SIGPIPE and SIGXFSZ become failed writes; and pmt may
 * open as many descriptors as the hard limit allows. For the main thread, which creates the target
 * before any other thread.
 */
#pragma once

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/types.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/notes.h"
#include "pmu/host/host.h"
#include "pmu/target/attach.h"
#include "pmu/target/workload.h"

struct target;

enum target_kind {
	TARGET_COMMAND, /* and all that it starts */
	TARGET_PROCESSES, /* every thread of each, and all that they start from now on */
	TARGET_THREADS, /* these alone */
	TARGET_CPUS, /* whatever runs on them */
};

struct target_request {
	char *const *argv; /* borrowed: the command to launch; only TARGET_COMMAND needs one */
	enum target_kind kind;
	struct ids ids; /* of the processes or threads */
	struct cpuset cpus; /* empty for all that are online */
	bool no_inherit; /* threads and children that start later are left out */
	bool starts_paused; /* the command's exec enables nothing */
	bool is_silenced; /* the command's three standard streams are /dev/null */
	const int *streams; /* or else these three descriptors, unless it is NULL */
	/*
	 * Borrowed, or NULL: signals captured for a series of runs, so none is lost between runs.
	 */
	const struct signals *signals;
};

/* Where a counter opens. A `tid` of 0 is the caller, and -1 in either field means any. */
struct open_target {
	pid_t tid;
	int cpu;
};

VECTOR_TYPE(open_targets, struct open_target);

enum target_wake { TARGET_ENDED, TARGET_READABLE, TARGET_DEADLINE, TARGET_FAILED };

struct target *target_new(const struct target_request *request, struct host *host,
			  struct error *err);
/* Ends a workload that never started, and waits for one that did. */
void target_free(struct target *target);
DEFINE_OWNED(target);

enum target_kind target_kind(const struct target *target);
bool target_starts_paused(const struct target *target);
/* Whether the tasks that a measured task starts are measured too. */
bool target_inherits(const struct target *target);
/* Appends a name for a heading, such as "process id '1200'". */
void target_describe(const struct target *target, struct strbuf *out);
/* The CPUs on which it is measured. */
const struct cpuset *target_cpus(const struct target *target);
/*
 * Lists the attached threads afresh, by process. A first thread stays in the list when it has
 * exited. Borrowed until the next call on the target.
 */
const struct target_threads *target_threads(struct target *target);
/* The launched command's process, or 0. */
pid_t target_pid(const struct target *target);
/* The path of the command's executable, or NULL if it was not found or is not measured. */
const char *target_program(const struct target *target);
/*
 * Appends each (tid, cpu) on which to open an event of `pmu`, which may be NULL. A task's entries
 * are adjacent. A ring needs `per_cpu`. An uncore PMU always opens system-wide.
 */
void target_list_open_targets(struct target *target, const struct pmu *pmu, bool per_cpu,
			      struct open_targets *open_targets);
/*
 * Call after opening a group on target_list_open_targets(). A thread that started meanwhile may or
 * may not have inherited it, so this returns true to have the group closed and opened again. If
 * threads keep starting, it gives up.
 */
bool target_threads_changed(struct target *target, const struct open_targets *open_targets);
/* Adds a note if attaching may have missed threads. */
void target_add_notes(const struct target *target, struct notes *notes);
/* Sets `disabled`, `enable_on_exec` and `inherit` for a group's leader or member. */
void target_prepare_attr(const struct target *target, const struct open_targets *open_targets,
			 bool is_leader, struct perf_event_attr *attr);
/* Traces a held command. Each new task then waits until target_wait() has called the hook. */
bool target_trace(struct target *target, struct error *err);
void target_set_new_task_hook(struct target *target, struct new_task_hook hook);
/* Before the start, lets target_note_survivors() work. `event_fd` is for descendants_new(). */
void target_track_descendants(struct target *target, int event_fd);
/* Returns once the exec is done. After a failure, the outcome has the status to exit with. */
bool target_start(struct target *target, struct error *err);
/* The one wait loop: until the target ends, one of `fds` is ready, or clock_now_ns() is due. */
enum target_wake target_wait(struct target *target, struct pollfd *fds, size_t fd_count,
			     uint64_t deadline_ns, struct error *err);
/* Sends the command SIGTERM, or ends the run if there is none. target_wait() sees the end. */
void target_stop(struct target *target);
const struct target_outcome *target_outcome(const struct target *target);
/*
 * Once it has ended: gives the tasks that the command has left a moment to exit, if they are busy.
 * Returns true if there were some, and all have.
 */
bool target_await_survivors(struct target *target);
/* After target_await_survivors(): adds and returns a note if tasks still run; else NULL. */
const struct note *target_note_survivors(const struct target *target, struct notes *notes);
/* Once it has ended: the signal with which pmt itself was asked to stop, or 0. */
int target_stop_signal(struct target *target);

/* Counts the attached threads' context switches since the mark, from /proc. */
void target_mark_switches(struct target *target);
bool target_count_switches(struct target *target, uint64_t *switches);

static inline bool target_is_attached(const struct target *target)
{
	return target_kind(target) == TARGET_PROCESSES || target_kind(target) == TARGET_THREADS;
}

static inline bool target_is_system_wide(const struct target *target)
{
	return target_kind(target) == TARGET_CPUS;
}

static inline bool open_targets_are_system_wide(const struct open_targets *open_targets)
{
	return open_targets->len && open_targets->at[0].tid == -1;
}

static inline void target_request_release(struct target_request *request)
{
	vector_release(&request->ids);
	cpuset_release(&request->cpus);
}

static inline void open_targets_release(struct open_targets *open_targets)
{
	vector_release(open_targets);
}
