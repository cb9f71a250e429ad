/* Applies FORK, EXIT, COMM and MMAP records to the table of threads and their maps. */
#include "code/task/tasks.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/hashmap.h"
#include "base/str.h"
#include "code/symbol/dso_kernel.h"
#include "code/task/maps.h"

/* The kernel samples a task past its EXIT, so it is kept until it has been quiet for this long. */
#define KEPT_AFTER_EXIT_NS (5 * NS_PER_SECOND)

struct task {
	struct thread thread; /* an unnamed one has no comm until it is asked for */
	bool was_asked_for; /* since `expires_ns` was set */
	uint64_t expires_ns; /* 0 while it lives */
};

struct process {
	struct maps maps;
	uint64_t started_ns; /* of its FORK or last exec, if a record told of that */
	struct jit_process *jit; /* NULL until it has memory for generated code */
	uint32_t task_count;
	bool leader_has_expired; /* until then it may have threads that no record announced */
};

struct expiry {
	uint64_t ids, time_ns;
};

/* Objects of one size by key. They never move, and a removed one's memory serves the next. */
struct pool {
	struct hashmap by_key;
	VECTOR(void *) objects;
	VECTOR(uint32_t) unused;
	struct arena arena;
};

struct tasks {
	struct dsos *dsos;
	struct pool tasks, processes;
	VECTOR(struct expiry) expiries; /* oldest first */
	size_t expiries_done;
	/* Modules have their own maps, because the kernel's range often covers them. */
	struct maps kernel, kmodules;
	struct maps guest_kernel;
	struct interner comms;
	uint64_t now_ns;
};

static void *pool_get(const struct pool *pool, uint64_t key)
{
	uint32_t index = hashmap_get(&pool->by_key, key);

	return index == HASHMAP_ABSENT ? NULL : pool->objects.at[index];
}

static void *pool_add(struct pool *pool, uint64_t key, size_t size)
{
	uint32_t index = pool->objects.len;

	if (pool->unused.len)
		index = pool->unused.at[--pool->unused.len];
	else
		vector_push(&pool->objects, arena_alloc(&pool->arena, size));
	hashmap_put(&pool->by_key, key, index);
	return memset(pool->objects.at[index], 0, size);
}

static void pool_remove(struct pool *pool, uint64_t key)
{
	vector_push(&pool->unused, hashmap_get(&pool->by_key, key));
	hashmap_remove(&pool->by_key, key);
}

static void pool_release(struct pool *pool)
{
	hashmap_release(&pool->by_key);
	vector_release(&pool->objects);
	vector_release(&pool->unused);
	arena_release(&pool->arena);
}

struct tasks *tasks_new(struct dsos *dsos)
{
	struct tasks *tasks = xcalloc(1, sizeof(*tasks));

	tasks->dsos = dsos;
	return tasks;
}

void tasks_free(struct tasks *tasks)
{
	if (!tasks)
		return;
	vector_for_each(void *, process, &tasks->processes.objects)
		maps_release(&((struct process *)*process)->maps);
	maps_release(&tasks->kernel);
	maps_release(&tasks->kmodules);
	maps_release(&tasks->guest_kernel);
	pool_release(&tasks->tasks);
	pool_release(&tasks->processes);
	vector_release(&tasks->expiries);
	interner_release(&tasks->comms);
	free(tasks);
}

static struct process *find_process(struct tasks *tasks, uint32_t pid)
{
	struct process *process = pool_get(&tasks->processes, pid);

	return process ? process : pool_add(&tasks->processes, pid, sizeof(*process));
}

static void set_comm(struct tasks *tasks, struct task *task, const char *comm)
{
	task->thread.comm = interner_get(&tasks->comms, intern_string(&tasks->comms, comm));
	task->thread.named = true;
}

static void set_stand_in_comm(struct tasks *tasks, struct task *task)
{
	char number[sizeof(":-2147483648")];

	snprintf(number, sizeof(number), ":%d", (int32_t)task->thread.tid);
	set_comm(tasks, task, number);
	task->thread.named = false;
}

static void forget_comm(struct tasks *tasks, struct task *task)
{
	task->thread.comm = NULL;
	task->thread.named = false;
	if (task->thread.tid == 0)
		set_comm(tasks, task, "swapper");
}

static struct task *find_task(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct task *task = pool_get(&tasks->tasks, hashmap_key(pid, tid));

	if (!task) {
		struct process *process = find_process(tasks, pid);

		process->task_count++;
		task = pool_add(&tasks->tasks, hashmap_key(pid, tid), sizeof(*task));
		task->thread = (struct thread){ pid, tid, .space = &process->maps };
		forget_comm(tasks, task);
	}
	return task;
}

struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct task *task = find_task(tasks, pid, tid);

	task->was_asked_for = true;
	if (!task->thread.comm)
		set_stand_in_comm(tasks, task);
	return &task->thread;
}

