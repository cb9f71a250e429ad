/*
 * A child process, held before its exec until it is let go. If pmt goes away first, the child
 * exits without having run anything. It borrows the command. For the main thread.
 */
#pragma once

#include "pmu/target/ptrace.h"
#include "pmu/target/signals.h"

struct target_outcome {
	int exit_status; /* the workload's; 128+N after signal N; 126 or 127 if it did not start */
	int signal; /* that killed it, or 0 */
	uint64_t elapsed_ns;
	bool lacks_usage; /* the workload is not what was measured, so the rest is 0 */
	/* From wait4(): of the workload since its exec, and of the children that it waited for. */
	uint64_t user_ns, system_ns;
	uint64_t context_switches;
	uint64_t peak_memory_bytes;
	uint64_t inherited_memory_bytes; /* its size before the exec, which the peak includes */
};

/* What a shell gives for a command that `signal` has ended. */
static inline int status_after_signal(int signal)
{
	return 128 + signal;
}

enum workload_state { WORKLOAD_NONE, WORKLOAD_HELD, WORKLOAD_RUNNING, WORKLOAD_ENDED };

struct workload {
	enum workload_state state;
	pid_t pid;
	char *const *argv;
	char *path; /* NULL if there is no such command */
	int hold_fd; /* a byte lets the child go, and closing it makes the child exit */
	int exec_fd; /* reads as ended once the child has executed or died */
	struct launch_report *report;
	struct tracer tracer;
	struct target_outcome outcome; /* once it has ended */
};

/* The child gets the signal state that `signals` saved. Release it even after a failure. */
bool workload_fork(struct workload *workload, char *const *argv, bool is_silenced,
		   const int *streams, const struct signals *signals, struct error *err);
/* Releases the child, and returns once the exec is done. After a failure the child has ended. */
bool workload_start(struct workload *workload, struct error *err);
/* Ends a held workload, as though `signal` had killed it. */
void workload_cancel(struct workload *workload, int signal);
/* Resumes traced tasks, and sets WORKLOAD_ENDED if the child has exited. It never blocks. */
bool workload_check(struct workload *workload, struct error *err);
/* Cancels a held workload, and waits for a running one. */
void workload_release(struct workload *workload);
