/*
 * What is measured, and for how long. A command is forked at once and held before its exec, so
 * that counters can be opened on it; target_start() lets it go. While a target exists, SIGINT,
 * SIGQUIT, SIGTERM and SIGHUP reach the workload and pmt lives on to print; SIGPIPE and SIGXFSZ
 * become failed writes; and pmt may open as many descriptors as the hard limit allows. For the
 * main thread, which creates the target before any other thread.
 */
#pragma once

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/types.h>

#include "base/clock.h"
#include "base/error.h"
#include "host/machine.h"

struct target;

struct target_request {
	char *const *argv; /* borrowed: the command to launch */
};

/* Where a counter opens. A `tid` of 0 is the caller, and -1 in either field means any. */
struct place {
	pid_t tid;
	int cpu;
};

VECTOR_TYPE(places, struct place);

struct target_outcome {
	int exit_status; /* the workload's; 128+N after signal N; 126 or 127 if it did not start */
	int signal; /* that killed it, or 0 */
	uint64_t elapsed_ns;
	/* From wait4(), so of the workload since its exec and of the children that it waited for.
	 */
	uint64_t user_ns, system_ns;
	uint64_t context_switches;
	uint64_t peak_memory_bytes;
};

enum target_wake { TARGET_ENDED, TARGET_READABLE, TARGET_DEADLINE, TARGET_FAILED };

struct target *target_new(const struct target_request *request, struct machine *machine,
			  struct error *err);
/* Ends a workload that never started, and waits for one that did. */
void target_free(struct target *target);
DEFINE_OWNED(target);

/* The launched command's process. */
pid_t target_pid(const struct target *target);
/* The path that it executes, or NULL if there is no such command. */
const char *target_program(const struct target *target);
/*
 * Appends the places where an event of `pmu`, which may be NULL, covers the target; those of one
 * task are adjacent. A ring needs `per_cpu`. A PMU outside the cores can only watch the system.
 */
void target_places(struct target *target, const struct pmu *pmu, bool per_cpu,
		   struct places *places);
/* Sets `disabled`, `enable_on_exec` and `inherit` for a group's leader or member on `places`. */
void target_prepare_attr(const struct target *target, const struct places *places, bool is_leader,
			 struct perf_event_attr *attr);
/* Returns once the exec is done. After a failure, the outcome has the status to exit with. */
bool target_start(struct target *target, struct error *err);
/* The one wait loop: until the target ends, one of `fds` is ready, or clock_now_ns() is due. */
enum target_wake target_wait(struct target *target, struct pollfd *fds, size_t fd_count,
			     uint64_t deadline_ns, struct error *err);
const struct target_outcome *target_outcome(const struct target *target);

static inline bool places_are_system_wide(const struct places *places)
{
	return places->len && places->at[0].tid == -1;
}

static inline void places_release(struct places *places)
{
	vector_release(places);
}
