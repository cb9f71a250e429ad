/*
 * A child process, held before its exec until it is let go. If pmt goes away first, the child
 * exits without having run anything. It borrows the command. For the main thread.
 */
#pragma once

#include "pmu/target/ptrace.h"
#include "pmu/target/signals.h"
#include "pmu/target/target.h"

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
bool workload_fork(struct workload *workload, const struct target_request *request,
		   const struct signals *signals, struct error *err);
/* Lets it go, and returns once the exec is done. After a failure it has ended. */
bool workload_start(struct workload *workload, struct error *err);
/* Ends a held workload, as though `signal` had killed it. */
void workload_cancel(struct workload *workload, int signal);
/* Serves its tracer, and moves it to WORKLOAD_ENDED if it has exited. It never blocks. */
bool workload_check(struct workload *workload, struct error *err);
/* Cancels a held workload, and waits for a running one. */
void workload_release(struct workload *workload);
