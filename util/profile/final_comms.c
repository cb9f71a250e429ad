/* Tracks the last comm of each sampled thread and process. */
#include "profile/final_comms.h"

static struct final_comm *find(const struct final_comms *comms, uint32_t pid, uint32_t tid)
{
	uint32_t id = hashmap_get(&comms->ids, hashmap_key(pid, tid));

	return id == HASHMAP_ABSENT ? NULL : &comms->all.at[id];
}

static void put(struct final_comms *comms, uint32_t pid, uint32_t tid, struct final_comm name)
{
	uint32_t id = hashmap_intern(&comms->ids, hashmap_key(pid, tid), comms->all.len);

	if (id == comms->all.len)
		vector_add(&comms->all);
	comms->all.at[id] = name;
}

void final_comms_see(struct final_comms *comms, const struct tasks *tasks,
		     const struct thread *thread, uint64_t time_ns)
{
	const char *process = tasks_process_comm(tasks, thread->pid);

	put(comms, thread->pid, thread->tid, (struct final_comm){ thread->comm, time_ns });
	if (process)
		put(comms, thread->pid, thread->pid, (struct final_comm){ process, time_ns });
}

void final_comms_apply(struct final_comms *comms, struct tasks *tasks, const struct record *record)
{
	struct final_comm *name = find(comms, record->pid, record->tid);

	if (!name)
		return;
	if (record->type == PERF_RECORD_FORK && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
		name->is_replaced = true;
	else if (record->type == PERF_RECORD_COMM && !name->is_replaced)
		*name = (struct final_comm){ tasks_thread(tasks, record->pid, record->tid)->comm,
					     record->time_ns };
}

void final_comms_finish(const struct final_comms *comms, struct profile *profile)
{
	vector_for_each(struct sample_key, key, &profile->keys) {
		const struct final_comm *thread = find(comms, key->pid, key->tid);
		const struct final_comm *process = find(comms, key->pid, key->pid);

		if (!thread)
			continue;
		if (!process)
			process = thread;
		key->last = (struct task_comms){ arena_strdup(&profile->arena, thread->comm),
						 arena_strdup(&profile->arena, process->comm),
						 MAX(thread->seen_ns, process->seen_ns) };
	}
}

void final_comms_release(struct final_comms *comms)
{
	hashmap_release(&comms->ids);
	vector_release(&comms->all);
}
