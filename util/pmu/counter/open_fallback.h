/* What to give up after perf_event_open fails, like perf's evsel__fallback(). It owns nothing. */
#pragma once

#include "pmu/counter/counter.h"

/*
 * Applies to `counter->attr` the first fallback for errno `cause`, or returns false if none is
 * left. After E2BIG, `kernel_size` is the size of the kernel's perf_event_attr. A fallback that
 * changes what is measured sets a flag in the counter, for counters_add_notes().
 */
bool counter_fallback(struct counter *counter, int cause, uint32_t kernel_size);
