/* Checks the processes or threads of -p and -t, and lists their threads from /proc. */
#include "pmu/target/attach.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/str.h"
#include "pmu/host/perf_fd.h"
#include "pmu/host/privilege.h"

#define PROC_PATH_SIZE 64

static bool read_status(struct target_thread thread, struct strbuf *status)
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/status", thread.pid, thread.tid);
	return file_read(path, status);
}

/* `label` starts with a line break, which the kernel escapes in the thread's name. */
static uint64_t status_number(const struct strbuf *status, const char *label)
{
	const char *line = strstr(strbuf_text(status), label);

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

bool thread_has_exited(struct target_thread thread)
{
	SCOPED(strbuf) status = { 0 };

	if (!read_status(thread, &status))
		return errno == ENOENT || errno == ESRCH;
	return strstr(strbuf_text(&status), "\nState:\tZ") ||
	       strstr(strbuf_text(&status), "\nState:\tX");
}

int thread_open_dummy(pid_t tid)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER0,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	return perf_fd_open(&attr, tid, -1, -1);
}

/* Appends the threads. Fails with errno if the list may be incomplete. */
static bool list_threads(const struct attached *named, struct target_threads *threads)
{
	if (named->tid) {
		char name[PROC_PATH_SIZE];

		snprintf(name, sizeof(name), "%d", named->tid);
		if (faccessat(dirfd(named->folder), name, F_OK, 0) != 0)
			return !errno_is_transient(errno);
		vector_push(threads, (struct target_thread){ named->pid, named->tid });
		return true;
	}
	rewinddir(named->folder);
	for (const struct dirent *entry; (errno = 0, entry = readdir(named->folder));) {
		uint64_t tid;

		if (parse_u64(entry->d_name, &tid))
			vector_push(threads, (struct target_thread){ named->pid, (pid_t)tid });
	}
	return !errno_is_transient(errno);
}

static int compare_threads(const void *left, const void *right)
{
	const struct target_thread *a = left, *b = right;

	return a->pid != b->pid ? a->pid - b->pid : a->tid - b->tid;
}

size_t attachment_scan(struct attachment *attachment)
{
	SCOPED(target_threads) found = { 0 };
	SCOPED(hashmap) before = attachment->known;
	size_t added = 0;

	vector_for_each(const struct attached, named, &attachment->named) {
		if (list_threads(named, &found))
			continue;
		attachment->scan_failure = errno;
		vector_for_each(const struct target_thread, thread, &attachment->threads)
			if (thread->pid == named->pid)
				vector_push(&found, *thread);
	}
	vector_sort(&found, compare_threads);
	attachment->known = (struct hashmap){ 0 };
	attachment->threads.len = 0;
	vector_for_each(const struct target_thread, thread, &found) {
		uint32_t tid = (uint32_t)thread->tid;

		if (hashmap_get(&attachment->known, tid) != HASHMAP_ABSENT)
			continue;
		hashmap_put(&attachment->known, tid, 0);
		vector_push(&attachment->threads, *thread);
		added += hashmap_get(&before, tid) == HASHMAP_ABSENT;
	}
	return added;
}

static bool lookup_error(pid_t id, const char *noun, int cause, struct error *err)
{
	if (cause == EMFILE) {
		error_set(err, 0,
			  "cannot attach to %s %d: the limit of %" PRIu64 " descriptors is used up",
			  noun, id, limit_read(RLIMIT_NOFILE).soft);
		return error_hint(err, "name fewer, or raise the hard limit: 'ulimit -n' as root");
	}
	if (cause != ENOENT && cause != ESRCH)
		return error_set(err, cause, "cannot look up %s %d in /proc", noun, id);
	if (getpgid(id) >= 0) {
		error_set(err, 0, "%s %d exists, but /proc does not show it", noun, id);
		return error_hint(err, "mount /proc, or run pmt as its owner if hidepid is set");
	}
	error_set(err, 0, "there is no %s %d", noun, id);
	return error_hint(err, "'ps -eT' lists the processes and threads that are running");
}

/* Whether pmt may measure itself but not `tid`. open_error.c explains other denials. */
static bool is_denied(pid_t tid)
{
	OWNED_FD int theirs = thread_open_dummy(tid);

	if (theirs >= 0 || (errno != EACCES && errno != EPERM))
		return false;

	OWNED_FD int own = thread_open_dummy(0);

	return own >= 0;
}