const char *tasks_process_comm(const struct tasks *tasks, uint32_t pid)
{
	const struct task *leader = pool_get(&tasks->tasks, hashmap_key(pid, pid));

	return leader && leader->thread.named ? leader->thread.comm : NULL;
}

/* An exited task's number comes back with a fork, or when another thread of its process execs. */
static struct task *find_living_task(struct tasks *tasks, const struct record *record)
{
	struct task *task = find_task(tasks, record->pid, record->tid);

	task->expires_ns = 0;
	if (record->pid == record->tid)
		find_process(tasks, record->pid)->leader_has_expired = false;
	return task;
}

static void keep_after_exit(struct tasks *tasks, struct task *task, uint64_t now_ns)
{
	task->was_asked_for = false;
	task->expires_ns = now_ns + MIN(KEPT_AFTER_EXIT_NS, UINT64_MAX - now_ns);
	vector_push(&tasks->expiries,
		    (struct expiry){ hashmap_key(task->thread.pid, task->thread.tid),
				     task->expires_ns });
}

static void end_program(struct process *process)
{
	maps_release(&process->maps);
	if (process->jit)
		jit_process_end(take(&process->jit));
}

static void forget_task(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct process *process = find_process(tasks, pid);

	pool_remove(&tasks->tasks, hashmap_key(pid, tid));
	process->leader_has_expired |= pid == tid;
	if (--process->task_count == 0 && process->leader_has_expired) {
		end_program(process);
		pool_remove(&tasks->processes, pid);
	}
}

static void forget_expired_tasks(struct tasks *tasks, uint64_t now_ns)
{
	size_t done = tasks->expiries_done;

	while (done < tasks->expiries.len && tasks->expiries.at[done].time_ns < now_ns) {
		struct expiry expiry = tasks->expiries.at[done++];
		struct task *task = pool_get(&tasks->tasks, expiry.ids);

		if (!task || task->expires_ns != expiry.time_ns)
			continue;
		if (task->was_asked_for)
			keep_after_exit(tasks, task, now_ns);
		else
			forget_task(tasks, task->thread.pid, task->thread.tid);
	}
	if (done > tasks->expiries.len / 2) {
		tasks->expiries.len -= done;
		memmove(tasks->expiries.at, tasks->expiries.at + done,
			tasks->expiries.len * sizeof(struct expiry));
		done = 0;
	}
	tasks->expiries_done = done;
}

static void apply_exit(struct tasks *tasks, const struct record *record)
{
	if (!record->time_ns)
		return;
	forget_expired_tasks(tasks, record->time_ns);
	keep_after_exit(tasks, find_task(tasks, record->pid, record->tid), record->time_ns);
}

static struct process *process_of(const struct thread *thread)
{
	return CONTAINER_OF(thread->space, struct process, maps);
}

static void inherit(struct tasks *tasks, const struct record *record, struct process *child,
		    const struct process *parent)
{
	if (child == parent)
		return;
	end_program(child);
	maps_copy(&child->maps, &parent->maps);
	child->started_ns = record->time_ns;
	if (parent->jit)
		child->jit = jit_process_intern(tasks->dsos, record->pid, record->time_ns,
						parent->jit);
}

static void apply_fork(struct tasks *tasks, const struct record *record)
{
	const struct task *parent = find_task(tasks, record->parent.pid, record->parent.tid);
	struct task *child = find_living_task(tasks, record);
	/* Made up by the recorder for a task that was running: its own records describe it. */
	bool synthesized = record->misc & PERF_RECORD_MISC_FORK_EXEC;

	if (!synthesized && record->pid == record->tid)
		inherit(tasks, record, process_of(&child->thread), process_of(&parent->thread));
	if (synthesized && child->thread.named)
		return;
	if (parent->thread.named)
		set_comm(tasks, child, parent->thread.comm);
	else
		forget_comm(tasks, child);
}

static void apply_comm(struct tasks *tasks, const struct record *record)
{
	struct task *task = find_living_task(tasks, record);

	set_comm(tasks, task, record->comm);
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		end_program(process_of(&task->thread));
		process_of(&task->thread)->started_ns = record->time_ns;
	}
}

static struct map map_of(const struct mapping *mapping, struct dso *dso)
{
	return (struct map){ mapping->start, mapping->size,
			     dso_map(dso, mapping->start, mapping->file_offset), dso_id(dso),
			     !mapping->executable };
}

static void map_kernel(struct tasks *tasks, const struct mapping *mapping)
{
	struct dso *dso = dsos_findnew(tasks->dsos, mapping->path, &mapping->identity, true);
	struct map map = map_of(mapping, dso);

	if (dso_is_kmodule(dso)) {
		maps_insert(&tasks->kmodules, map);
		return;
	}
	/* A recorder that was not shown the kernel's addresses writes an empty range. */
	if (!map.size)
		map.size = UINT64_MAX;
	maps_insert(&tasks->kernel, map);
}

