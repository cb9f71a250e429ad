/* Builds the table of a run's threads and processes from their records. */
#include "cmd/stat/task_table.h"

#include <stdio.h>

#include "data/evlist.h"

#define START_SKEW_NS 1000000

static const char unknown_name[] = "unknown";

/*
 * Each CPU's counter is enabled wherever the task runs, so the times enabled are not summed. They
 * differ a little because the counters start one after another, which is not multiplexing. They
 * differ a lot if the kernel left out a child's time on a CPU that it never ran on.
 */
void task_count_add_cpu(struct task_count *count, uint64_t value, uint64_t enabled_ns,
			uint64_t running_ns)
{
	uint64_t least_ns = MIN(count->enabled_ns, enabled_ns);
	uint64_t most_ns = MAX(count->enabled_ns, enabled_ns);

	count->value += value;
	count->running_ns += running_ns;
	count->enabled_ns = count->cpu_count++ && most_ns - least_ns < START_SKEW_NS ? least_ns :
										       most_ns;
}

static void set_comm(struct task_entry *task, const char *comm)
{
	snprintf(task->comm, sizeof(task->comm), "%s", comm);
}

static struct process_entry *process_of(const struct task_table *table, uint32_t task)
{
	return &table->processes.at[table->tasks.at[task].process];
}

/* The next task that is added must be the new process's first. */
static uint32_t add_process(struct task_table *table, uint32_t pid, struct exec_name program)
{
	struct process_entry process = { .pid = pid, .first_task = table->tasks.len };

	vector_push(&process.programs, program);
	vector_push(&table->processes, process);
	return table->processes.len - 1;
}

static uint32_t add_task(struct task_table *table, uint32_t tid, uint32_t process)
{
	uint32_t index = table->tasks.len;
	struct task_entry task = { .tid = tid, .process = process, .parent = NO_TASK };

	task.counts = arena_alloc(&table->arena, table->event_count * sizeof(*task.counts));
	set_comm(&task, unknown_name);
	vector_push(&table->tasks, task);
	hashmap_put(&table->task_by_tid, tid, index);
	hashmap_intern(&table->first_task_by_tid, tid, index);
	return index;
}

/* Returns an index, or HASHMAP_ABSENT. */
static uint32_t find_process(const struct task_table *table, uint32_t pid)
{
	uint32_t leader = hashmap_get(&table->task_by_tid, pid);

	if (leader != NO_TASK && process_of(table, leader)->pid == pid)
		return table->tasks.at[leader].process;
	/* Single threads can be attached without their leader, and they come in order. */
	if (table->processes.len && vector_last(&table->processes)->pid == pid)
		return table->processes.len - 1;
	return HASHMAP_ABSENT;
}

uint32_t task_table_find_task(struct task_table *table, uint32_t pid, uint32_t tid)
{
	uint32_t task = hashmap_get(&table->task_by_tid, tid);

	if (task != NO_TASK)
		return task;

	uint32_t process = find_process(table, pid);

	if (process == HASHMAP_ABSENT)
		process = add_process(table, pid, (struct exec_name){ .name = unknown_name });
	return add_task(table, tid, process);
}

void task_table_add_existing(struct task_table *table, struct target_thread thread)
{
	uint32_t index = task_table_find_task(table, (uint32_t)thread.pid, (uint32_t)thread.tid);
	struct process_entry *process = process_of(table, index);
	struct task_stat facts;

	if (task_read_stat((uint32_t)thread.tid, &facts))
		set_comm(&table->tasks.at[index], facts.comm);
	if (process->first_task == index && task_read_stat(process->pid, &facts))
		process->programs.at[0] = exec_name_of_process(thread.tid, facts.comm,
							       &table->arena);
}

