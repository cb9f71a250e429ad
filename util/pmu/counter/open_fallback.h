/* The ladder of fallbacks: what to give up after the kernel refuses an event. It owns nothing. */
#pragma once

#include "pmu/counter/counter.h"

/*
 * Relaxes `counter->attr` by the first step that answers `cause`, or returns false if none is
 * left. After E2BIG, `kernel_size` is the size of the kernel's own perf_event_attr. A step that
 * changes what is measured leaves its mark in the counter, for counters_add_notes().
 */
bool counter_fallback(struct counter *counter, int cause, uint32_t kernel_size);
