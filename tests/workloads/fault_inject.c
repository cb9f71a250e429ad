/*
 * fault_inject LOG CALL NUMBER[+] ERRNO PMT...: runs pmt, and fails its NUMBERth system call of
 * that name, and with + all later ones too. Calls from within libraries count, and those of other
 * processes do not. LOG gets "CALL SUBJECT" for each call that was failed, or for every call if
 * NUMBER is 0, and "orphan" if a process outlives pmt. If the environment has FAULT_SUBJECTS, only
 * calls whose subject matches that extended glob count.
 *
 * It uses seccomp's notifications rather than ptrace, so that LeakSanitizer still works.
 */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NO_SECCOMP 77
/* Of a run of reads from one file, as from kallsyms, only so many count. */
#define MOST_REPEATS 3
/* The same goes for calls on the JIT maps that other programs have left, however many those are. */
#define JIT_MAPS "/tmp/perf-"
#define NONE (-1)
/* Linux 6.6: hand the CPU straight over and back, which matters on a busy machine. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, __u64)
#define SYNCHRONOUS_WAKE_UP 1

static const struct call {
	unsigned number;
	const char *name;
	int fd, path; /* which arguments those are */
} calls[] = {
	{ SYS_openat, "open", NONE, 1 },
	{ SYS_read, "read", 0, NONE },
	{ SYS_pread64, "read", 0, NONE },
	{ SYS_write, "write", 0, NONE },
	{ SYS_pwrite64, "write", 0, NONE },
	{ SYS_close, "close", 0, NONE },
	{ SYS_mmap, "mmap", 4, NONE },
	{ SYS_clone, "clone", NONE, NONE },
	{ SYS_clone3, "clone", NONE, NONE },
	{ SYS_perf_event_open, "perf_event_open", NONE, NONE },
	{ SYS_ioctl, "ioctl", 0, NONE },
	{ SYS_fcntl, "fcntl", 0, NONE },
	{ SYS_dup3, "dup", 0, NONE },
	{ SYS_pipe2, "pipe", NONE, NONE },
	{ SYS_eventfd2, "eventfd", NONE, NONE },
	{ SYS_signalfd4, "signalfd", NONE, NONE },
	{ SYS_ppoll, "poll", NONE, NONE },
	{ SYS_wait4, "wait", NONE, NONE },
	{ SYS_newfstatat, "stat", 0, 1 },
	{ SYS_fstat, "stat", 0, NONE },
	{ SYS_faccessat, "access", 0, 1 },
	{ SYS_readlinkat, "readlink", 0, 1 },
	{ SYS_getdents64, "getdents", 0, NONE },
	{ SYS_ftruncate, "ftruncate", 0, NONE },
	{ SYS_fsync, "fsync", 0, NONE },
	{ SYS_renameat, "rename", NONE, 3 },
	{ SYS_linkat, "link", NONE, 3 },
	{ SYS_fchmod, "chmod", 0, NONE },
	{ SYS_fchown, "chown", 0, NONE },
	{ SYS_memfd_create, "memfd_create", NONE, 0 },
	{ SYS_inotify_init1, "inotify", NONE, NONE },
	{ SYS_inotify_add_watch, "inotify", NONE, 1 },
#ifdef SYS_open
	{ SYS_dup2, "dup", 0, NONE },
	{ SYS_poll, "poll", NONE, NONE },
	{ SYS_access, "access", NONE, 0 },
	{ SYS_readlink, "readlink", NONE, 0 },
	{ SYS_rename, "rename", NONE, 1 },
#endif
};

#define CALL_COUNT (sizeof(calls) / sizeof(calls[0]))

struct plan {
	const char *name, *subjects;
	long number;
	bool persists;
	int cause, log_fd, listener_fd;
	sem_t is_listening;
	pid_t pmt; /* 0 until its main() has begun */
	long seen, repeats;
	char last_subject[PATH_MAX];
};

static void fd_path(const struct seccomp_notif *request, int argument, char *path)
{
	sprintf(path, "/proc/%u/fd/%d", request->pid, (int)request->data.args[argument]);
}

static void find_subject(const struct seccomp_notif *request, const struct call *call,
			 char *subject)
{
	char link[64];

	memset(subject, 0, PATH_MAX);
	if (call->path != NONE) {
		struct iovec to = { subject, PATH_MAX - 1 };
		struct iovec from = { (void *)request->data.args[call->path], PATH_MAX - 1 };

		process_vm_readv((pid_t)request->pid, &to, 1, &from, 1, 0);
	}
	if (*subject || call->fd == NONE)
		return;
	fd_path(request, call->fd, link);

	ssize_t length = readlink(link, subject, PATH_MAX - 1);

	subject[length < 0 ? 0 : length] = '\0';
}

static bool closes_written_file(const struct seccomp_notif *request)
{
	struct stat file, link;
	char path[64];

	fd_path(request, 0, path);
	return stat(path, &file) == 0 && S_ISREG(file.st_mode) && lstat(path, &link) == 0 &&
	       link.st_mode & S_IWUSR;
}

