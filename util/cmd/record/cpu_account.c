/* Reads a target's CPU time from /proc, or from its rusage once it has ended. */
#include "cmd/record/cpu_account.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/str.h"

/* Columns of the first line of /proc/stat. */
enum { IDLE = 4, IOWAIT = 5, STEAL = 8 };
/* CPU times that add up to less of the clock's count than this lack some tasks. */
#define LEAST_WHOLE_PERCENT 90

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

/* All 0 if it cannot be read. */
static struct host_ticks read_host_ticks(void)
{
	SCOPED(strbuf) text = { 0 };
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) fields = { 0 };
	struct host_ticks sum = { 0 };
	uint64_t ticks;

	if (!file_read("/proc/stat", &text))
		return sum;
	strbuf_truncate(&text, strcspn(strbuf_text(&text), "\n"));
	str_split(strbuf_text(&text), " ", &arena, &fields);
	for (size_t i = 1; i <= STEAL && i < fields.len && parse_u64(fields.at[i], &ticks); i++) {
		sum.busy += i == IDLE || i == IOWAIT ? 0 : ticks;
		sum.stolen += i == STEAL ? ticks : 0;
	}
	return sum;
}

void cpu_account_init(struct cpu_account *account, struct target *target)
{
	*account = (struct cpu_account){ target, .host_at_start = read_host_ticks() };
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

uint64_t cpu_account_used_ns(struct cpu_account *account, uint64_t clock_ns)
{
	struct cpu_times times = cpu_account_read(account);
	struct host_ticks now = read_host_ticks(), start = account->host_at_start;
	uint64_t used_ns = times.user_ns + times.system_ns;

	if (now.busy > start.busy && now.stolen >= start.stolen)
		clock_ns -= clock_ns / (now.busy - start.busy) * (now.stolen - start.stolen);
	return used_ns < clock_ns / 100 * LEAST_WHOLE_PERCENT ? clock_ns : used_ns;
}
