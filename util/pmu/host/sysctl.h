/* The sysctls that affect profiling. None is cached: the kernel changes some. Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum sysctl_id {
	SYSCTL_PARANOID,
	SYSCTL_MAX_SAMPLE_RATE,
	SYSCTL_MAX_STACK,
	SYSCTL_MLOCK_KB, /* of rings that a user may lock for each CPU, before RLIMIT_MEMLOCK */
	SYSCTL_NMI_WATCHDOG,
};

/* Fails with errno, and leaves `value` alone, if the kernel has no such sysctl or hides it. */
bool sysctl_read(enum sysctl_id id, int64_t *value);
/* As sysctl(8) spells it, such as "kernel.perf_event_paranoid". */
const char *sysctl_name(enum sysctl_id id);

#define WATCHDOG_HINT "run 'sudo sysctl kernel.nmi_watchdog=0'"

/* Whether the NMI watchdog is on, and of the kind that takes a hardware counter. */
bool watchdog_holds_counter(void);
