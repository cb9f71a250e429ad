/*
 * The CPU time that a target has used since sampling began, by the scheduler's accounts. That of a
 * child counts once it has been waited for. It borrows the target, and is for the main thread.
 */
#pragma once

#include "host/process.h"
#include "target/target.h"

struct cpu_account {
	struct target *target;
	VECTOR(struct process_account) processes;
	bool has_ended;
};

/* Call when sampling starts. */
void cpu_account_init(struct cpu_account *account, struct target *target);
void cpu_account_release(struct cpu_account *account);
/* Call when sampling has stopped. */
void cpu_account_end(struct cpu_account *account);
/* All 0 for whole CPUs. */
struct cpu_times cpu_account_read(struct cpu_account *account);
