/* Forks the command, holds it on a pipe until the events are open, and reaps it. */
#include "pmu/target/workload.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "pmu/host/privilege.h"
#include "pmu/target/executable.h"

/* The exit status for any failure of pmt's own. */
#define EXIT_NOT_RELEASED 125
#define SERVING_INTERVAL_MS 10

/* What the child stores just before its exec. It is shared memory, so pmt is not woken. */
struct launch_report {
	uint64_t start_ns; /* 0 if the child died before it could try */
	struct rusage overhead; /* of being forked and held, which is not the workload's doing */
	int cause; /* why the exec failed, or 0 */
};

static ssize_t read_byte(int fd)
{
	char byte;

	return TEMP_FAILURE_RETRY(read(fd, &byte, 1));
}

static _Noreturn void run_child(const struct workload *workload, int hold_fd, const int *streams,
				const struct signals *signals)
{
	struct launch_report *report = workload->report;

	close(workload->hold_fd);
	if (read_byte(hold_fd) != 1)
		_exit(EXIT_CANNOT_EXECUTE);
	for (int fd = STDIN_FILENO; streams && fd <= STDERR_FILENO; fd++)
		dup2(streams[fd], fd);
	signals_restore(signals);
	if (!workload->path) {
		report->cause = ENOENT;
	} else if (!privileges_drop_gained()) {
		report->cause = EPERM;
	} else {
		getrusage(RUSAGE_SELF, &report->overhead);
		report->start_ns = clock_now_ns();
		report->cause = executable_run(workload->path, workload->argv);
	}
	_exit(EXIT_CANNOT_EXECUTE);
}

static bool open_pipe(int *read_fd, int *write_fd)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return false;
	*read_fd = ends[0];
	*write_fd = ends[1];
	return true;
}

static bool fork_error(const struct workload *workload, int cause, struct error *err)
{
	error_set(err, cause, "cannot start a process for '%s'", workload->argv[0]);
	if (cause == EAGAIN)
		error_hint(err, "there are too many: see 'ulimit -u' and the cgroup's pids.max");
	else if (cause == EMFILE)
		error_hint(err, "raise the descriptor limit, as with 'ulimit -n 1024'");
	return false;
}

