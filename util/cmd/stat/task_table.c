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
void share_add_cpu(struct task_count *share, uint64_t value, uint64_t enabled_ns,
		   uint64_t running_ns)
{
	uint64_t least_ns = MIN(share->enabled_ns, enabled_ns);
	uint64_t most_ns = MAX(share->enabled_ns, enabled_ns);

	share->value += value;
	share->running_ns += running_ns;
	share->enabled_ns = share->cpu_count++ && most_ns - least_ns < START_SKEW_NS ? least_ns :
										       most_ns;
}

static void set_comm(struct task_entry *task, const char *comm)
{
	snprintf(task->comm, sizeof(task->comm), "%s", comm);
}

static struct process_entry *process_of(const struct task_table *task_table, uint32_t task)
{
	return &task_table->processes.at[task_table->tasks.at[task].process];
}

/* The next task that is added must be its first. */
static uint32_t add_process(struct task_table *task_table, uint32_t pid, struct exec_name program)
{
	struct process_entry process = { .pid = pid, .first_task = task_table->tasks.len };

	vector_push(&process.programs, program);
	vector_push(&task_table->processes, process);
	return task_table->processes.len - 1;
}

static uint32_t add_task(struct task_table *task_table, uint32_t tid, uint32_t process)
{
	uint32_t index = task_table->tasks.len;
	struct task_entry task = { .tid = tid, .process = process, .parent = NO_TASK };

	task.shares = arena_alloc(&task_table->arena,
				  task_table->event_count * sizeof(*task.shares));
	set_comm(&task, unknown_name);
	vector_push(&task_table->tasks, task);
	hashmap_put(&task_table->task_by_tid, tid, index);
	hashmap_intern(&task_table->first_task_by_tid, tid, index);
	return index;
}

/* Returns an index, or HASHMAP_ABSENT. */
static uint32_t find_process(const struct task_table *task_table, uint32_t pid)
{
	uint32_t leader = hashmap_get(&task_table->task_by_tid, pid);

	if (leader != NO_TASK && process_of(task_table, leader)->pid == pid)
		return task_table->tasks.at[leader].process;
	/* Single threads can be attached without their leader, and they come in order. */
	if (task_table->processes.len && vector_last(&task_table->processes)->pid == pid)
		return task_table->processes.len - 1;
	return HASHMAP_ABSENT;
}

uint32_t task_table_find_task(struct task_table *task_table, uint32_t pid, uint32_t tid)
{
	uint32_t task = hashmap_get(&task_table->task_by_tid, tid);

	if (task != NO_TASK)
		return task;

	uint32_t process = find_process(task_table, pid);

	if (process == HASHMAP_ABSENT)
		process = add_process(task_table, pid, (struct exec_name){ .name = unknown_name });
	return add_task(task_table, tid, process);
}

void task_table_add_existing(struct task_table *task_table, struct target_thread thread)
{
	uint32_t index = task_table_find_task(task_table, (uint32_t)thread.pid,
					      (uint32_t)thread.tid);
	struct process_entry *process = process_of(task_table, index);
	struct task_stat facts;

	if (task_read_stat((uint32_t)thread.tid, &facts))
		set_comm(&task_table->tasks.at[index], facts.comm);
	if (process->first_task == index && task_read_stat(process->pid, &facts))
		process->programs.at[0] = exec_name_of_process(thread.tid, facts.comm,
							       &task_table->arena);
}

static void add_birth(struct task_table *task_table, const struct record *record)
{
	uint32_t parent = task_table_find_task(task_table, record->parent.pid, record->parent.tid);
	uint32_t child = hashmap_get(&task_table->task_by_tid, record->tid);
	uint32_t process = task_table->tasks.at[parent].process;

	if (record->pid == record->tid) {
		process = add_process(task_table, record->pid,
				      *vector_last(&process_of(task_table, parent)->programs));
		task_table->processes.at[process].began_as_fork = true;
	} else if (child != NO_TASK && !task_table->tasks.at[child].exit_ns &&
		   task_table->tasks.at[child].parent == NO_TASK) {
		/* It was born while pmt attached, and /proc has shown it already. */
		task_table->tasks.at[child].parent = parent;
		return;
	}
	child = add_task(task_table, record->tid, process);
	task_table->tasks.at[child].parent = parent;
	memcpy(task_table->tasks.at[child].comm, task_table->tasks.at[parent].comm, COMM_SIZE);
}

