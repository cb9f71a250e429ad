/* Creates, watches and removes the temporary folder of valgrind's dumps and logs. */
#include "cmd/simulate/dump_dir.h"

#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/str.h"
#include "base/unnamed_file.h"
#include "pmu/host/process.h"

/* File names: the prefix and the pid, then for a dump ".PART" (but for the last) and "-THREAD". */
#define DUMP_PREFIX "dump."
#define LOG_PREFIX "log."
#define REMOVAL_ATTEMPTS 100
#define CLEANER_PAUSE_US 100000
#define RANDOM_PART "XXXXXX"

static bool remove_folder(const char *folder)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) names = { 0 };

	dir_list(folder, &arena, &names);
	for (size_t i = 0; i < names.len; i++)
		unlink(arena_printf(&arena, "%s/%s", folder, names.at[i]));
	return rmdir(folder) == 0 || errno != ENOTEMPTY;
}

/* Returns -1 unless the folder is this user's, and no other process has its lock. */
static int lock_folder(const char *folder, int how)
{
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd >= 0 &&
	    (fstat(fd, &status) != 0 || status.st_uid != geteuid() || flock(fd, how) != 0))
		fd_cleanup(&fd);
	return fd;
}

/* Removes a killed pmt's folder. An empty folder may be that of a pmt that has yet to lock it. */
static void remove_if_abandoned(const char *folder)
{
	int lock_fd = lock_folder(folder, LOCK_EX | LOCK_NB);
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) names = { 0 };

	if (lock_fd >= 0 && dir_list(folder, &arena, &names) && names.len)
		remove_folder(folder);
	fd_cleanup(&lock_fd);
}

static char *make_folder(const char *parent, struct arena *arena)
{
	SCOPED(strings) names = { 0 };
	struct utsname host = { 0 };

	/* Hosts that share a folder do not see each other's locks. */
	uname(&host);

	const char *prefix = arena_printf(arena, "pmt-valgrind-%.*s-",
					  (int)strcspn(host.nodename, "/"), host.nodename);

	dir_list(parent, arena, &names);
	for (size_t i = 0; i < names.len; i++) {
		const char *rest = str_after(names.at[i], prefix);

		if (rest && strlen(rest) == strlen(RANDOM_PART))
			remove_if_abandoned(arena_printf(arena, "%s/%s", parent, names.at[i]));
	}
	return mkdtemp(arena_printf(arena, "%s/%s" RANDOM_PART, parent, prefix));
}

static bool has_running_process(const char *folder)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) names = { 0 };

	dir_list(folder, &arena, &names);
	for (size_t i = 0; i < names.len; i++) {
		const char *dump = str_after(names.at[i], DUMP_PREFIX);
		const char *digits = dump ? dump : str_after(names.at[i], LOG_PREFIX);
		uint64_t pid;

		if (digits && parse_u64(digits, &pid) && pid && pid <= INT32_MAX &&
		    dump_process_is_running(&(struct dump_process){ .pid = (uint32_t)pid }))
			return true;
	}
	return false;
}

/*
 * valgrind needs files with names, so a child removes them if pmt is killed. It first lets the
 * workload end, since valgrind starts no program without a folder for its log.
 */
static void start_cleaner(struct dump_dir *dump_dir)
{
	int ends[2];
	char nothing;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return;
	dump_dir->cleaner = fork();
	if (dump_dir->cleaner == 0) {
		setsid();
		dup2(ends[0], STDIN_FILENO);
		closefrom(STDIN_FILENO + 1);
		while (read(STDIN_FILENO, &nothing, 1) < 0 && errno == EINTR)
			continue;
		while (has_running_process(dump_dir->folder))
			usleep(CLEANER_PAUSE_US);
		remove_folder(dump_dir->folder);
		_exit(EXIT_SUCCESS);
	}
	close(ends[0]);
	dump_dir->cleaner_fd = ends[1];
	if (dump_dir->cleaner < 0)
		fd_cleanup(&dump_dir->cleaner_fd);
}

static void stop_cleaner(struct dump_dir *dump_dir)
{
	if (dump_dir->cleaner <= 0)
		return;
	kill(dump_dir->cleaner, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(dump_dir->cleaner, NULL, 0));
	fd_cleanup(&dump_dir->cleaner_fd);
	dump_dir->cleaner = 0;
}

bool dump_dir_open(struct dump_dir *dump_dir, struct error *err)
{
	const char *wanted = temporary_folder();
	/* The workload may change its directory. */
	OWNED_MEMORY char *parent = realpath(wanted, NULL);
	char *folder = parent ? make_folder(parent, &dump_dir->arena) : NULL;

	if (!folder) {
		error_set(err, errno, "cannot create a temporary folder in '%s'", wanted);
		return error_hint(err, "set TMPDIR to a folder that you may write to");
	}
	dump_dir->folder = folder;
	start_cleaner(dump_dir);
	dump_dir->lock_fd = lock_folder(folder, LOCK_EX);
	dump_dir->watch_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	/* IN_OPEN keeps two closings of a file from being merged into one event. */
	if (dump_dir->watch_fd >= 0 &&
	    inotify_add_watch(dump_dir->watch_fd, folder, IN_OPEN | IN_CLOSE_WRITE) >= 0)
		return true;
	error_set(err, errno, "cannot watch for valgrind's output");
	if (err->cause == EMFILE || err->cause == ENOSPC)
		error_hint(err, "raise the sysctl fs.inotify.max_user_%s",
			   err->cause == EMFILE ? "instances" : "watches");
	return false;
}

