#include "cmd/stat/task_table.h"

#include <stdio.h>

#include "data/evlist.h"

#define START_SKEW_NS 1000000

static const char unknown_name[] = "unknown";

/*
 * Each CPU's counter is enabled wherever the task runs, so that time counts once. They differ a
 * little because they are started one after another, which is no sign of multiplexing. They differ
 * a lot if the kernel left out a child's time on a CPU that it never ran on.
 */
void share_add_cpu(struct share *share, uint64_t value, uint64_t enabled_ns, uint64_t running_ns)
{
	uint64_t least_ns = MIN(share->enabled_ns, enabled_ns);
	uint64_t most_ns = MAX(share->enabled_ns, enabled_ns);

	share->value += value;
	share->running_ns += running_ns;
	share->enabled_ns = share->cpu_count++ && most_ns - least_ns < START_SKEW_NS ? least_ns :
										       most_ns;
}

static void set_comm(struct ledger_task *task, const char *comm)
{
	snprintf(task->comm, sizeof(task->comm), "%s", comm);
}

static struct ledger_process *process_of(const struct ledger *ledger, uint32_t task)
{
	return &ledger->processes.at[ledger->tasks.at[task].process];
}

/* The next task that is added must be its first. */
static uint32_t add_process(struct ledger *ledger, uint32_t pid, struct program program)
{
	struct ledger_process process = { .pid = pid, .first_task = ledger->tasks.len };

	vector_push(&process.programs, program);
	vector_push(&ledger->processes, process);
	return ledger->processes.len - 1;
}

static uint32_t add_task(struct ledger *ledger, uint32_t tid, uint32_t process)
{
	uint32_t index = ledger->tasks.len;
	struct ledger_task task = { .tid = tid, .process = process, .parent = NO_TASK };

	task.shares = arena_alloc(&ledger->arena, ledger->event_count * sizeof(*task.shares));
	set_comm(&task, unknown_name);
	vector_push(&ledger->tasks, task);
	map_put(&ledger->task_by_tid, tid, index);
	map_intern(&ledger->first_task_by_tid, tid, index);
	return index;
}

/* Returns an index, or MAP_ABSENT. */
static uint32_t find_process(const struct ledger *ledger, uint32_t pid)
{
	uint32_t leader = map_get(&ledger->task_by_tid, pid);

	if (leader != NO_TASK && process_of(ledger, leader)->pid == pid)
		return ledger->tasks.at[leader].process;
	/* Single threads can be attached without their leader, and they come in order. */
	if (ledger->processes.len && vector_last(&ledger->processes)->pid == pid)
		return ledger->processes.len - 1;
	return MAP_ABSENT;
}

uint32_t ledger_find_task(struct ledger *ledger, uint32_t pid, uint32_t tid)
{
	uint32_t task = map_get(&ledger->task_by_tid, tid);

	if (task != NO_TASK)
		return task;

	uint32_t process = find_process(ledger, pid);

	if (process == MAP_ABSENT)
		process = add_process(ledger, pid, (struct program){ .name = unknown_name });
	return add_task(ledger, tid, process);
}

void ledger_add_existing(struct ledger *ledger, struct target_thread thread)
{
	uint32_t index = ledger_find_task(ledger, (uint32_t)thread.pid, (uint32_t)thread.tid);
	struct ledger_process *process = process_of(ledger, index);
	struct task_facts facts;

	if (task_read_facts((uint32_t)thread.tid, &facts))
		set_comm(&ledger->tasks.at[index], facts.comm);
	if (process->first_task == index && task_read_facts(process->pid, &facts))
		process->programs.at[0] = program_of_process(thread.tid, facts.comm,
							     &ledger->arena);
}

