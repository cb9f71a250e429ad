/*
 * The CPU time that a target has used since sampling began, as the scheduler counts it. That of a
 * child counts once it has been waited for. It borrows the target, and is for the main thread.
 */
#pragma once

#include "pmu/host/process.h"
#include "pmu/target/target.h"

/* Summed over all CPUs. The time that the host of a virtual machine has stolen counts as busy. */
struct host_ticks {
	uint64_t busy, stolen;
};

struct cpu_account {
	struct target *target;
	VECTOR(struct process_account) processes;
	struct host_ticks host_at_start;
	bool has_ended;
};

/* Call when sampling starts. */
void cpu_account_init(struct cpu_account *account, struct target *target);
void cpu_account_release(struct cpu_account *account);
/* Call when sampling has stopped. */
void cpu_account_end(struct cpu_account *account);
/* All 0 for whole CPUs. */
struct cpu_times cpu_account_read(struct cpu_account *account);
/*
 * User and system time together. The scheduler's times lack children that nobody waited for, and
 * an attached process that has gone. Then this returns `clock_ns`, the count of a clock event, less
 * its share of the stolen time.
 */
uint64_t cpu_account_used_ns(struct cpu_account *account, uint64_t clock_ns);
