/*
 * When to enable or disable inherited events again. A task that forks during the ioctl can give its
 * child the old state, and the kernel may then swap the two tasks' copies, so that the parent and
 * all its later children keep that state. The ioctl does nothing where it has worked already, and
 * no call waits for a fork to end. It owns nothing, and starts as { 0 }, with nothing due.
 */
#pragma once

#include <stdbool.h>

#include "base/clock.h"

struct switch_repeat {
	uint64_t due_ns, pause_ns;
};

/* Call it after enabling or disabling the events of tasks that are running. */
static inline void switch_repeat_start(struct switch_repeat *repeat)
{
	*repeat = (struct switch_repeat){ clock_now_ns() + NS_PER_MS, NS_PER_MS };
}

static inline uint64_t switch_repeat_deadline(const struct switch_repeat *repeat)
{
	return repeat->due_ns ? repeat->due_ns : NO_DEADLINE;
}

/* True after 1 ms, and again after 8, 64 and 512 ms more, for a fork that was preempted. */
static inline bool switch_repeat_is_due(struct switch_repeat *repeat)
{
	uint64_t now_ns = clock_now_ns();

	if (now_ns < switch_repeat_deadline(repeat))
		return false;
	repeat->pause_ns *= 8;
	repeat->due_ns = repeat->pause_ns < NS_PER_SECOND ? now_ns + repeat->pause_ns : 0;
	return true;
}