/* A guest's modules count as its kernel, so that none is taken for the host's of that name. */
static void map_guest_kernel(struct tasks *tasks, const struct mapping *mapping)
{
	struct dso *dso = dsos_findnew(tasks->dsos, GUEST_KERNEL_PATH, &(struct dso_id){ 0 }, true);

	maps_insert(&tasks->guest_kernel, map_of(mapping, dso));
}

/*
 * Anonymous memory over the program's text is taken for a copy on huge pages. This does not hold
 * for a library: no record tells of dlclose(), after which anything may be at its address.
 */
static void restore_program(struct tasks *tasks, struct maps *maps, const struct map *anonymous)
{
	struct map text = maps->program;
	uint64_t start = MAX(text.start, anonymous->start);
	uint64_t end = MIN(text.start + text.size, anonymous->start + anonymous->size);

	if (start >= end)
		return;
	text.file_offset += start - text.start;
	text.start = start;
	text.size = end - start;
	maps_insert(maps, text);
	dso_set_remapped(dsos_get(tasks->dsos, text.dso));
}

/* The program is mapped first, and may have several segments of code. */
static void extend_program(struct map *program, const struct map *code)
{
	if (!program->size)
		*program = *code;
	else if (code->dso == program->dso && code->start > program->start &&
		 code->start - code->file_offset == program->start - program->file_offset)
		program->size = MAX(program->size, code->start + code->size - program->start);
}

static void map_jit(struct tasks *tasks, uint32_t pid, const struct mapping *mapping)
{
	struct process *process = find_process(tasks, pid);
	struct maps *maps = &process->maps;

	if (!process->jit)
		process->jit = jit_process_intern(tasks->dsos, pid, process->started_ns, NULL);

	struct map map = map_of(mapping, dsos_get(tasks->dsos, jit_process_dso(process->jit)));

	map.is_jit = true;
	maps_insert(maps, map);
	restore_program(tasks, maps, &map);
}

static void map_user(struct tasks *tasks, uint32_t pid, const struct mapping *mapping)
{
	const char *path = mapping->path;

	/* A 32-bit process has a different vdso under the same name. */
	if (mapping->start <= UINT32_MAX && strcmp(path, VDSO_PATH) == 0)
		path = VDSO32_PATH;

	struct dso *dso = dsos_findnew(tasks->dsos, path, &mapping->identity, false);
	struct maps *maps = &find_process(tasks, pid)->maps;
	struct map map = map_of(mapping, dso);

	if (mapping->executable && dso_may_hold_jit_code(dso)) {
		map_jit(tasks, pid, mapping);
		return;
	}
	if (dso_is_file(dso) && mapping->executable)
		extend_program(&maps->program, &map);
	maps_insert(maps, map);
}

static void apply_mapping(struct tasks *tasks, const struct record *record)
{
	switch (record_cpumode(record)) {
	case PERF_RECORD_MISC_KERNEL:
		map_kernel(tasks, &record->mapping);
		break;
	case PERF_RECORD_MISC_GUEST_KERNEL:
		map_guest_kernel(tasks, &record->mapping);
		break;
	case PERF_RECORD_MISC_GUEST_USER:
		break;
	default:
		map_user(tasks, record->pid, &record->mapping);
	}
}

void tasks_apply(struct tasks *tasks, const struct record *record)
{
	tasks->now_ns = record->time_ns;
	switch (record->type) {
	case PERF_RECORD_FORK:
		apply_fork(tasks, record);
		break;
	case PERF_RECORD_EXIT:
		apply_exit(tasks, record);
		break;
	case PERF_RECORD_COMM:
		apply_comm(tasks, record);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		apply_mapping(tasks, record);
		break;
	default:
		break;
	}
}

bool tasks_maps_jit_code(struct tasks *tasks, const struct record *record)
{
	const struct mapping *mapping = &record->mapping;

	return (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
	       record_cpumode(record) == PERF_RECORD_MISC_USER && mapping->executable &&
	       dso_may_hold_jit_code(
		       dsos_findnew(tasks->dsos, mapping->path, &mapping->identity, false));
}

struct jit_process *tasks_jit_process(const struct tasks *tasks, uint32_t pid)
{
	const struct process *process = pool_get(&tasks->processes, pid);

	return process ? process->jit : NULL;
}

struct location thread_find_map(struct tasks *tasks, const struct thread *thread, unsigned cpumode,
				uint64_t ip)
{
	const struct map *map = NULL;

	if (cpumode == PERF_RECORD_MISC_USER) {
		map = maps_find(thread->space, ip);
	} else if (cpumode == PERF_RECORD_MISC_KERNEL) {
		map = maps_find(&tasks->kmodules, ip);
		if (!map)
			map = maps_find(&tasks->kernel, ip);
	} else if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL) {
		map = maps_find(&tasks->guest_kernel, ip);
	}
	if (!map)
		return (struct location){ 0, ip };
	if (map->is_jit)
		return (struct location){
			jit_process_locate(process_of(thread)->jit, ip, tasks->now_ns), ip
		};
	return (struct location){ map->dso, ip - map->start + map->file_offset };
}