/* An exec ends all other threads, and the one that is left takes the leader's id. */
static uint32_t find_survivor(struct task_table *task_table, uint32_t leader, uint32_t pid)
{
	const struct task_entry *tasks = task_table->tasks.at;

	if (!tasks[leader].exit_ns)
		return leader;
	for (uint32_t i = process_of(task_table, leader)->first_task; i < task_table->tasks.len;
	     i++) {
		if (tasks[i].process != tasks[leader].process || tasks[i].exit_ns)
			continue;
		hashmap_remove(&task_table->task_by_tid, tasks[i].tid);
		hashmap_put(&task_table->task_by_tid, pid, i);
		return i;
	}
	return leader;
}

static void add_name(struct task_table *task_table, const struct record *record)
{
	uint32_t task = task_table_find_task(task_table, record->pid, record->tid);

	if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		struct process_entry *process = process_of(task_table, task);
		struct exec_name program = exec_name_from_exec(record->comm, &task_table->arena);

		if (task_table->command_path)
			exec_name_complete(&program, take(&task_table->command_path),
					   &task_table->arena);
		if (vector_last(&process->programs)->name == unknown_name)
			process->programs.len--;
		vector_push(&process->programs, program);
		task = find_survivor(task_table, task, record->pid);
	}
	set_comm(&task_table->tasks.at[task], record->comm);
}

static void add_mapping(struct task_table *task_table, const struct record *record)
{
	struct process_entry *process =
		process_of(task_table, task_table_find_task(task_table, record->pid, record->tid));
	struct exec_name *program = vector_last(&process->programs);

	/* Without its exec, a process would be taken for the next library that it loads. */
	if (program->name == unknown_name)
		return;
	exec_name_add_mapping(program, record->mapping.path, &task_table->arena);
	exec_name_look_up(program, (pid_t)record->pid, &task_table->arena);
}

static void add_counts(struct task_entry *task, const struct record *record, size_t event)
{
	size_t skipped = RECORD_HEADER_SIZE + sizeof(record->pid) + sizeof(record->tid);
	struct cursor c = cursor_over(record->bytes + skipped, record->size - skipped, false);
	uint64_t value = cursor_u64(&c), enabled_ns = cursor_u64(&c), running_ns = cursor_u64(&c);

	if (!c.failed)
		share_add_cpu(&task->shares[event], value, enabled_ns, running_ns);
}

void task_table_add_record(struct task_table *task_table, const struct record *record, size_t event)
{
	if (record->type == PERF_RECORD_FORK) {
		add_birth(task_table, record);
	} else if (record->type == PERF_RECORD_COMM) {
		add_name(task_table, record);
	} else if (record->type == PERF_RECORD_MMAP) {
		add_mapping(task_table, record);
	} else if (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_READ) {
		uint32_t index = task_table_find_task(task_table, record->pid, record->tid);
		struct task_entry *task = &task_table->tasks.at[index];

		task->exit_ns = record->time_ns;
		if (record->type == PERF_RECORD_READ)
			add_counts(task, record, event);
	}
}

void task_table_release(struct task_table *task_table)
{
	vector_for_each(struct process_entry, process, &task_table->processes)
		vector_release(&process->programs);
	vector_release(&task_table->processes);
	vector_release(&task_table->tasks);
	hashmap_release(&task_table->task_by_tid);
	hashmap_release(&task_table->first_task_by_tid);
	arena_release(&task_table->arena);
}