static bool access_error(pid_t id, const char *noun, uint64_t owner, struct error *err)
{
	if (owner != getuid()) {
		error_set(err, 0, "%s %d belongs to another user (uid %" PRIu64 ")", noun, id,
			  owner);
		return error_hint(err, "run pmt as that user, or as root with CAP_SYS_PTRACE");
	}
	error_set(err, 0,
		  "%s %d may not be inspected: it is privileged, not dumpable, or under a "
		  "security policy",
		  noun, id);
	return error_hint(err, "run pmt as root, with CAP_SYS_PTRACE");
}

static bool check_measurable(const struct attached *named, const char *noun, uint64_t owner,
			     struct error *err)
{
	SCOPED(target_threads) threads = { 0 };
	pid_t id = attached_id(named);

	if (!list_threads(named, &threads))
		return lookup_error(id, noun, errno, err);
	vector_for_each(const struct target_thread, thread, &threads)
		if (!thread_has_exited(*thread))
			return !is_denied(thread->tid) || access_error(id, noun, owner, err);
	error_set(err, 0, "%s %d has exited", noun, id);
	return error_hint(err, "to measure a short program, name it as the command");
}

bool attachment_add(struct attachment *attachment, pid_t id, bool is_thread, struct error *err)
{
	const char *noun = is_thread ? "thread" : "process";
	SCOPED(strbuf) status = { 0 };
	char path[PROC_PATH_SIZE];

	if (!read_status((struct target_thread){ id, id }, &status))
		return lookup_error(id, noun, errno, err);

	pid_t pid = (pid_t)status_number(&status, "\nTgid:");

	if (!is_thread && pid != id) {
		error_set(err, 0, "%d is a thread of process %d, not a process", id, pid);
		return error_hint(err, "use -t %d for the thread, or -p %d for the process", id,
				  pid);
	}
	snprintf(path, sizeof(path), "/proc/%d/task", pid);

	struct attached named = { pid, is_thread ? id : 0, opendir(path) };

	if (!named.folder)
		return lookup_error(id, noun, errno, err);
	vector_push(&attachment->named, named);
	return check_measurable(&named, noun, status_number(&status, "\nUid:"), err);
}

static bool read_switches(struct target_thread thread, uint64_t *switches)
{
	SCOPED(strbuf) status = { 0 };

	if (!read_status(thread, &status))
		return false;
	*switches = status_number(&status, "\nvoluntary_ctxt_switches:") +
		    status_number(&status, "\nnonvoluntary_ctxt_switches:");
	return true;
}

void attachment_mark_switches(struct attachment *attachment)
{
	bool is_whole = true;

	attachment_scan(attachment);
	attachment->marks.len = 0;
	vector_for_each(const struct target_thread, thread, &attachment->threads) {
		struct switch_mark mark = { *thread };

		if (read_switches(*thread, &mark.switches))
			vector_push(&attachment->marks, mark);
		else if (errno_is_transient(errno))
			is_whole = false;
	}
	/* A thread with no mark would look new, and add all its earlier switches. */
	if (!is_whole || attachment->scan_failure)
		attachment->marks.len = 0;
}

bool attachment_count_switches(struct attachment *attachment, uint64_t *switches)
{
	SCOPED(hashmap) counted = { 0 };
	uint64_t now;

	*switches = 0;
	attachment_scan(attachment);
	vector_for_each(const struct switch_mark, mark, &attachment->marks) {
		if (!read_switches(mark->thread, &now) || now < mark->switches)
			return false;
		*switches += now - mark->switches;
		hashmap_put(&counted, (uint32_t)mark->thread.tid, 0);
	}
	vector_for_each(const struct target_thread, thread, &attachment->threads) {
		if (hashmap_get(&counted, (uint32_t)thread->tid) != HASHMAP_ABSENT)
			continue;
		if (read_switches(*thread, &now))
			*switches += now;
		else if (errno_is_transient(errno))
			return false;
	}
	return attachment->marks.len;
}

void attachment_release(struct attachment *attachment)
{
	vector_for_each(const struct attached, named, &attachment->named)
		closedir(named->folder);
	vector_release(&attachment->named);
	vector_release(&attachment->threads);
	vector_release(&attachment->marks);
	hashmap_release(&attachment->known);
}