void dump_dir_add_options(struct dump_dir *dump_dir, struct strings *words)
{
	SCOPED(strbuf) folder = { 0 };

	for (const char *at = dump_dir->folder; *at; at++)
		strbuf_repeat(&folder, *at, *at == '%' ? 2 : 1);
	vector_push(words,
		    arena_printf(&dump_dir->arena, "--log-file=%s/" LOG_PREFIX "%%p", folder.at));
	vector_push(words, arena_printf(&dump_dir->arena,
					"--callgrind-out-file=%s/" DUMP_PREFIX "%%p", folder.at));
}

static const char *path_of(struct dump_dir *dump_dir, const char *prefix, size_t number)
{
	return arena_printf(&dump_dir->arena, "%s/%s%zu", dump_dir->folder, prefix, number);
}

static struct dump_process *process_of(struct dump_dir *dump_dir, uint32_t pid)
{
	uint32_t index = hashmap_intern(&dump_dir->by_pid, pid, (uint32_t)dump_dir->processes.len);

	if (index == dump_dir->processes.len)
		vector_push(&dump_dir->processes,
			    (struct dump_process){
				    .pid = pid,
				    .unnumbered = path_of(dump_dir, DUMP_PREFIX, pid),
				    .log = path_of(dump_dir, LOG_PREFIX, pid) });
	return &dump_dir->processes.at[index];
}

static void move_aside(struct dump_dir *dump_dir, struct dump_process *process, const char *name)
{
	OWNED_MEMORY char *from = xasprintf("%s/%s", dump_dir->folder, name);
	const char *to = path_of(dump_dir, "kept.", dump_dir->moved++);

	/* If a name was written twice before its first move, the second finds nothing. */
	if (rename(from, to) == 0)
		vector_push(&process->dumps, to);
	else
		dump_dir->fell_behind = true;

	/* valgrind keeps its log open, and goes on writing to it. */
	if (access(process->log, F_OK) != 0)
		return;
	to = path_of(dump_dir, "kept.", dump_dir->moved++);
	if (rename(process->log, to) == 0)
		vector_push(&process->logs, to);
}

static void handle_event(struct dump_dir *dump_dir, const struct inotify_event *event)
{
	dump_dir->fell_behind |= (event->mask & IN_Q_OVERFLOW) != 0;
	if (!event->len)
		return;
	dump_dir->open_files += event->mask & IN_OPEN ? 1 : -1;

	const char *dump = str_after(event->name, DUMP_PREFIX);
	const char *digits = dump ? dump : str_after(event->name, LOG_PREFIX);
	size_t length = digits ? strcspn(digits, ".-") : 0;
	uint64_t pid;

	if (!digits || !parse_digits(digits, length, 10, &pid) || pid > INT32_MAX)
		return;

	struct dump_process *process = process_of(dump_dir, (uint32_t)pid);

	if (!dump || !(event->mask & IN_CLOSE_WRITE))
		return;
	if (digits[length])
		move_aside(dump_dir, process, event->name);
	else
		process->closings++;
}

void dump_dir_collect(struct dump_dir *dump_dir)
{
	_Alignas(struct inotify_event) char events[4096];
	ssize_t size;

	while ((size = read(dump_dir->watch_fd, events, sizeof(events))) > 0) {
		for (const char *at = events; at < events + size;) {
			const struct inotify_event *event = (const void *)at;

			handle_event(dump_dir, event);
			at += sizeof(*event) + event->len;
		}
	}
}

bool dump_process_is_running(const struct dump_process *process)
{
	struct task_stat facts;

	if (kill((pid_t)process->pid, 0) != 0 && errno == ESRCH)
		return false;

	/* An orphan stays a zombie in a container whose first process reaps none. */
	return !task_read_stat(process->pid, &facts) || !facts.is_zombie;
}

void dump_dir_release(struct dump_dir *dump_dir)
{
	fd_cleanup(&dump_dir->watch_fd);
	/* A process that outlives the command may still be adding files. */
	for (int attempt = 0; dump_dir->folder && attempt < REMOVAL_ATTEMPTS; attempt++)
		if (remove_folder(dump_dir->folder))
			break;
	stop_cleaner(dump_dir);
	fd_cleanup(&dump_dir->lock_fd);
	vector_for_each(struct dump_process, process, &dump_dir->processes) {
		strings_release(&process->dumps);
		strings_release(&process->logs);
	}
	vector_release(&dump_dir->processes);
	hashmap_release(&dump_dir->by_pid);
	survivors_release(&dump_dir->survivors);
	arena_release(&dump_dir->arena);
}