bool workload_fork(struct workload *workload, char *const *argv, bool is_silenced,
		   const int *streams, const struct signals *signals, struct error *err)
{
	OWNED_FD int null_fd = -1;
	OWNED_FD int child_hold_fd = -1;
	OWNED_FD int child_exec_fd = -1;
	void *shared = mmap(NULL, sizeof(*workload->report), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	*workload = (struct workload){ .argv = argv, .hold_fd = -1, .exec_fd = -1 };
	if (shared == MAP_FAILED)
		return fork_error(workload, errno, err);
	workload->report = shared;
	workload->path = executable_find(argv[0], getenv("PATH"));
	if (!open_pipe(&child_hold_fd, &workload->hold_fd) ||
	    !open_pipe(&workload->exec_fd, &child_exec_fd))
		return fork_error(workload, errno, err);
	if (is_silenced && (null_fd = open("/dev/null", O_RDWR | O_CLOEXEC)) < 0)
		return error_set(err, errno, "cannot open /dev/null for '%s'", argv[0]);

	const int silence[] = { null_fd, null_fd, null_fd };

	workload->pid = fork();
	if (workload->pid < 0)
		return fork_error(workload, errno, err);
	if (workload->pid == 0)
		run_child(workload, child_hold_fd, is_silenced ? silence : streams, signals);
	workload->state = WORKLOAD_HELD;
	return true;
}

static uint64_t ns_between(struct timeval from, struct timeval to)
{
	int64_t us = (int64_t)(to.tv_sec - from.tv_sec) * 1000000 + (to.tv_usec - from.tv_usec);

	return us > 0 ? (uint64_t)us * NS_PER_US : 0;
}

static uint64_t switches(const struct rusage *usage)
{
	return (uint64_t)(usage->ru_nvcsw + usage->ru_nivcsw);
}

static bool reap(struct workload *workload, int options)
{
	const struct launch_report *report = workload->report;
	struct rusage usage;
	int status;

	if (workload->tracer.command && !tracer_serve(&workload->tracer, options))
		return true;

	pid_t pid = (pid_t)TEMP_FAILURE_RETRY(wait4(workload->pid, &status, options, &usage));

	if (pid == 0)
		return true;
	workload->state = WORKLOAD_ENDED;
	if (pid < 0)
		return false;

	int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

	workload->outcome = (struct target_outcome){
		.exit_status = signal ? status_after_signal(signal) : WEXITSTATUS(status),
		.signal = signal,
		.elapsed_ns = report->start_ns ? clock_now_ns() - report->start_ns : 0,
		.user_ns = ns_between(report->overhead.ru_utime, usage.ru_utime),
		.system_ns = ns_between(report->overhead.ru_stime, usage.ru_stime),
		.context_switches = switches(&usage) - switches(&report->overhead),
		.peak_memory_bytes = (uint64_t)usage.ru_maxrss * 1024,
		.inherited_memory_bytes = (uint64_t)report->overhead.ru_maxrss * 1024,
	};
	return true;
}

/* Lets the child exec. Returns 0 once it has executed or died, or else an errno value. */
static int release_child(struct workload *workload)
{
	struct pollfd executed = { workload->exec_fd, POLLIN, 0 };

	if (!fd_write_all(workload->hold_fd, "", 1))
		return errno == EPIPE ? 0 : errno;
	/* Any signal stops a traced child until it is served. */
	while (workload->tracer.command && poll(&executed, 1, SERVING_INTERVAL_MS) == 0)
		tracer_serve(&workload->tracer, WNOHANG);
	return read_byte(workload->exec_fd) < 0 ? errno : 0;
}

bool workload_start(struct workload *workload, struct error *err)
{
	const struct launch_report *report = workload->report;
	int cause = release_child(workload);

	if (cause) {
		workload_cancel(workload, SIGKILL);
		workload->outcome = (struct target_outcome){ .exit_status = EXIT_NOT_RELEASED };
		return error_set(err, cause, "cannot start '%s'", workload->argv[0]);
	}
	fd_cleanup(&workload->hold_fd);
	fd_cleanup(&workload->exec_fd);
	workload->state = WORKLOAD_RUNNING;
	if (report->start_ns && !report->cause)
		return true;

	reap(workload, 0);
	if (!report->cause)
		return error_set(err, 0, "'%s' was killed before it started", workload->argv[0]);
	workload->outcome.exit_status = executable_error(workload->argv[0], workload->path,
							 report->cause, err);
	return false;
}

void workload_cancel(struct workload *workload, int signal)
{
	kill(workload->pid, SIGKILL);
	reap(workload, 0);
	workload->outcome.exit_status = status_after_signal(signal);
	workload->outcome.signal = signal;
}

bool workload_check(struct workload *workload, struct error *err)
{
	if (workload->state == WORKLOAD_ENDED && workload->tracer.command)
		tracer_serve(&workload->tracer, WNOHANG);
	if (workload->state == WORKLOAD_ENDED || reap(workload, WNOHANG))
		return true;
	return error_set(err, errno, "cannot wait for '%s'", workload->argv[0]);
}

void workload_release(struct workload *workload)
{
	if (!workload->report)
		return;
	if (workload->state == WORKLOAD_HELD)
		workload_cancel(workload, SIGKILL);
	else if (workload->state == WORKLOAD_RUNNING)
		reap(workload, 0);
	fd_cleanup(&workload->hold_fd);
	fd_cleanup(&workload->exec_fd);
	tracer_release(&workload->tracer);
	munmap(take(&workload->report), sizeof(struct launch_report));
	free(take(&workload->path));
}
