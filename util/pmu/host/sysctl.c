/* Reads the kernel.* sysctls from /proc/sys. */
#include "pmu/host/sysctl.h"

#include <stdio.h>

#include "base/file.h"
#include "pmu/host/cpuinfo.h"

static const char *const names[] = {
	[SYSCTL_PARANOID] = "kernel.perf_event_paranoid",
	[SYSCTL_MAX_SAMPLE_RATE] = "kernel.perf_event_max_sample_rate",
	[SYSCTL_MAX_STACK] = "kernel.perf_event_max_stack",
	[SYSCTL_MLOCK_KB] = "kernel.perf_event_mlock_kb",
	[SYSCTL_NMI_WATCHDOG] = "kernel.nmi_watchdog",
};

bool sysctl_read(enum sysctl_id id, int64_t *value)
{
	char path[64];
	int64_t number;

	snprintf(path, sizeof(path), "/proc/sys/%s", names[id]);
	for (char *dot = path; (dot = strchr(dot, '.'));)
		*dot = '/';
	if (!file_read_number(path, &number))
		return false;
	*value = number;
	return true;
}

const char *sysctl_name(enum sysctl_id id)
{
	return names[id];
}

/* POWER's watchdog runs on a timer, and takes no counter. */
bool watchdog_holds_counter(void)
{
	struct cpuinfo info;
	int64_t is_on;

	return sysctl_read(SYSCTL_NMI_WATCHDOG, &is_on) && is_on &&
	       !(cpuinfo_read("/proc/cpuinfo", &info) && info.cpu.arch == ARCH_POWERPC);
}
