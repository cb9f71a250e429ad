#include "profile/final_comms.h"

static struct last_name *find(const struct final_comms *names, uint32_t pid, uint32_t tid)
{
	uint32_t id = hashmap_get(&names->ids, hashmap_key(pid, tid));

	return id == HASHMAP_ABSENT ? NULL : &names->all.at[id];
}

static void put(struct final_comms *names, uint32_t pid, uint32_t tid, struct last_name name)
{
	uint32_t id = hashmap_intern(&names->ids, hashmap_key(pid, tid), names->all.len);

	if (id == names->all.len)
		vector_add(&names->all);
	names->all.at[id] = name;
}

void final_comms_see(struct final_comms *names, const struct tasks *tasks,
		     const struct thread *thread, uint64_t time_ns)
{
	const char *process = tasks_process_comm(tasks, thread->pid);

	put(names, thread->pid, thread->tid, (struct last_name){ thread->comm, time_ns });
	if (process)
		put(names, thread->pid, thread->pid, (struct last_name){ process, time_ns });
}

void final_comms_apply(struct final_comms *names, struct tasks *tasks, const struct record *record)
{
	struct last_name *name = find(names, record->pid, record->tid);

	if (!name)
		return;
	if (record->type == PERF_RECORD_FORK && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
		name->is_replaced = true;
	else if (record->type == PERF_RECORD_COMM && !name->is_replaced)
		*name = (struct last_name){ tasks_thread(tasks, record->pid, record->tid)->comm,
					    record->time_ns };
}

void final_comms_finish(const struct final_comms *names, struct profile *profile)
{
	vector_for_each(struct sample_key, context, &profile->contexts) {
		const struct last_name *thread = find(names, context->pid, context->tid);
		const struct last_name *process = find(names, context->pid, context->pid);

		if (!thread)
			continue;
		if (!process)
			process = thread;
		context->last = (struct task_names){ arena_strdup(&profile->arena, thread->comm),
						     arena_strdup(&profile->arena, process->comm),
						     MAX(thread->seen_ns, process->seen_ns) };
	}
}

void final_comms_release(struct final_comms *names)
{
	hashmap_release(&names->ids);
	vector_release(&names->all);
}