static bool can_fail(const struct seccomp_notif *request)
{
	const __u64 *arguments = request->data.args;

	switch (request->data.nr) {
	case SYS_close:
		return closes_written_file(request);
	case SYS_mmap: /* not malloc()'s, since running out of memory aborts */
		return !(arguments[3] & MAP_ANONYMOUS) || arguments[3] & (MAP_SHARED | MAP_STACK);
	case SYS_clone: /* not LeakSanitizer's */
		return !(arguments[0] & CLONE_UNTRACED);
	case SYS_fcntl:
		return arguments[1] != F_GETFD;
	default:
		return true;
	}
}

static bool is_own_call(struct plan *plan, const struct seccomp_notif *request)
{
	/* pmt begins by checking its standard streams. What comes before is the loader's. */
	if (!plan->pmt && request->data.nr == SYS_fcntl && request->data.args[0] == STDERR_FILENO &&
	    request->data.args[1] == F_GETFD)
		plan->pmt = (pid_t)request->pid;
	return plan->pmt && tgkill(plan->pmt, (pid_t)request->pid, 0) == 0;
}

static bool is_due(struct plan *plan, const char *subject)
{
	bool is_jit_map = strncmp(subject, JIT_MAPS, strlen(JIT_MAPS)) == 0;

	subject = is_jit_map ? JIT_MAPS : subject;
	plan->repeats = strcmp(subject, plan->last_subject) == 0 ? plan->repeats + 1 : 0;
	snprintf(plan->last_subject, sizeof(plan->last_subject), "%s", subject);
	if (plan->persists && plan->seen >= plan->number)
		return true;
	if ((is_jit_map || (strcmp(plan->name, "read") == 0 && *subject == '/')) &&
	    plan->repeats >= MOST_REPEATS)
		return false;
	return ++plan->seen == plan->number;
}

static bool is_wanted(const struct plan *plan, const struct call *call)
{
	return !plan->number || strcmp(call->name, plan->name) == 0;
}

static bool must_fail(struct plan *plan, const struct seccomp_notif *request)
{
	const struct call *call = calls;
	char subject[PATH_MAX];

	while (call->number != (unsigned)request->data.nr)
		call++;
	if (!is_own_call(plan, request) || !is_wanted(plan, call) || !can_fail(request))
		return false;
	find_subject(request, call, subject);
	if (plan->subjects && fnmatch(plan->subjects, subject, FNM_EXTMATCH) != 0)
		return false;
	if (plan->number && !is_due(plan, subject))
		return false;
	dprintf(plan->log_fd, "%s %s\n", call->name, subject);
	return plan->number != 0;
}

static void *supervise(void *argument)
{
	struct plan *plan = argument;

	sem_wait(&plan->is_listening);
	ioctl(plan->listener_fd, SET_LISTENER_FLAGS, SYNCHRONOUS_WAKE_UP);
	for (;;) {
		struct seccomp_notif request = { 0 };
		struct seccomp_notif_resp response = { 0 };

		if (ioctl(plan->listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
			continue;
		response.id = request.id;
		if (must_fail(plan, &request))
			response.error = -plan->cause;
		else
			response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
		ioctl(plan->listener_fd, SECCOMP_IOCTL_NOTIF_SEND, &response);
	}
	return NULL;
}

/* It binds this thread and its children, but not the supervisor. Returns the listener, or -1. */
static int install_filter(const struct plan *plan)
{
	struct sock_filter code[CALL_COUNT + 3] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		[CALL_COUNT + 1] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		[CALL_COUNT + 2] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
	};
	struct sock_fprog filter = { CALL_COUNT + 3, code };

	for (size_t i = 0; i < CALL_COUNT; i++) {
		bool is_watched = is_wanted(plan, &calls[i]) || calls[i].number == SYS_fcntl;

		code[i + 1] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
							   calls[i].number,
							   is_watched ? CALL_COUNT - i : 0, 0);
	}
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
		return -1;
	/* Without the second flag, of Linux 5.19, a signal could make a call miss its failure. */
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			    SECCOMP_FILTER_FLAG_NEW_LISTENER |
				    SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
			    &filter);
}

int main(int argc, char **argv)
{
	static struct plan plan;
	pthread_t supervisor;
	int status;

	if (argc < 6)
		return 2;
	plan.log_fd = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
	plan.name = argv[2];
	plan.subjects = getenv("FAULT_SUBJECTS");
	plan.number = strtol(argv[3], NULL, 10);
	plan.persists = strchr(argv[3], '+');
	plan.cause = (int)strtol(argv[4], NULL, 10);
	sem_init(&plan.is_listening, 0, 0);
	if (plan.log_fd < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 ||
	    pthread_create(&supervisor, NULL, supervise, &plan) != 0)
		return 2;
	plan.listener_fd = install_filter(&plan);
	if (plan.listener_fd < 0)
		return EXIT_NO_SECCOMP;
	sem_post(&plan.is_listening);

	pid_t pmt = fork();

	if (pmt == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		execv(argv[5], argv + 5);
		_exit(127);
	}
	if (pmt < 0 || waitpid(pmt, &status, 0) != pmt)
		return 2;
	if (waitpid(-1, NULL, WNOHANG) >= 0)
		dprintf(plan.log_fd, "orphan\n");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
