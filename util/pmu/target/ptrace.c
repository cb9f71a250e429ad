/* Follows a command's forks and clones with ptrace, for --ptrace. */
#include "pmu/target/ptrace.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

bool tracer_seize(struct tracer *tracer, pid_t command, struct error *err)
{
	long options = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;

	if (ptrace(PTRACE_SEIZE, command, NULL, options) != 0) {
		error_set(err, errno, "cannot trace the command");
		return error_hint(err, "leave out --ptrace: a debugger of pmt, a seccomp filter or "
				       "kernel.yama.ptrace_scope can forbid it");
	}
	tracer->command = command;
	hashmap_put(&tracer->started, (uint32_t)command, true);
	return true;
}

static void resume(struct tracer *tracer, pid_t tid, int status)
{
	int event = status >> 8;
	long signal = status & 0xff;

	if (hashmap_get(&tracer->started, (uint32_t)tid) == HASHMAP_ABSENT) {
		hashmap_put(&tracer->started, (uint32_t)tid, true);
		if (tracer->hook.call)
			tracer->hook.call(tracer->hook.context, (uint32_t)tid);
	}
	/* A task that job control has stopped stays so until SIGCONT. */
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		ptrace(PTRACE_LISTEN, tid, NULL, NULL);
	else
		ptrace(PTRACE_CONT, tid, NULL, event ? 0 : signal);
}

bool tracer_serve(struct tracer *tracer, int options)
{
	for (;;) {
		siginfo_t next = { 0 };

		/* __WCLONE leaves out those children of pmt's that are not traced. */
		if (TEMP_FAILURE_RETRY(
			    waitid(P_ALL, 0, &next, WEXITED | WNOWAIT | __WCLONE | options)))
			return true;
		if (!next.si_pid)
			return false;
		if (next.si_pid == tracer->command && next.si_code != CLD_TRAPPED)
			return true;

		/* A stopped command can be killed meanwhile, and its status must not be taken. */
		int kind = next.si_code == CLD_TRAPPED ? WSTOPPED : WEXITED;

		if (waitid(P_PID, (id_t)next.si_pid, &next, kind | WNOHANG | __WALL) != 0 ||
		    !next.si_pid)
			continue;
		if (next.si_code == CLD_TRAPPED)
			resume(tracer, next.si_pid, next.si_status);
		else
			hashmap_remove(&tracer->started, (uint32_t)next.si_pid);
	}
}

void tracer_release(struct tracer *tracer)
{
	hashmap_release(&tracer->started);
}
