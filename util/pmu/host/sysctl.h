/*
 * The kernel's settings that bear on profiling. Each read is fresh: some move by themselves. Any
 * thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum setting {
	SETTING_PARANOID,
	SETTING_MAX_SAMPLE_RATE,
	SETTING_MAX_STACK,
	SETTING_MLOCK_KB, /* of rings that a user may lock for each CPU, before RLIMIT_MEMLOCK */
	SETTING_NMI_WATCHDOG,
};

/* Fails with errno, and leaves `value` alone, if the kernel has no such setting or hides it. */
bool setting_read(enum setting setting, int64_t *value);
/* As sysctl(8) spells it, such as "kernel.perf_event_paranoid". */
const char *setting_name(enum setting setting);

#define WATCHDOG_REMEDY "run 'sudo sysctl kernel.nmi_watchdog=0'"

/* Whether the NMI watchdog is on, and of the kind that takes a hardware counter. */
bool watchdog_holds_counter(void);