static void add_birth(struct ledger *ledger, const struct record *record)
{
	uint32_t parent = ledger_find_task(ledger, record->parent.pid, record->parent.tid);
	uint32_t child = map_get(&ledger->task_by_tid, record->tid);
	uint32_t process = ledger->tasks.at[parent].process;

	if (record->pid == record->tid) {
		process = add_process(ledger, record->pid,
				      *vector_last(&process_of(ledger, parent)->programs));
		ledger->processes.at[process].began_as_fork = true;
	} else if (child != NO_TASK && !ledger->tasks.at[child].exit_ns &&
		   ledger->tasks.at[child].parent == NO_TASK) {
		/* It was born while pmt attached, and /proc has shown it already. */
		ledger->tasks.at[child].parent = parent;
		return;
	}
	child = add_task(ledger, record->tid, process);
	ledger->tasks.at[child].parent = parent;
	memcpy(ledger->tasks.at[child].comm, ledger->tasks.at[parent].comm, COMM_SIZE);
}

/* An exec ends all other threads, and the one that is left takes the leader's id. */
static uint32_t find_survivor(struct ledger *ledger, uint32_t leader, uint32_t pid)
{
	const struct ledger_task *tasks = ledger->tasks.at;

	if (!tasks[leader].exit_ns)
		return leader;
	for (uint32_t i = process_of(ledger, leader)->first_task; i < ledger->tasks.len; i++) {
		if (tasks[i].process != tasks[leader].process || tasks[i].exit_ns)
			continue;
		map_remove(&ledger->task_by_tid, tasks[i].tid);
		map_put(&ledger->task_by_tid, pid, i);
		return i;
	}
	return leader;
}

static void add_name(struct ledger *ledger, const struct record *record)
{
	uint32_t task = ledger_find_task(ledger, record->pid, record->tid);

	if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		struct ledger_process *process = process_of(ledger, task);
		struct program program = program_from_exec(record->comm, &ledger->arena);

		if (ledger->command_path)
			program_complete_name(&program, take(&ledger->command_path),
					      &ledger->arena);
		if (vector_last(&process->programs)->name == unknown_name)
			process->programs.len--;
		vector_push(&process->programs, program);
		task = find_survivor(ledger, task, record->pid);
	}
	set_comm(&ledger->tasks.at[task], record->comm);
}

static void add_mapping(struct ledger *ledger, const struct record *record)
{
	struct ledger_process *process =
		process_of(ledger, ledger_find_task(ledger, record->pid, record->tid));
	struct program *program = vector_last(&process->programs);

	/* Without its exec, a process would be taken for the next library that it loads. */
	if (program->name == unknown_name)
		return;
	program_add_mapping(program, record->mapping.path, &ledger->arena);
	program_look_up_name(program, (pid_t)record->pid, &ledger->arena);
}

static void add_counts(struct ledger_task *task, const struct record *record, size_t event)
{
	size_t skipped = RECORD_HEADER_SIZE + sizeof(record->pid) + sizeof(record->tid);
	struct cursor c = cursor_over(record->bytes + skipped, record->size - skipped, false);
	uint64_t value = cursor_u64(&c), enabled_ns = cursor_u64(&c), running_ns = cursor_u64(&c);

	if (!c.failed)
		share_add_cpu(&task->shares[event], value, enabled_ns, running_ns);
}

void ledger_add_record(struct ledger *ledger, const struct record *record, size_t event)
{
	if (record->type == PERF_RECORD_FORK) {
		add_birth(ledger, record);
	} else if (record->type == PERF_RECORD_COMM) {
		add_name(ledger, record);
	} else if (record->type == PERF_RECORD_MMAP) {
		add_mapping(ledger, record);
	} else if (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_READ) {
		uint32_t index = ledger_find_task(ledger, record->pid, record->tid);
		struct ledger_task *task = &ledger->tasks.at[index];

		task->exit_ns = record->time_ns;
		if (record->type == PERF_RECORD_READ)
			add_counts(task, record, event);
	}
}

void ledger_release(struct ledger *ledger)
{
	vector_for_each(struct ledger_process, process, &ledger->processes)
		vector_release(&process->programs);
	vector_release(&ledger->processes);
	vector_release(&ledger->tasks);
	map_release(&ledger->task_by_tid);
	map_release(&ledger->first_task_by_tid);
	arena_release(&ledger->arena);
}
