/* Runs a command under valgrind, waits for its children, and merges what they dumped. */
#include "cmd/simulate/run.h"

#include "base/str.h"
#include "cmd/simulate/merge_dumps.h"
#include "cmd/simulate/valgrind.h"
#include "code/elf/elf_file.h"
#include "pmu/target/executable.h"
#include "pmu/target/signals.h"

/* A child that would end with the command takes a while longer under valgrind. */
#define GRACE_NS (3 * NS_PER_SECOND)
#define GRACE_STEP_MS 10

static bool lacks_loader(const char *path)
{
	OWNED(elf_file) *file = elf_file_open(path);
	const char *loader = file ? elf_file_loader(file) : NULL;

	return loader && access(loader, F_OK) != 0;
}

/* Checks that the command can run, or valgrind would complain on the workload's stderr. */
static bool check_command(struct simulation *simulation, const char *name, struct error *err)
{
	OWNED_MEMORY char *path = executable_find(name, getenv("PATH"));
	int cause = executable_check(path);

	if (!cause && lacks_loader(path))
		cause = ENOENT;
	if (cause)
		simulation->launch_status = executable_error(name, path, cause, err);
	return !cause;
}

static bool mark_outliving(struct dump_dir *dump_dir)
{
	size_t known = dump_dir->processes.len;
	bool any = false;

	vector_for_each(struct dump_process, process, &dump_dir->processes) {
		process->outlived = dump_process_is_running(process);
		any |= process->outlived;
	}
	/* Collect after the check, so that a process that has ended is collected in full. */
	dump_dir_collect(dump_dir);
	for (size_t i = known; i < dump_dir->processes.len; i++)
		any = dump_dir->processes.at[i].outlived = true;
	return any || dump_dir->open_files > 0;
}

static void await_children(struct target *target, struct dump_dir *dump_dir)
{
	uint64_t deadline_ns = clock_now_ns() + GRACE_NS;
	struct pollfd watch = { dump_dir->watch_fd, POLLIN, 0 };

	while (mark_outliving(dump_dir) && clock_now_ns() < deadline_ns &&
	       !target_stop_signal(target))
		poll(&watch, 1, GRACE_STEP_MS);
	vector_for_each(const struct dump_process, process, &dump_dir->processes)
		if (process->outlived)
			survivors_add_process(&dump_dir->survivors, process->pid);
	/* /proc would name every survivor after valgrind. */
	dump_dir->survivors.names.len = 0;
}

static bool run_valgrind(struct simulation *simulation, const struct target_request *request,
			 struct dump_dir *dump_dir, struct host *host, struct error *err)
{
	OWNED(target) *target = target_new(request, host, err);
	struct pollfd watch = { dump_dir->watch_fd, POLLIN, 0 };
	enum target_wake wake = TARGET_FAILED;

	if (!target)
		return false;
	if (target_start(target, err))
		while ((wake = target_wait(target, &watch, 1, NO_DEADLINE, err)) == TARGET_READABLE)
			dump_dir_collect(dump_dir);
	if (wake == TARGET_ENDED)
		await_children(target, dump_dir);
	simulation->pid = (uint32_t)target_pid(target);
	simulation->stop_signal = target_stop_signal(target);
	simulation->outcome = (struct target_outcome){
		.exit_status = target_outcome(target)->exit_status,
		.signal = target_outcome(target)->signal,
		.lacks_usage = true,
	};
	return wake == TARGET_ENDED;
}

static void describe(const struct cache_config *caches, struct notes *notes)
{
	SCOPED(strbuf) text = { 0 };

	cache_config_describe(caches, &text);
	notes_add(notes, NOTE_DETAIL, ID_CACHE_MODEL, "simulated by valgrind, user space only: %s",
		  text.at);
	cache_config_add_notes(caches, notes);
}

static bool run_in_dump_dir(struct simulation *simulation, const struct simulation_request *request,
			    const struct signals *signals, struct host *host, struct error *err)
{
	SCOPED(dump_dir) dump_dir = { .lock_fd = -1, .watch_fd = -1 };
	SCOPED(strings) words = { 0 };

	if (!dump_dir_open(&dump_dir, err) || !valgrind_command(request, &dump_dir, &words, err))
		return false;

	struct target_request launch = {
		.argv = (char *const *)words.at,
		.kind = TARGET_COMMAND,
		.is_silenced = request->target->is_silenced,
		.signals = signals,
	};

	describe(&request->caches, &simulation->notes);
	if (!run_valgrind(simulation, &launch, &dump_dir, host, err) ||
	    !simulation_merge_dumps(simulation, request, &dump_dir, err))
		return false;
	simulation_check_objects(simulation);
	return true;
}

bool simulation_run(struct simulation *simulation, const struct simulation_request *request,
		    struct host *host, struct error *err)
{
	/* Signals are held while the dump folder exists, so that none leaves it behind. */
	SCOPED(signals) own = { .fd = -1 };
	const struct signals *signals = request->target->signals;

	return check_command(simulation, request->target->argv[0], err) &&
	       (signals || signals_capture(&own, err)) &&
	       run_in_dump_dir(simulation, request, signals ? signals : &own, host, err);
}
