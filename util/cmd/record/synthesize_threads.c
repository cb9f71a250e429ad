/* Synthesizes FORK, COMM and MMAP2 records for running processes, from /proc. */
#include "base/file.h"
#include "base/str.h"
#include "cmd/record/synthesize.h"
#include "code/elf/elf_file.h"
#include "pmu/host/process.h"

struct proc_scan {
	const struct synthesizer *out;
	struct ids pids; /* to describe; it grows as children are found */
	struct hashmap is_listed; /* by pid */
	/* Children that started since this time may have inherited the events. */
	uint64_t recent_ticks;
	struct interner files; /* by device and inode */
	VECTOR(struct build_id) build_ids; /* of `files` */
	size_t unreadable;
	uint32_t unreadable_pid;
	int unreadable_cause;
	int listing_failure; /* an errno value, or 0 */
};

static void proc_scan_release(struct proc_scan *scan)
{
	ids_release(&scan->pids);
	hashmap_release(&scan->is_listed);
	interner_release(&scan->files);
	vector_release(&scan->build_ids);
}

static void add_comm(const struct synthesizer *out, uint32_t pid, uint32_t tid, const char *comm)
{
	synthesize_record(out,
			  (struct record){
				  .type = PERF_RECORD_COMM, .pid = pid, .tid = tid, .comm = comm });
}

void synthesize_command(const struct synthesizer *out, uint32_t pid, const char *program)
{
	OWNED_MEMORY char *comm = xstrndup(str_basename(program), COMM_SIZE - 1);

	add_comm(out, pid, pid, comm);
}

static bool add_thread(const struct synthesizer *out, uint32_t pid, uint32_t tid)
{
	struct task_stat facts;

	if (!task_read_stat(tid, &facts))
		return false;

	uint32_t parent = tid == pid ? facts.parent_pid : pid;

	/* The flag tells a reader not to copy the parent's mappings. */
	synthesize_record(out, (struct record){ .type = PERF_RECORD_FORK,
						.misc = PERF_RECORD_MISC_FORK_EXEC,
						.pid = pid,
						.tid = tid,
						.parent = { parent, parent } });
	add_comm(out, pid, tid, facts.comm);
	return true;
}

/* The path may lead to another file by now, or only inside the process's own mounts. */
static struct build_id read_build_id(const struct code_range *range, uint32_t tid)
{
	OWNED_MEMORY char *in_root = xasprintf("/proc/%u/root%s", tid, range->path);
	OWNED_MEMORY char *link = code_range_link(range, tid);
	OWNED_MEMORY char *program = xasprintf("/proc/%u/exe", tid);
	const char *const ways[] = { link, in_root, range->path, program };

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		OWNED(elf_file) *file = elf_file_open(ways[i]);

		if (file && elf_file_has_inode(file, range->device, range->inode))
			return file->build_id;
	}
	return (struct build_id){ 0 };
}

static struct dso_id identify(struct proc_scan *scan, const struct code_range *range, uint32_t tid)
{
	struct dso_id identity = { .device = range->device, .inode = range->inode };
	const uint64_t key[] = { range->device, range->inode };

	if (!range->inode)
		return identity;

	uint32_t file = intern_bytes(&scan->files, key, sizeof(key));

	if (file == scan->build_ids.len)
		vector_push(&scan->build_ids, read_build_id(range, tid));
	identity.build_id = scan->build_ids.at[file];
	return identity;
}

/* Returns false if another thread may know more: one that has exited shows no mappings. */
static bool add_code(struct proc_scan *scan, uint32_t pid, uint32_t tid)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(code_ranges) ranges = { 0 };

	if (!task_read_code(tid, &arena, &ranges)) {
		if (errno == ENOENT || errno == ESRCH)
			return false;
		scan->unreadable++;
		scan->unreadable_pid = pid;
		scan->unreadable_cause = errno;
		return true;
	}
	vector_for_each(const struct code_range, range, &ranges) {
		struct mapping mapping = {
			.start = range->start,
			.size = range->end - range->start,
			.file_offset = range->file_offset,
			.path = range->path,
			.identity = identify(scan, range, tid),
			.executable = true,
		};

		synthesize_record(scan->out, (struct record){ .type = PERF_RECORD_MMAP2,
							      .misc = PERF_RECORD_MISC_USER,
							      .pid = pid,
							      .tid = pid,
							      .mapping = mapping });
	}
	return ranges.len > 0;
}