static void add_fork(struct task_table *table, const struct record *record)
{
	uint32_t parent = task_table_find_task(table, record->parent.pid, record->parent.tid);
	uint32_t child = hashmap_get(&table->task_by_tid, record->tid);
	uint32_t process = table->tasks.at[parent].process;

	if (record->pid == record->tid) {
		process = add_process(table, record->pid,
				      *vector_last(&process_of(table, parent)->programs));
		table->processes.at[process].began_as_fork = true;
	} else if (child != NO_TASK && !table->tasks.at[child].exit_ns &&
		   table->tasks.at[child].parent == NO_TASK) {
		/* The thread started while pmt attached, and was added from /proc. */
		table->tasks.at[child].parent = parent;
		return;
	}
	child = add_task(table, record->tid, process);
	table->tasks.at[child].parent = parent;
	memcpy(table->tasks.at[child].comm, table->tasks.at[parent].comm, COMM_SIZE);
}

/* An exec ends all other threads, and the one that is left takes the leader's id. */
static uint32_t find_exec_thread(struct task_table *table, uint32_t leader, uint32_t pid)
{
	const struct task_entry *tasks = table->tasks.at;

	if (!tasks[leader].exit_ns)
		return leader;
	for (uint32_t i = process_of(table, leader)->first_task; i < table->tasks.len; i++) {
		if (tasks[i].process != tasks[leader].process || tasks[i].exit_ns)
			continue;
		hashmap_remove(&table->task_by_tid, tasks[i].tid);
		hashmap_put(&table->task_by_tid, pid, i);
		return i;
	}
	return leader;
}

static void add_name(struct task_table *table, const struct record *record)
{
	uint32_t task = task_table_find_task(table, record->pid, record->tid);

	if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		struct process_entry *process = process_of(table, task);
		struct exec_name program = exec_name_from_exec(record->comm, &table->arena);

		if (table->command_path)
			exec_name_complete(&program, take(&table->command_path), &table->arena);
		if (vector_last(&process->programs)->name == unknown_name)
			process->programs.len--;
		vector_push(&process->programs, program);
		task = find_exec_thread(table, task, record->pid);
	}
	set_comm(&table->tasks.at[task], record->comm);
}

static void add_mapping(struct task_table *table, const struct record *record)
{
	struct process_entry *process =
		process_of(table, task_table_find_task(table, record->pid, record->tid));
	struct exec_name *program = vector_last(&process->programs);

	/* If the exec was not seen, the next library would be taken for the executable. */
	if (program->name == unknown_name)
		return;
	exec_name_add_mapping(program, record->mapping.path, &table->arena);
	exec_name_look_up(program, (pid_t)record->pid, &table->arena);
}

static void add_counts(struct task_entry *task, const struct record *record, size_t event)
{
	size_t skipped = RECORD_HEADER_SIZE + sizeof(record->pid) + sizeof(record->tid);
	struct cursor c = cursor_over(record->bytes + skipped, record->size - skipped, false);
	uint64_t value = cursor_u64(&c), enabled_ns = cursor_u64(&c), running_ns = cursor_u64(&c);

	if (!c.failed)
		task_count_add_cpu(&task->counts[event], value, enabled_ns, running_ns);
}

void task_table_add_record(struct task_table *table, const struct record *record, size_t event)
{
	if (record->type == PERF_RECORD_FORK) {
		add_fork(table, record);
	} else if (record->type == PERF_RECORD_COMM) {
		add_name(table, record);
	} else if (record->type == PERF_RECORD_MMAP) {
		add_mapping(table, record);
	} else if (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_READ) {
		uint32_t index = task_table_find_task(table, record->pid, record->tid);
		struct task_entry *task = &table->tasks.at[index];

		task->exit_ns = record->time_ns;
		if (record->type == PERF_RECORD_READ)
			add_counts(task, record, event);
	}
}

void task_table_release(struct task_table *table)
{
	vector_for_each(struct process_entry, process, &table->processes)
		vector_release(&process->programs);
	vector_release(&table->processes);
	vector_release(&table->tasks);
	hashmap_release(&table->task_by_tid);
	hashmap_release(&table->first_task_by_tid);
	arena_release(&table->arena);
}
