/* Times the TSC against the kernel's clock: CPUID gives its rate on few CPUs, and sysfs on none. */
#include "pmu/host/tsc.h"

#include <math.h>

#include "base/clock.h"

#ifdef __x86_64__
struct instant {
	uint64_t ticks, time_ns;
};

/* Takes the tightest of a few tries, since one may be interrupted. */
static struct instant read_both(void)
{
	struct instant best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 5; i++) {
		uint64_t before = __builtin_ia32_rdtsc();
		uint64_t time_ns = clock_read_ns(CLOCK_MONOTONIC_RAW);
		uint64_t spread = __builtin_ia32_rdtsc() - before;

		if (spread < least)
			best = (struct instant){ before + spread / 2, time_ns };
		least = MIN(least, spread);
	}
	return best;
}

static double measure_hz(void)
{
	struct instant start = read_both(), end = start;

	while (end.time_ns - start.time_ns < NS_PER_MS)
		end = read_both();
	return 1e6 * round(1e3 * (double)(end.ticks - start.ticks) /
			   (double)(end.time_ns - start.time_ns));
}
#else
static double measure_hz(void)
{
	return 0;
}
#endif

double tsc_hz(struct host *host)
{
	/* A machine that is only described may state it, as in "CPU E5-2680 v3 @ 2.50GHz". */
	const char *stated = host_is_local(host) ? NULL : strchr(host_cpu(host)->name, '@');

	return stated ? 1e9 * strtod(stated + 1, NULL) : measure_hz();
}
