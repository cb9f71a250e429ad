#include "base/file.h"
#include "base/str.h"
#include "cmd/record/synthesize.h"
#include "code/symbol/elf_file.h"
#include "pmu/host/process.h"

struct inventory {
	const struct existing *out;
	struct ids pids; /* to describe; it grows as children are found */
	struct map is_listed; /* by pid */
	/* Children that started since then may have inherited the events. */
	uint64_t recent_ticks;
	struct interner files; /* by device and inode */
	VECTOR(struct build_id) build_ids; /* of `files` */
	size_t unreadable;
	uint32_t unreadable_pid;
	int unreadable_cause;
	int listing_failure; /* an errno value, or 0 */
};

static void inventory_release(struct inventory *inventory)
{
	ids_release(&inventory->pids);
	map_release(&inventory->is_listed);
	interner_release(&inventory->files);
	vector_release(&inventory->build_ids);
}

static void add_comm(const struct existing *out, uint32_t pid, uint32_t tid, const char *comm)
{
	existing_add(out, (struct record){
				  .type = PERF_RECORD_COMM, .pid = pid, .tid = tid, .comm = comm });
}

void existing_command(const struct existing *out, uint32_t pid, const char *program)
{
	OWNED_MEMORY char *comm = xstrndup(str_basename(program), COMM_SIZE - 1);

	add_comm(out, pid, pid, comm);
}

static bool add_thread(const struct existing *out, uint32_t pid, uint32_t tid)
{
	struct task_facts facts;

	if (!task_read_facts(tid, &facts))
		return false;

	uint32_t parent = tid == pid ? facts.parent_pid : pid;

	/* The flag tells a reader not to copy the parent's mappings. */
	existing_add(out, (struct record){ .type = PERF_RECORD_FORK,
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

static struct file_identity identify(struct inventory *inventory, const struct code_range *range,
				     uint32_t tid)
{
	struct file_identity identity = { .device = range->device, .inode = range->inode };
	const uint64_t key[] = { range->device, range->inode };

	if (!range->inode)
		return identity;

	uint32_t file = intern_bytes(&inventory->files, key, sizeof(key));

	if (file == inventory->build_ids.len)
		vector_push(&inventory->build_ids, read_build_id(range, tid));
	identity.build_id = inventory->build_ids.at[file];
	return identity;
}

/* Returns false if another thread may know more: one that has exited shows no mappings. */
static bool add_code(struct inventory *inventory, uint32_t pid, uint32_t tid)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(code_ranges) ranges = { 0 };

	if (!task_read_code(tid, &arena, &ranges)) {
		if (errno == ENOENT || errno == ESRCH)
			return false;
		inventory->unreadable++;
		inventory->unreadable_pid = pid;
		inventory->unreadable_cause = errno;
		return true;
	}
	vector_for_each(const struct code_range, range, &ranges) {
		struct mapping mapping = {
			.start = range->start,
			.size = range->end - range->start,
			.file_offset = range->file_offset,
			.path = range->path,
			.identity = identify(inventory, range, tid),
			.executable = true,
		};

		existing_add(inventory->out, (struct record){ .type = PERF_RECORD_MMAP2,
							      .misc = PERF_RECORD_MISC_USER,
							      .pid = pid,
							      .tid = pid,
							      .mapping = mapping });
	}
	return ranges.len > 0;
}

static void list_process(struct inventory *inventory, uint32_t pid)
{
	if (map_intern(&inventory->is_listed, pid, inventory->pids.len) == inventory->pids.len)
		vector_push(&inventory->pids, pid);
}

static void list_recent_children(struct inventory *inventory, uint32_t tid)
{
	SCOPED(ids) children = { 0 };
	struct task_facts facts;

	task_list_children(tid, &children);
	vector_for_each(const uint32_t, child, &children)
		if (task_read_facts(*child, &facts) &&
		    facts.started_ticks >= inventory->recent_ticks)
			list_process(inventory, *child);
}

/* A task that has just exited is no loss. */
static bool check(struct inventory *inventory, bool was_read)
{
	if (!was_read && is_mishap(errno))
		inventory->listing_failure = errno;
	return was_read;
}

static void add_process(struct inventory *inventory, uint32_t pid)
{
	SCOPED(ids) tids = { 0 };

	/* perf ties a thread to the mappings of the main one, which must therefore come first. */
	if (!check(inventory,
		   process_list_threads(pid, &tids) && add_thread(inventory->out, pid, pid)))
		return;
	vector_for_each(const uint32_t, tid, &tids) {
		if (*tid != pid)
			check(inventory, add_thread(inventory->out, pid, *tid));
		if (inventory->recent_ticks)
			list_recent_children(inventory, *tid);
	}
	vector_for_each(const uint32_t, tid, &tids)
		if (add_code(inventory, pid, *tid))
			break;
}

static void list_attached(struct inventory *inventory, struct target *target)
{
	const struct target_threads *threads = target_threads(target);
	struct task_facts own;

	if (target_kind(target) == TARGET_PROCESSES && task_read_facts((uint32_t)getpid(), &own))
		inventory->recent_ticks = own.started_ticks;
	vector_for_each(const struct target_thread, thread, threads)
		list_process(inventory, (uint32_t)thread->pid);
}

static void explain_unreadable(const struct inventory *inventory, struct notes *notes)
{
	int cause = inventory->unreadable_cause;
	OWNED_MEMORY char *whose = inventory->unreadable == 1 ?
					   xasprintf("process %u", inventory->unreadable_pid) :
					   xasprintf("%zu processes", inventory->unreadable);
	struct note *note = notes_add(
		notes, "the code already loaded in %s is unnamed: cannot read /proc/PID/maps: %s",
		whose, strerror(cause));

	if (cause == EACCES || cause == EPERM)
		note_hint(note, geteuid() ? "record as root, or with CAP_SYS_PTRACE" :
					    "record with CAP_SYS_PTRACE, outside any container");
}

void existing_processes(const struct existing *out, struct target *target, struct notes *notes)
{
	SCOPED(inventory) inventory = { out };

	if (access("/proc/self/task", F_OK) != 0 && !is_mishap(errno)) {
		note_hint(notes_add(notes, "what was already running is unnamed: /proc is missing"),
			  "mount it: mount -t proc proc /proc");
		return;
	}
	if (target_is_system_wide(target))
		check(&inventory, process_list_all(&inventory.pids));
	else
		list_attached(&inventory, target);
	for (size_t i = 0; i < inventory.pids.len; i++)
		add_process(&inventory, inventory.pids.at[i]);
	if (inventory.listing_failure)
		notes_add(notes,
			  "some of what was already running is unnamed: cannot read /proc: %s",
			  strerror(inventory.listing_failure));
	if (inventory.unreadable)
		explain_unreadable(&inventory, notes);
}