static void list_process(struct proc_scan *scan, uint32_t pid)
{
	if (hashmap_intern(&scan->is_listed, pid, scan->pids.len) == scan->pids.len)
		vector_push(&scan->pids, pid);
}

static void list_recent_children(struct proc_scan *scan, uint32_t tid)
{
	SCOPED(ids) children = { 0 };
	struct task_stat facts;

	task_list_children(tid, &children);
	vector_for_each(const uint32_t, child, &children)
		if (task_read_stat(*child, &facts) && facts.started_ticks >= scan->recent_ticks)
			list_process(scan, *child);
}

/* Remembers a failure to read /proc, unless the task has merely exited. */
static bool check_read(struct proc_scan *scan, bool was_read)
{
	if (!was_read && errno_is_transient(errno))
		scan->listing_failure = errno;
	return was_read;
}

static void add_process(struct proc_scan *scan, uint32_t pid)
{
	SCOPED(ids) tids = { 0 };

	/* perf ties a thread to the mappings of the main one, which must therefore come first. */
	if (!check_read(scan, process_list_threads(pid, &tids) && add_thread(scan->out, pid, pid)))
		return;
	vector_for_each(const uint32_t, tid, &tids) {
		if (*tid != pid)
			check_read(scan, add_thread(scan->out, pid, *tid));
		if (scan->recent_ticks)
			list_recent_children(scan, *tid);
	}
	vector_for_each(const uint32_t, tid, &tids)
		if (add_code(scan, pid, *tid))
			break;
}

static void list_attached(struct proc_scan *scan, struct target *target)
{
	const struct target_threads *threads = target_threads(target);
	struct task_stat own;

	if (target_kind(target) == TARGET_PROCESSES && task_read_stat((uint32_t)getpid(), &own))
		scan->recent_ticks = own.started_ticks;
	vector_for_each(const struct target_thread, thread, threads)
		list_process(scan, (uint32_t)thread->pid);
}

static void note_unreadable(const struct proc_scan *scan, struct notes *notes)
{
	int cause = scan->unreadable_cause;
	OWNED_MEMORY char *whose = scan->unreadable == 1 ?
					   xasprintf("process %u", scan->unreadable_pid) :
					   xasprintf("%zu processes", scan->unreadable);
	struct note *note = notes_add(notes, NOTE_PARTIAL, "unnamed code",
				      "the code already loaded in %s is unnamed{: cannot read "
				      "/proc/PID/maps: %s}",
				      whose, strerror(cause));

	if (cause == EACCES || cause == EPERM)
		note_hint(note, geteuid() ? "record as root, or with CAP_SYS_PTRACE" :
					    "record with CAP_SYS_PTRACE, outside any container");
}

void synthesize_processes(const struct synthesizer *out, struct target *target, struct notes *notes)
{
	SCOPED(proc_scan) scan = { out };

	if (access("/proc/self/task", F_OK) != 0 && !errno_is_transient(errno)) {
		note_hint(notes_add(notes, NOTE_PARTIAL, "unnamed code",
				    "what was already running is unnamed: /proc is missing"),
			  "mount it: mount -t proc proc /proc");
		return;
	}
	if (target_is_system_wide(target))
		check_read(&scan, process_list_all(&scan.pids));
	else
		list_attached(&scan, target);
	for (size_t i = 0; i < scan.pids.len; i++)
		add_process(&scan, scan.pids.at[i]);
	if (scan.listing_failure)
		notes_add(notes, NOTE_PARTIAL, "unnamed code",
			  "some of what was already running is unnamed: cannot read /proc{: %s}",
			  strerror(scan.listing_failure));
	if (scan.unreadable)
		note_unreadable(&scan, notes);
}
