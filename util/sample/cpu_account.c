#include "sample/cpu_account.h"

struct process_account {
	uint32_t pid;
	struct cpu_times at_start, latest;
};

static void add_process(struct cpu_account *account, pid_t pid)
{
	struct process_account process = { (uint32_t)pid };

	if (!process_read_times(process.pid, &process.at_start))
		return;
	process.latest = process.at_start;
	vector_push(&account->processes, process);
}

void cpu_account_init(struct cpu_account *account, struct target *target)
{
	*account = (struct cpu_account){ target };
	if (target_kind(target) == TARGET_COMMAND) {
		vector_push(&account->processes,
			    (struct process_account){ (uint32_t)target_pid(target) });
	} else if (target_is_attached(target)) {
		const struct target_threads *threads = target_threads(target);

		vector_for_each(const struct target_thread, thread, threads)
			if (thread == threads->at || thread->pid != thread[-1].pid)
				add_process(account, thread->pid);
	}
}

void cpu_account_release(struct cpu_account *account)
{
	vector_release(&account->processes);
}

void cpu_account_end(struct cpu_account *account)
{
	const struct target_outcome *outcome = target_outcome(account->target);

	account->has_ended = !outcome->lacks_usage;
	if (account->has_ended)
		account->processes.at[0].latest = (struct cpu_times){ outcome->user_ns,
								      outcome->system_ns };
}

struct cpu_times cpu_account_read(struct cpu_account *account)
{
	struct cpu_times sum = { 0 };

	vector_for_each(struct process_account, process, &account->processes) {
		/* A process that has gone keeps its last reading. */
		if (!account->has_ended)
			process_read_times(process->pid, &process->latest);
		sum.user_ns += process->latest.user_ns - process->at_start.user_ns;
		sum.system_ns += process->latest.system_ns - process->at_start.system_ns;
	}
	return sum;
}
